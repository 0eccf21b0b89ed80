//! Runs commands side by side, and counts their tests.

use std::process::{Command, ExitCode, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

pub struct Step {
    name: String,
    command: Command,
    /// Whether its output is worth reading even if it passes.
    reports: bool,
}

#[derive(Default, PartialEq, Debug)]
struct Count {
    passed: u64,
    failed: u64,
}

pub struct Tally {
    start: Instant,
    total: Count,
    failed_steps: Vec<String>,
}

impl Step {
    pub fn new(name: impl Into<String>, command: Command) -> Step {
        Step { name: name.into(), command, reports: false }
    }

    pub fn reporting(self) -> Step {
        Step { reports: true, ..self }
    }

    /// A step that counts no tests of its own is one test.
    fn run(&mut self) -> Count {
        let start = Instant::now();
        let (succeeded, output) = match self.command.stdin(Stdio::null()).output() {
            Ok(it) => (it.status.success(), [it.stderr, it.stdout].concat()),
            Err(error) => (false, format!("{:?}: {error}\n", self.command).into_bytes()),
        };
        let output = String::from_utf8_lossy(&output);
        let mut count = count(&output);
        if !succeeded {
            count.failed = count.failed.max(1);
        } else if count == Count::default() {
            count.passed = 1;
        }
        let (verdict, seconds) =
            (if count.failed == 0 { "ok" } else { "FAILED" }, start.elapsed().as_secs_f32());
        let shown = if count.failed > 0 || self.reports { &*output } else { "" };
        let shown: String = shown.lines().map(|line| format!("    {line}\n")).collect();
        print!("{verdict:6} {seconds:6.1} s  {} ({} passed)\n{shown}", self.name, count.passed);
        count
    }
}

/// Adds up the summary lines of libtest, ExUnit and tests/harness.
fn count(output: &str) -> Count {
    let mut total = Count::default();
    for line in output.lines() {
        let line = line
            .strip_prefix("test result: ")
            .and_then(|it| it.split_once(' '))
            .map_or(line, |it| it.1);
        let (mut passed, mut run, mut failed) = (0, 0, None);
        for part in line.split([',', ';']) {
            let mut words = part.split_whitespace();
            let Some(number) = words.next().and_then(|it| it.parse::<u64>().ok()) else { break };
            match words.next() {
                Some("passed") => passed = number,
                Some("test" | "tests" | "doctest" | "doctests") => run += number,
                Some("failed" | "failure" | "failures") => failed = Some(number),
                _ => {}
            }
        }
        if let Some(failed) = failed {
            total.passed += passed + run.saturating_sub(failed);
            total.failed += failed;
        }
    }
    total
}

impl Tally {
    pub fn start() -> Tally {
        Tally { start: Instant::now(), total: Count::default(), failed_steps: Vec::new() }
    }

    /// Prints the time taken so far.
    pub fn note(&self, name: &str) {
        println!("{:13.1} s  {name}", self.start.elapsed().as_secs_f32());
    }

    /// Starts the steps in order, one for each core at a time.
    pub fn run(&mut self, steps: Vec<Step>) {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let (queue, tally) = (Mutex::new(steps.into_iter()), Mutex::new(self));
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        std::thread::scope(|scope| {
            for _ in 0..cores {
                scope.spawn(|| {
                    while let Some(mut step) = next() {
                        let count = step.run();
                        tally.lock().unwrap_or_else(PoisonError::into_inner).add(step.name, count);
                    }
                });
            }
        });
    }

    fn add(&mut self, name: String, count: Count) {
        self.total.passed += count.passed;
        self.total.failed += count.failed;
        if count.failed > 0 {
            self.failed_steps.push(name);
        }
    }

    pub fn finish(self) -> ExitCode {
        self.note("in all");
        self.failed_steps.iter().for_each(|name| println!("FAILED: {name}"));
        println!("{} passed, {} failed", self.total.passed, self.total.failed);
        if self.total.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_each_kind_of_summary_and_nothing_else() {
        let output = "running 9 tests\n\
            test result: FAILED. 8 passed; 1 failed; 0 ignored; finished in 0.1s\n\
            2 doctests, 30 tests, 2 failures\n\
            seed 7, 3 failed\n\
            400 passed, 0 failed\n";
        assert_eq!(count(output), Count { passed: 438, failed: 3 });
    }

    #[test]
    fn a_step_that_exits_badly_fails_whatever_it_prints() {
        let mut shell = Command::new("sh");
        shell.args(["-c", "echo 5 passed, 0 failed; exit 1"]);
        assert_eq!(Step::new("shell", shell).run(), Count { passed: 5, failed: 1 });
    }
}
