//! Writing files so that no reader ever sees half of one.

use anyhow::{Context, Result};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::{Builder, NamedTempFile};

/// How the name of a staged file starts.
pub const STAGED_PREFIX: &str = ".eirc-staged-";

/// A whole file that waits beside its place. A running VM may have mapped the file that is there
/// now, so that one is replaced and never written to.
pub struct Staged {
    file: NamedTempFile,
    place: PathBuf,
}

impl Staged {
    pub fn new(place: &Path, bytes: &[u8]) -> Result<Staged> {
        let write = || -> io::Result<NamedTempFile> {
            let directory = place.parent().unwrap_or(Path::new("."));
            fs::create_dir_all(directory)?;
            let mode = Permissions::from_mode(0o644);
            let mut file =
                Builder::new().prefix(STAGED_PREFIX).permissions(mode).tempfile_in(directory)?;
            file.as_file_mut().write_all(bytes)?;
            Ok(file)
        };
        Ok(Staged { file: write().with_context(|| cannot_write(place))?, place: place.into() })
    }

    pub fn commit(self) -> Result<()> {
        let persisted = self.file.persist(&self.place).map_err(|failure| failure.error);
        persisted.map(drop).with_context(|| cannot_write(&self.place))
    }
}

fn cannot_write(place: &Path) -> String {
    format!("cannot write {}", place.display())
}

pub fn write(place: &Path, bytes: &[u8]) -> Result<()> {
    Staged::new(place, bytes)?.commit()
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
