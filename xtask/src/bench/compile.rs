//! How long a user waits after an edit, with and without native code.

use super::Backend;
use super::build::{Project, empty, quietly};
use super::program::{self, Language, Program};
use super::report::Table;
use crate::otp::Otp;
use anyhow::{Result, ensure};
use std::path::Path;
use std::time::Instant;

pub fn measure(
    otp: &Otp,
    eirc: &Path,
    backends: &[Backend],
    programs: &[Program],
) -> Result<Table> {
    let rows = program::each(programs, |program| {
        let plain = seconds(otp, None, program)?;
        let added = |&backend| Ok(seconds(otp, Some((eirc, backend)), program)? - plain);
        Ok((program, plain, backends.iter().map(added).collect::<Result<Vec<f64>>>()?))
    });
    let headings = backends.iter().map(|it| format!("{} adds", it.name()));
    let mut table =
        Table::new(["Program".into(), "Without niffy".into()].into_iter().chain(headings));
    let show = |seconds: f64| format!("{seconds:.2} s");
    for (program, plain, added) in &rows {
        let tool = if program.language == Language::Erlang { " (erlc, eirc)" } else { "" };
        let cells = [*plain].into_iter().chain(added.iter().copied()).map(show);
        table.row(&format!("{}{tool}", program.label()), cells);
    }
    let most = |at: usize| rows.iter().map(|it| it.2[at]).reduce(f64::max);
    let most = (0..backends.len()).filter_map(most).map(|it| format!("**{}**", show(it)));
    table.row("**At most**", [String::new()].into_iter().chain(most));
    Ok(table.with_failures(programs.len() - rows.len()))
}

/// The time of a rebuild, in a project that holds only this program.
fn seconds(otp: &Otp, native: Option<(&Path, Backend)>, program: &Program) -> Result<f64> {
    let project = Project::new(otp, native, "compile")?;
    // The Core of library modules stays cached, as it does for a user. Finished libraries do not.
    let cache = otp.scratch("bench/cache");
    let libraries = cache.join("libraries");
    let build = |edition: usize| -> Result<f64> {
        // Mix sees a change of size even within the second of its last build.
        project.write(&program.edited(10_usize.pow(edition as u32)))?;
        empty(&libraries)?;
        let mut command = project.rebuild(program.language)?;
        let start = Instant::now();
        quietly(command.env("NIFFY_CACHE", &cache))?;
        let seconds = start.elapsed().as_secs_f64();
        ensure!(native.is_none() || libraries.read_dir()?.next().is_some(), "no library was built");
        Ok(seconds)
    };
    // A first build does all that an edit does, so it can only be the quicker if the edit was disturbed.
    Ok(build(0)?.min(build(1)?))
}
