//! Whether speed-ups and memory hold when the work is ten times as much.

use super::build::Builder;
use super::program::{self, Program};
use super::report::{Table, factor, geometric_mean};
use super::speed::LARGE;
use super::vm::{Side, Trial, Vm, race};
use anyhow::Result;

const HUGE: Trial = Trial { input: "huge", calls: 1, rounds: 3 };

pub fn measure(builder: &Builder, programs: &[Program]) -> Result<Table> {
    let [plain, native] = builder.both(programs)?;
    let rows = program::each(programs, |program| {
        let start = |side, paths| Vm::start(builder.otp, side, paths, program);
        let mut vms = [start(Side::Jit, &plain)?, start(Side::Native, &native)?];
        // First, as a VM keeps some of the memory that it has used.
        let peaks = [vms[0].peak(HUGE.input)?, vms[1].peak(HUGE.input)?];
        let mut speed_up = |trial| race(&mut vms, trial).map(|it| it[1].speed_up_over(&it[0]));
        Ok((program, [speed_up(&LARGE)?, speed_up(&HUGE)?], peaks))
    });
    let mut table =
        Table::new(["Program", "Speed-up", "At ten times", "Change", "JIT MB", "Native MB"]);
    for (program, speed_ups, peaks) in &rows {
        let megabytes = peaks.map(|bytes| format!("{:.0}", bytes / 1e6));
        table.row(program.label(), compare(*speed_ups).into_iter().chain(megabytes));
    }
    if let [Some(large), Some(huge)] =
        [0, 1].map(|at| geometric_mean(rows.iter().map(|it| it.1[at])))
    {
        table.row("**Mean**", compare([large, huge]).map(|it| format!("**{it}**")));
    }
    Ok(table.with_failures(programs.len() - rows.len()))
}

fn compare([large, huge]: [f64; 2]) -> [String; 3] {
    [factor(large), factor(huge), format!("{:+.0}%", (huge / large - 1.0) * 100.0)]
}
