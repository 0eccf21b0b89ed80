//! The command: files, caches, the linker and talking to OTP.

mod backend;
mod cache;
mod cli;
mod cpu;
mod etf;
mod explain;
mod files;
mod input;
mod library;
mod link;
mod manifest;
mod otp;
mod output;
mod session;

use clap::{CommandFactory, Parser};
use cli::Cli;
use std::process::ExitCode;
use std::{io, panic, thread};

/// Passes recurse over constants and patterns. Only the pages that are touched take memory.
const STACK_BYTES: usize = 1 << 30;

fn main() -> ExitCode {
    let cli = Cli::parse_from(cli::arguments());
    if let Some(shell) = cli.completions {
        clap_complete::generate(shell, &mut Cli::command(), "eirc", &mut io::stdout());
        return ExitCode::SUCCESS;
    }
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        report(info);
        eprintln!(
            "\nThis is a bug in eirc {}, not in your code. Please report it, with the input, on the \
             project's issue tracker.",
            env!("CARGO_PKG_VERSION")
        );
    }));
    let is_hosted = cli.hosted;
    let compiler = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || session::run(&cli));
    let outcome = match compiler.map(thread::JoinHandle::join) {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => return ExitCode::from(101),
        Err(error) => Err(anyhow::Error::new(error).context("cannot start the compiler's thread")),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let message = format!("error: {error:#}\n");
    if !is_hosted || otp::Otp::hosted().print(&message).is_err() {
        eprint!("{message}");
    }
    ExitCode::FAILURE
}
