use rustler::{Binary, Env, Error, NewBinary, NifResult};

#[rustler::nif(schedule = "DirtyCpu")]
fn csv_parse<'a>(env: Env<'a>, csv: Binary<'a>) -> NifResult<Vec<Vec<Binary<'a>>>> {
    let (mut rows, mut at) = (Vec::new(), 0);
    while at < csv.len() {
        let mut row = Vec::new();
        loop {
            let (field, end) = match csv.get(at) {
                Some(b'"') => quoted(env, &csv, at + 1)?,
                _ => bare(&csv, at)?,
            };
            row.push(field);
            let (separator, ends_row) = match csv[end..] {
                [b',', ..] => (1, false),
                [b'\r', b'\n', ..] => (2, true),
                [b'\n', ..] => (1, true),
                [] => (0, true),
                _ => return Err(Error::BadArg),
            };
            at = end + separator;
            if ends_row {
                break;
            }
        }
        rows.push(row);
    }
    Ok(rows)
}

fn bare<'a>(csv: &Binary<'a>, start: usize) -> NifResult<(Binary<'a>, usize)> {
    let size = csv[start..].iter().take_while(|byte| !matches!(byte, b',' | b'\r' | b'\n')).count();
    Ok((csv.make_subbinary(start, size)?, start + size))
}

fn quoted<'a>(env: Env<'a>, csv: &[u8], mut at: usize) -> NifResult<(Binary<'a>, usize)> {
    let mut text = Vec::new();
    loop {
        let size = csv[at..].iter().position(|&byte| byte == b'"').ok_or(Error::BadArg)?;
        text.extend_from_slice(&csv[at..at + size]);
        at += size + 1;
        if csv.get(at) != Some(&b'"') {
            return Ok((NewBinary::from_slice(env, &text).into(), at));
        }
        text.push(b'"');
        at += 1;
    }
}
