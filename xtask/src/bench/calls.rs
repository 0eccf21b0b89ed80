//! The cost of crossing between the VM and native code, in each direction.

use super::build::Builder;
use super::program::Program;
use super::report::{Table, figure};
use super::vm::{Side, Times, Trial, Vm, race};
use anyhow::{Context, Result, ensure};

/// As many as bench/calls/bench_trip.erl makes in a run.
const TRIPS: f64 = 2e6;
const ROUNDS: usize = 11;

pub fn measure(builder: &Builder) -> Result<Table> {
    let programs = Program::all_in("bench/calls".as_ref())?;
    let [plain, native] = builder.both(&programs)?;
    let start = |name: &str| -> Result<[Vm; 2]> {
        let program = programs.iter().find(|it| it.is_called(name));
        let program = program.with_context(|| format!("bench/calls has no program {name}"))?;
        let start = |side, paths| Vm::start(builder.otp, side, paths, program);
        Ok([start(Side::Jit, &plain)?, start(Side::Native, &native)?])
    };
    let mut table = Table::new(["Crossing", "JIT ns", "Native ns"]);
    let mut row = |name, times: Vec<Times>, count: f64| {
        table.row(name, times.iter().map(|it| figure(it.nanoseconds() / count)));
    };

    let trial = Trial { input: "small", calls: 2_000_000, rounds: ROUNDS };
    row("A call to a trivial tagged function", race(&mut start("call")?, &trial)?, 1.0);

    for (input, name) in [
        ("shallow", "A trip into the VM with four live values"),
        ("deep", "The same, 100,000 frames deep"),
    ] {
        let mut vms = start("trip")?;
        let times = race(&mut vms, &Trial { input, calls: 1, rounds: ROUNDS })?;
        let (made, expected) = (vms[1].trips()?, TRIPS * (ROUNDS + 1) as f64);
        ensure!(made == expected, "bench_trip made {made} trips, not {expected}");
        row(name, times, TRIPS);
    }
    Ok(table)
}
