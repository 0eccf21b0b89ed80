//! Floats to and from text, exactly as the VM writes and reads them.

use std::fmt::Write;

/// From here on, not every whole number is a float.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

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

/// C's `%.20e`.
pub fn write_default(value: f64, out: &mut String) -> Option<()> {
    let text = format!("{value:.20e}");
    let (mantissa, exponent) = text.split_once('e')?;
    write!(out, "{mantissa}e{:+03}", exponent.parse::<i32>().ok()?).ok()
}

/// Gives `None` for bad syntax, and at the ends of the range, where the C library has a say.
#[inline]
pub fn parse(text: &[u8]) -> Option<f64> {
    let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    let point = unsigned.iter().position(|byte| !byte.is_ascii_digit())?;
    let has_both_parts =
        point > 0 && unsigned[point] == b'.' && unsigned.get(point + 1)?.is_ascii_digit();
    let value: f64 = fast_float2::parse(text).ok().filter(|_| has_both_parts)?;
    let is_zero = || unsigned.iter().all(|byte| matches!(byte, b'0' | b'.'));
    (value.is_normal() || is_zero()).then_some(value)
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
