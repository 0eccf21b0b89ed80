//! Floats to and from text and to 16 bits, exactly as the VM converts them.

use half::f16;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Builds of ERTS round to 16 bits either directly or by way of 32, as their C compiler allows.
static ROUNDS_TWICE: AtomicBool = AtomicBool::new(false);

/// From here on, not every whole number is a float.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// Takes the VM's 16 bits for the float just above 1 + 2^-11, which is a tie once it has 32.
pub fn learn_rounding(probe: &[u8]) -> Option<()> {
    let [0x3C, last @ (0 | 1)] = *probe else { return None };
    ROUNDS_TWICE.store(last == 0, Relaxed);
    Some(())
}

pub fn half(value: f64) -> u16 {
    let mut single = value as f32;
    // Of two neighbours the odd one is never a tie, so rounding it again is as good as rounding once.
    if !ROUNDS_TWICE.load(Relaxed) && f64::from(single) != value && single.to_bits() & 1 == 0 {
        single = if value < single.into() { single.next_down() } else { single.next_up() };
    }
    f16::from_f32(single).to_bits()
}

/// The fewest digits that read back as the same float, with an exponent if that is shorter.
#[inline]
pub fn write_short(value: f64, out: &mut String) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(value);
    let is_plain = (0.01..1e15).contains(&value.abs()) && !text.ends_with("00.0");
    if is_plain || value == 0.0 {
        out.push_str(text);
    } else {
        write_shorter_form(value, text.trim_start_matches('-'), out);
    }
}

fn write_shorter_form(value: f64, magnitude: &str, out: &mut String) {
    let (mantissa, exponent) = magnitude.split_once('e').unwrap_or((magnitude, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = [whole, fraction].concat();
    let significant = padded.trim_start_matches('0');
    let before_point =
        exponent.parse().unwrap_or(0) + significant.len() as isize - fraction.len() as isize;
    let digits = significant.trim_end_matches('0');

    let (first, others) = digits.split_at(1);
    let others = if others.is_empty() { "0" } else { others };
    let scientific = format!("{first}.{others}e{}", before_point - 1);
    let plain = match usize::try_from(before_point) {
        Ok(0) | Err(_) => format!("0.{}{digits}", "0".repeat(before_point.unsigned_abs())),
        Ok(whole) if whole >= digits.len() => format!("{digits:0<whole$}.0"),
        Ok(whole) => format!("{}.{}", &digits[..whole], &digits[whole..]),
    };
    if value < 0.0 {
        out.push('-');
    }
    let is_plain = value.abs() < EXACT_INTEGERS && plain.len() <= scientific.len();
    out.push_str(if is_plain { &plain } else { &scientific });
}

/// The VM scales the fraction in floating point and rounds that, which is not always the nearest
/// decimal. Gives `None` where it uses another method, or where releases may differ.
pub fn write_decimals(value: f64, decimals: i64, compact: bool, out: &mut String) -> Option<()> {
    let decimals = u32::try_from(decimals).ok().filter(|&decimals| decimals <= 18)?;
    let is_negative_zero = value == 0.0 && value.is_sign_negative();
    if value.abs() > EXACT_INTEGERS || is_negative_zero || (compact && decimals == 0) {
        return None;
    }
    let scale = 10u64.pow(decimals);
    let fraction = (value.abs().fract() * scale as f64).round() as u64;
    let whole = value.abs() as u64 + fraction / scale;
    if value < 0.0 {
        out.push('-');
    }
    out.push_str(itoa::Buffer::new().format(whole));
    if decimals > 0 {
        let mut buffer = itoa::Buffer::new();
        let digits = &buffer.format(scale + fraction % scale)[1..];
        let kept = if compact { digits.trim_end_matches('0').len().max(1) } else { digits.len() };
        out.push('.');
        out.push_str(&digits[..kept]);
    }
    Some(())
}

/// C's `%.*e`. The VM refuses a text of over 255 bytes.
pub fn write_scientific(value: f64, decimals: i64, out: &mut String) -> Option<()> {
    let decimals = usize::try_from(decimals).ok().filter(|&decimals| decimals <= 240)?;
    let text = format!("{value:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e')?;
    write!(out, "{mantissa}e{:+03}", exponent.parse::<i32>().ok()?).ok()
}

/// Gives `None` for bad syntax and on overflow. The VM also takes a comma for the point.
#[inline]
pub fn parse(text: &[u8]) -> Option<f64> {
    let sign = usize::from(matches!(text.first()?, b'-' | b'+'));
    let point = sign + text[sign..].iter().position(|byte| !byte.is_ascii_digit())?;
    (point > sign && text.get(point + 1)?.is_ascii_digit()).then_some(())?;
    let value: f64 = match text[point] {
        b'.' => fast_float2::parse(text).ok()?,
        b',' => fast_float2::parse([&text[..point], b".", &text[point + 1..]].concat()).ok()?,
        _ => return None,
    };
    value.is_finite().then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_form_is_the_shorter_one() {
        let cases = [
            (100.0, "100.0"),
            (1000.0, "1.0e3"),
            (1200.0, "1.2e3"),
            (-0.0001, "-0.0001"),
            (0.00012, "1.2e-4"),
            (9007199254740991.0, "9007199254740991.0"),
            (9007199254740992.0, "9.007199254740992e15"),
            (5.0e-324, "5.0e-324"),
        ];
        for (value, expected) in cases {
            let mut text = String::new();
            write_short(value, &mut text);
            assert_eq!(text, expected);
        }
    }
}
