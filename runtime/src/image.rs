//! The tables in the generated half of the library.

#![allow(unsafe_code)]

use crate::term::Term;
use eir_abi::image::{Entry, Frame, FunBucket, Image, Lambda, Table};
use eir_abi::layout::{FLATMAP_KEYS_WORD, FLATMAP_VALUES_WORD, MAP_SIZE_WORD, Release, WORD};
use std::ffi::CStr;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

unsafe extern "C" {
    static eir_image: Image;
}

#[inline(always)]
fn image() -> &'static Image {
    // SAFETY: the image itself is never written.
    unsafe { &eir_image }
}

#[inline(always)]
fn items<T>(table: &'static Table<T>) -> &'static [T] {
    // SAFETY: the compiler emits that many items, at an address that is not null.
    unsafe { std::slice::from_raw_parts(table.items, table.len) }
}

pub fn release() -> Option<Release> {
    Release::new(image().release)
}

pub fn companion() -> &'static CStr {
    // SAFETY: it is a C string.
    unsafe { CStr::from_ptr(image().companion.cast()) }
}

pub fn build_id() -> &'static CStr {
    // SAFETY: it is a C string.
    unsafe { CStr::from_ptr(image().build_id.cast()) }
}

#[inline(always)]
pub fn entries() -> &'static [Entry] {
    items(&image().entries)
}

#[inline(always)]
pub fn frames() -> &'static [Frame] {
    items(&image().frames)
}

pub fn lambdas() -> &'static [Lambda] {
    items(&image().lambdas)
}

#[inline(always)]
pub fn funs() -> &'static AtomicPtr<FunBucket> {
    // SAFETY: it is a writable word of the library, which generated code only reads.
    unsafe { AtomicPtr::from_ptr(image().funs) }
}

/// Stores the companion's literals, and the order that this VM gives the keys of each shape.
///
/// An older instance of the companion may be running this code. It goes on with the new literals,
/// which are equal to its own and are purged later than it is.
pub fn fill(constants: &[Term]) -> Option<()> {
    let store = |table: *mut u64, index: usize, word: u64| {
        // SAFETY: each index is checked against its table, and the tables are writable.
        unsafe { AtomicU64::from_ptr(table.add(index)) }.store(word, Relaxed);
    };
    let mut words = Vec::new();
    for shape in items(&image().shapes) {
        let template = constants.get(shape.template as usize)?.as_boxed()?;
        (template.header() == crate::term::release().flatmap_header()).then_some(())?;
        // SAFETY: that is a flatmap's layout.
        let (keys, numbers) = unsafe {
            let size = template.word(MAP_SIZE_WORD as usize) as usize;
            let values = template.terms(FLATMAP_VALUES_WORD as usize, size);
            (template.word(FLATMAP_KEYS_WORD as usize), values)
        };
        words.push((shape.slots, 0, keys));
        for (position, number) in numbers.iter().enumerate() {
            let number = Some(number.as_small()? as usize).filter(|&n| n < numbers.len())?;
            words.push((shape.slots, 1 + number, position as u64 * WORD));
        }
    }
    (constants.len() == image().constants.len).then_some(())?;
    for (index, constant) in constants.iter().enumerate() {
        store(image().constants.items, index, constant.raw());
    }
    words.into_iter().for_each(|(table, index, word)| store(table, index, word));
    Some(())
}
