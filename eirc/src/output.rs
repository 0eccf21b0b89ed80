//! Putting a finished module in the output directory.

use crate::files::{STAGED_PREFIX, Staged};
use crate::input::Unit;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::Path;

/// How many hexadecimal digits a build's id has.
pub const ID_DIGITS: usize = 16;

pub struct Built {
    pub id: String,
    pub library: Vec<u8>,
    pub companion: Vec<u8>,
}

/// A VM that has a library open keeps it for as long as the name is the same, so each build has its own.
pub fn library_name(unit: &Unit, id: &str) -> String {
    format!("{}-{id}", unit.companion.as_str())
}

/// A module with a slash in its name goes into a subdirectory, which must be within the output.
pub fn check_name(unit: &Unit) -> Result<()> {
    let name = unit.module.as_str();
    let is_safe = |part: &str| !["", ".", ".."].contains(&part) && !part.contains('\0');
    ensure!(
        name.split('/').all(is_safe),
        "no file in the output directory can be named after the module {}",
        unit.module
    );
    Ok(())
}

/// Nothing is replaced until every file is written, and a module appears after what it needs.
pub fn install(directory: &Path, modules: &[(Unit, Built)]) -> Result<()> {
    // Two builds of one module must not mix their files, or sweep each other's away.
    let turn = fs::create_dir_all(directory)
        .and_then(|()| File::open(directory))
        .with_context(|| format!("cannot write to {}", directory.display()))?;
    let is_alone = turn.lock().is_ok();
    let mut staged = Vec::new();
    for (unit, built) in modules {
        let files = [
            (library_name(unit, &built.id) + ".so", Some(&built.library)),
            (format!("{}.beam", unit.companion.as_str()), Some(&built.companion)),
            (format!("{}.beam", unit.module.as_str()), unit.beam.as_ref()),
        ];
        for (name, bytes) in files {
            staged
                .extend(bytes.map(|bytes| Staged::new(&directory.join(name), bytes)).transpose()?);
        }
    }
    staged.into_iter().try_for_each(Staged::commit)?;
    for entry in fs::read_dir(directory)?.flatten() {
        let name = entry.file_name();
        let parts = name.to_str().and_then(|name| name.strip_suffix(".so")?.rsplit_once('-'));
        let is_earlier = |(unit, built): &(Unit, Built)| {
            parts.is_some_and(|(owner, id)| owner == unit.companion.as_str() && id != built.id)
        };
        let is_abandoned = is_alone && name.to_string_lossy().starts_with(STAGED_PREFIX);
        if is_abandoned || modules.iter().any(is_earlier) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
