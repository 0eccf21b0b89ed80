//! VMs that take turns on one core. Each runs bench/bench_vm.erl.

use super::program::Program;
use super::report::median;
use crate::otp::Otp;
use anyhow::{Context, Result, bail};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Jit,
    LargeHeap,
    Native,
    Rustler,
}

pub struct Vm<'a> {
    side: Side,
    program: &'a Program,
    /// Where the first side of a race leaves its result for the others.
    expected: PathBuf,
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

/// The nanoseconds that one side took in each round of a race.
pub struct Times(Vec<f64>);

/// How one input is timed.
pub struct Trial {
    pub input: &'static str,
    /// Calls in each timing.
    pub calls: u32,
    pub rounds: usize,
}

impl<'a> Vm<'a> {
    pub fn start(otp: &Otp, side: Side, paths: &[PathBuf], program: &'a Program) -> Result<Self> {
        let mut erl = otp.command("taskset");
        erl.args(["-c", &first_core()?, "erl", "-noshell", "+S", "1"]);
        // A VM that spun while it waited would take time from the one whose turn it is.
        erl.args(["+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none"]);
        if side == Side::LargeHeap {
            erl.args(["+hms", "4000000"]);
        }
        // Each -pa goes in front of those before it.
        for path in paths.iter().rev() {
            erl.arg("-pa").arg(path);
        }
        erl.args(["-run", "bench_vm", "main"]).env("ERL_CRASH_DUMP_SECONDS", "0");
        let started = erl.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = started.context("cannot run taskset")?;
        let requests = child.stdin.take().context("the VM has no input")?;
        let answers = BufReader::new(child.stdout.take().context("the VM has no output")?);
        let expected = otp.scratch("bench/expected");
        let mut vm = Vm { side, program, expected, child, requests, answers };
        if side == Side::Native {
            vm.ask(&format!("{{native, {}}}", quoted(&program.module, '\'')))?;
        }
        Ok(vm)
    }

    /// The most bytes that were resident during one run.
    pub fn peak(&mut self, input: &str) -> Result<f64> {
        self.ask(&format!("{{peak, {}}}", self.workload(input)))
    }

    /// The trips into the VM so far.
    pub fn trips(&mut self) -> Result<f64> {
        self.ask(&format!("{{trips, {}}}", quoted(&self.program.module, '\'')))
    }

    fn workload(&self, input: &str) -> String {
        let module = quoted(&self.program.module, '\'');
        let run = match self.side {
            Side::Rustler => format!("bench_rustler, {}", quoted(&self.program.name, '\'')),
            Side::Jit | Side::LargeHeap | Side::Native => format!("{module}, run"),
        };
        format!("{{{module}, {input}, {{{run}}}}}")
    }

    fn ask(&mut self, request: &str) -> Result<f64> {
        writeln!(self.requests, "{request}.")?;
        for line in (&mut self.answers).lines() {
            let line = line?;
            match line.split_once(' ') {
                Some(("ok", number)) => return Ok(number.parse()?),
                Some(("error", reason)) => bail!("{:?}: {reason}, in {request}", self.side),
                _ => eprintln!("{line}"),
            }
        }
        bail!("{:?}: the VM stopped ({}), in {request}", self.side, self.child.wait()?)
    }
}

impl Drop for Vm<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Checks that every side gives the first one's result, which also warms them up, then times them.
pub fn race(vms: &mut [Vm], trial: &Trial) -> Result<Vec<Times>> {
    for (index, vm) in vms.iter_mut().enumerate() {
        let verb = if index == 0 { "save" } else { "compare" };
        let file = quoted(&vm.expected.to_string_lossy(), '"');
        vm.ask(&format!("{{{verb}, {}, {file}}}", vm.workload(trial.input)))?;
    }
    let mut all: Vec<_> = vms.iter().map(|_| Times(Vec::new())).collect();
    for _ in 0..trial.rounds {
        for (vm, times) in vms.iter_mut().zip(&mut all) {
            let total =
                vm.ask(&format!("{{time, {}, {}}}", vm.workload(trial.input), trial.calls))?;
            times.0.push(total / f64::from(trial.calls));
        }
    }
    Ok(all)
}

impl Times {
    pub fn nanoseconds(&self) -> f64 {
        median(self.0.iter().copied())
    }

    /// Compares round by round, so that a change in the machine's speed affects both sides.
    pub fn speed_up_over(&self, other: &Times) -> f64 {
        median(other.0.iter().zip(&self.0).map(|(theirs, ours)| theirs / ours))
    }
}

/// An Erlang atom or string, in ASCII.
fn quoted(text: &str, quote: char) -> String {
    let escape = |it: char| match it {
        ' '..='~' if it != quote && it != '\\' => it.to_string(),
        _ => format!("\\x{{{:x}}}", u32::from(it)),
    };
    format!("{quote}{}{quote}", text.chars().map(escape).collect::<String>())
}

/// A container need not be allowed core 0.
fn first_core() -> Result<String> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let list = status.lines().find_map(|it| it.strip_prefix("Cpus_allowed_list:"));
    Ok(list.unwrap_or("0").trim().chars().take_while(char::is_ascii_digit).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_spell_does_not_move_the_speed_up() {
        let (jit, native) = (Times(vec![8.0, 80.0, 80.0]), Times(vec![2.0, 2.0, 20.0]));
        assert_eq!(native.speed_up_over(&jit), 4.0);
    }

    #[test]
    fn names_stay_text() {
        assert_eq!(quoted("a b'\\é", '\''), r"'a b\x{27}\x{5c}\x{e9}'");
    }
}
