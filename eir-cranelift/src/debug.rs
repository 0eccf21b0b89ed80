//! DWARF line tables, with a frame for each inlined call.

use crate::Job;
use cranelift_object::object::write::{Object, Relocation, StandardSection, SymbolId};
use cranelift_object::object::{RelocationEncoding, RelocationFlags, RelocationKind, SectionKind};
use eir_ir::target::{Error, readable_name};
use eir_ir::{Atom, Loc, Location, Mfa};
use gimli::write::{self, Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram};
use gimli::write::{LineString, Range, RangeList, RelocateWriter, RelocationTarget, UnitEntryId};
use gimli::{DwAt, DwTag, Encoding, LittleEndian};
use rustc_hash::FxHashMap;

const ENCODING: Encoding = Encoding { format: gimli::Format::Dwarf32, version: 4, address_size: 8 };

/// An offset into the text section, which is the only symbol.
fn address(offset: u64) -> Address {
    Address::Symbol { symbol: 0, addend: offset as i64 }
}

fn file_name(frame: Option<&Location>) -> Vec<u8> {
    frame.map_or_else(|| "nofile".into(), Location::file_name).into_bytes()
}

/// `symbols` are those of the `jobs`.
pub fn add(object: &mut Object, jobs: &[Job], symbols: &[SymbolId]) -> Result<(), Error> {
    let mut tables = Tables::new(jobs.iter().find_map(|job| job.function.origin()));
    let mut end = 0;
    for (job, &symbol) in jobs.iter().zip(symbols) {
        let symbol = object.symbol(symbol);
        tables.function(job, symbol.value, symbol.size);
        end = symbol.value + symbol.size;
    }
    let mut sections = write::Sections::new(Section::default());
    tables.finish(end).write(&mut sections).map_err(Error::internal)?;
    copy_sections(&sections, object)
}

struct Tables {
    dwarf: DwarfUnit,
    files: FxHashMap<Option<Atom>, FileId>,
    /// For each inlined call, by its parent, callee and call site: an index into `ranges`.
    calls: FxHashMap<(UnitEntryId, Mfa, Loc), usize>,
    ranges: Vec<(UnitEntryId, Vec<(u64, u64)>)>,
}

impl Tables {
    fn new(origin: Option<&Location>) -> Tables {
        let mut dwarf = DwarfUnit::new(ENCODING);
        let name = file_name(origin);
        let (directory, file) = (LineString::String(".".into()), LineString::String(name.clone()));
        dwarf.unit.line_program =
            LineProgram::new(ENCODING, Default::default(), directory, None, file, None);
        let root = dwarf.unit.root();
        let root = dwarf.unit.get_mut(root);
        root.set(gimli::DW_AT_producer, AttributeValue::String("eirc".into()));
        root.set(gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C));
        root.set(gimli::DW_AT_name, AttributeValue::String(name));
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(address(0)));
        Tables { dwarf, files: FxHashMap::default(), calls: FxHashMap::default(), ranges: vec![] }
    }

    fn file(&mut self, frame: Option<&Location>) -> FileId {
        let lines = &mut self.dwarf.unit.line_program;
        *self.files.entry(frame.and_then(|frame| frame.file)).or_insert_with(|| {
            lines.add_file(LineString::String(file_name(frame)), lines.default_directory(), None)
        })
    }

    fn entry(
        &mut self,
        parent: UnitEntryId,
        tag: DwTag,
        name: String,
        attributes: [(DwAt, AttributeValue); 2],
    ) -> UnitEntryId {
        let id = self.dwarf.unit.add(parent, tag);
        let entry = self.dwarf.unit.get_mut(id);
        entry.set(gimli::DW_AT_name, AttributeValue::String(name.into_bytes()));
        attributes.into_iter().for_each(|(attribute, value)| entry.set(attribute, value));
        id
    }

    fn row(&mut self, offset: u64, frame: Option<&Location>) {
        let file = self.file(frame);
        let lines = &mut self.dwarf.unit.line_program;
        let row = lines.row();
        (row.address_offset, row.file) = (offset, file);
        row.line = frame.map_or(0, |frame| frame.line.into());
        lines.generate_row();
    }

    fn function(&mut self, job: &Job, start: u64, size: u64) {
        let extent = [
            (gimli::DW_AT_low_pc, AttributeValue::Address(address(start))),
            (gimli::DW_AT_high_pc, AttributeValue::Udata(size)),
        ];
        let root = self.dwarf.unit.root();
        let entry = self.entry(root, gimli::DW_TAG_subprogram, job.function.symbol(), extent);
        let origin = job.function.origin();
        self.dwarf.unit.line_program.begin_sequence(Some(address(start)));
        self.row(0, origin);
        let code = job.context.compiled_code();
        let spans = code.iter().flat_map(|code| code.buffer.get_srclocs_sorted());
        let spans: Vec<_> = spans
            .filter_map(|span| {
                Some((u64::from(span.start), *job.locs.get(span.loc.as_abs().bits() as usize)?))
            })
            .filter(|&(_, loc)| loc != Loc::NONE)
            .collect();
        // Code with no place of its own belongs to the place before it.
        let mut runs = spans.chunk_by(|a, b| a.1 == b.1).map(|run| run[0]).peekable();
        while let Some((from, loc)) = runs.next() {
            let to = runs.peek().map_or(size, |&(next, _)| next);
            self.row(from, loc.get());
            self.cover(entry, job.function.name.mfa, loc, (start + from, start + to));
        }
        self.dwarf.unit.line_program.end_sequence(size);
    }

    /// Adds a range of code to each inlined call that `loc` lies in.
    fn cover(&mut self, mut parent: UnitEntryId, home: Mfa, loc: Loc, (from, to): (u64, u64)) {
        let mut frames: Vec<_> = loc.frames().collect();
        frames.pop_if(|outermost| outermost.function == home);
        for frame in frames.into_iter().rev() {
            let key = (parent, frame.function, frame.caller);
            if !self.calls.contains_key(&key) {
                let caller = frame.caller.get();
                let line = caller.map_or(0, |caller| caller.line.into());
                let site = [
                    (gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(self.file(caller)))),
                    (gimli::DW_AT_call_line, AttributeValue::Udata(line)),
                ];
                let name = readable_name(frame.function.into());
                let entry = self.entry(parent, gimli::DW_TAG_inlined_subroutine, name, site);
                self.calls.insert(key, self.ranges.len());
                self.ranges.push((entry, Vec::new()));
            }
            let (entry, ranges) = &mut self.ranges[self.calls[&key]];
            match ranges.last_mut() {
                Some((_, end)) if *end == from => *end = to,
                _ => ranges.push((from, to)),
            }
            parent = *entry;
        }
    }

    fn finish(mut self, text_size: u64) -> DwarfUnit {
        let unit = &mut self.dwarf.unit;
        for (entry, ranges) in self.ranges {
            let ranges = ranges.into_iter().filter(|(begin, end)| begin < end);
            let list =
                RangeList(ranges.map(|(begin, end)| Range::OffsetPair { begin, end }).collect());
            let list = AttributeValue::RangeListRef(unit.ranges.add(list));
            unit.get_mut(entry).set(gimli::DW_AT_ranges, list);
        }
        unit.get_mut(unit.root()).set(gimli::DW_AT_high_pc, AttributeValue::Udata(text_size));
        self.dwarf
    }
}

#[derive(Clone)]
struct Section {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl Default for Section {
    fn default() -> Section {
        Section { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Section {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

fn copy_sections(sections: &write::Sections<Section>, object: &mut Object) -> Result<(), Error> {
    let text = object.section_id(StandardSection::Text);
    let mut copies = FxHashMap::default();
    sections.for_each(|id, section| {
        if !section.bytes.slice().is_empty() {
            let copy = object.add_section(Vec::new(), id.name().into(), SectionKind::Debug);
            object.append_section_data(copy, section.bytes.slice(), 1);
            copies.insert(id, copy);
        }
        Ok(())
    })?;
    sections.for_each(|id, section| {
        section.relocations.iter().try_for_each(|relocation| {
            let symbol = object.section_symbol(match relocation.target {
                RelocationTarget::Symbol(_) => text,
                RelocationTarget::Section(target) => copies[&target],
            });
            let flags = RelocationFlags::Generic {
                kind: RelocationKind::Absolute,
                encoding: RelocationEncoding::Generic,
                size: relocation.size * 8,
            };
            let (offset, addend) = (relocation.offset as u64, relocation.addend);
            let relocation = Relocation { offset, symbol, addend, flags };
            object.add_relocation(copies[&id], relocation).map_err(Error::internal)
        })
    })
}
