//! Native code against the JIT, the JIT with a large heap, and a hand-written NIF.

use super::build::Builder;
use super::program::{self, Program};
use super::report::{Table, factor, figure, geometric_mean};
use super::vm::{Side, Trial, Vm, race};
use anyhow::Result;
use std::path::Path;

pub const LARGE: Trial = Trial { input: "large", calls: 1, rounds: 7 };
const SMALL: Trial = Trial { input: "small", calls: 100, rounds: 21 };

pub struct Row<'a> {
    pub program: &'a Program,
    pub jit_ms: f64,
    pub native_ms: f64,
    pub speed_up: f64,
    pub on_small_input: f64,
    pub over_large_heap: f64,
    /// The hand-written NIF's own speed-up over the JIT.
    pub rustler: Option<f64>,
}

pub fn measure<'a>(builder: &Builder, programs: &'a [Program]) -> Result<Vec<Row<'a>>> {
    let [plain, native] = builder.both(programs)?;
    if programs.iter().any(has_rustler) {
        builder.rustler()?;
    }
    Ok(program::each(programs, |program| {
        let start = |side, paths| Vm::start(builder.otp, side, paths, program);
        let mut vms = vec![
            start(Side::Jit, &plain)?,
            start(Side::Native, &native)?,
            start(Side::LargeHeap, &plain)?,
        ];
        if has_rustler(program) {
            vms.push(start(Side::Rustler, &plain)?);
        }
        let large = race(&mut vms, &LARGE)?;
        let small = race(&mut vms[..2], &SMALL)?;
        let (jit, native, large_heap) = (&large[0], &large[1], &large[2]);
        Ok(Row {
            program,
            jit_ms: jit.nanoseconds() / 1e6,
            native_ms: native.nanoseconds() / 1e6,
            speed_up: native.speed_up_over(jit),
            on_small_input: small[1].speed_up_over(&small[0]),
            over_large_heap: native.speed_up_over(large_heap),
            rustler: large.get(3).map(|rustler| rustler.speed_up_over(jit)),
        })
    }))
}

fn has_rustler(program: &Program) -> bool {
    Path::new("bench/rustler/src").join(format!("{}.rs", program.name)).exists()
}

pub fn table(rows: &[Row]) -> Table {
    let mut table = Table::new([
        "Program",
        "JIT ms",
        "Native ms",
        "Speed-up",
        "Small input",
        "Over large heap",
        "Rustler's speed-up",
    ]);
    for class in rows.chunk_by(|a, b| a.program.class == b.program.class) {
        for row in class {
            let times = [row.jit_ms, row.native_ms].map(figure);
            table.row(row.program.label(), times.into_iter().chain(means(&[row])));
        }
        summarise(&mut table, &class[0].program.class.to_string(), class.iter().collect());
    }
    summarise(&mut table, "all", rows.iter().collect());
    summarise(&mut table, "with a NIF", rows.iter().filter(|it| it.rustler.is_some()).collect());
    table
}

fn summarise(table: &mut Table, name: &str, rows: Vec<&Row>) {
    if !rows.is_empty() {
        let bold = means(&rows).map(|it| if it.is_empty() { it } else { format!("**{it}**") });
        let cells = [String::new(), String::new()].into_iter().chain(bold);
        table.row(&format!("**Mean, {name}**"), cells);
    }
}

/// A mean is left out unless every row has that figure, so that a line compares like with like.
fn means(rows: &[&Row]) -> [String; 4] {
    let columns: [fn(&Row) -> Option<f64>; 4] = [
        |row| Some(row.speed_up),
        |row| Some(row.on_small_input),
        |row| Some(row.over_large_heap),
        |row| row.rustler,
    ];
    columns.map(|column| {
        let figures: Option<Vec<_>> = rows.iter().map(|row| column(row)).collect();
        factor(figures.and_then(|it| geometric_mean(it.into_iter())))
    })
}
