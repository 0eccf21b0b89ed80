use rustler::types::tuple::get_tuple;
use rustler::{Binary, Error, NifResult, Term};

#[rustler::nif(schedule = "DirtyCpu")]
fn bench_crc32<'a>(input: (Term<'a>, Binary<'a>)) -> NifResult<u32> {
    let (table, data) = input;
    let table = get_tuple(table)?.into_iter().map(Term::decode).collect::<NifResult<Vec<u32>>>()?;
    let table: [u32; 256] = table.try_into().map_err(|_| Error::BadArg)?;
    Ok(!data.iter().fold(!0, |crc, &byte| table[usize::from(crc as u8 ^ byte)] ^ (crc >> 8)))
}
