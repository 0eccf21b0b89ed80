//! The per-user cache. Entries are named by a hash of all that they depend on, and any may be deleted.

use crate::files;
use anyhow::{Context, Result};
use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};
use tempfile::TempDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Past this size, a shelf loses the entries that were used longest ago.
const SHELF_BYTES: u64 = 256 << 20;

pub fn hash(parts: &[&[u8]]) -> String {
    let mut hasher = Xxh3::new();
    for part in parts {
        hasher.update(&part.len().to_le_bytes());
        hasher.update(part);
    }
    format!("{:032x}", hasher.digest128())
}

/// Changes whenever the file does. It is quicker than reading all of a large file.
pub fn identity(path: &Path) -> Result<String> {
    let file = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(format!("{} {}.{}", file.len(), file.mtime(), file.mtime_nsec()))
}

pub struct Cache {
    root: PathBuf,
    /// Stands in for the cache when there is no home to keep one in.
    _temporary: Option<TempDir>,
}

impl Cache {
    pub fn open() -> Result<Cache> {
        let variable =
            |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let shared = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let root = variable("NIFFY_CACHE").or_else(|| Some(shared?.join("niffy")));
        let usable = |root: PathBuf| -> io::Result<PathBuf> {
            DirBuilder::new().recursive(true).mode(0o700).create(&root)?;
            tempfile::tempfile_in(&root)?;
            root.canonicalize()
        };
        if let Some(Ok(root)) = root.map(usable) {
            return Ok(Cache { root, _temporary: None });
        }
        let temporary = tempfile::tempdir().context("cannot make a temporary directory")?;
        Ok(Cache { root: temporary.path().into(), _temporary: Some(temporary) })
    }

    /// Entries end in a checksum, so a damaged one is a miss.
    pub fn get(&self, shelf: &str, key: &str) -> Option<Vec<u8>> {
        let path = self.root.join(shelf).join(key);
        let mut bytes = fs::read(&path).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(16)?);
        touch(&path);
        (checksum == xxh3_128(&bytes).to_le_bytes()).then_some(bytes)
    }

    /// A cache that cannot be written only makes the next build slower.
    pub fn put(&self, shelf: &str, key: &str, bytes: &[u8]) {
        let entry = [bytes, &xxh3_128(bytes).to_le_bytes()].concat();
        let _ = files::write(&self.root.join(shelf).join(key), &entry);
        let _ = trim(&self.root.join(shelf));
    }

    /// A directory with these files in it, for other programs to read.
    pub fn directory(&self, shelf: &str, entries: &[(&str, &[u8])]) -> Result<PathBuf> {
        let parts: Vec<_> =
            entries.iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]).collect();
        let directory = self.root.join(shelf).join(hash(&parts));
        touch(&directory);
        let mut is_new = false;
        for (name, bytes) in entries {
            let path = directory.join(name);
            if fs::metadata(&path).map_or(true, |file| file.len() != bytes.len() as u64) {
                files::write(&path, bytes)?;
                is_new = true;
            }
        }
        if is_new {
            let _ = trim(&self.root.join(shelf));
        }
        Ok(directory)
    }
}

fn touch(path: &Path) {
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}

fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |file| file.len()),
    }
}

fn trim(shelf: &Path) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(shelf)?.flatten() {
        entries.push((entry.metadata()?.modified()?.elapsed().unwrap_or_default(), entry.path()));
    }
    entries.sort();
    let mut total = 0;
    for (age, path) in entries {
        total += size(&path);
        // Another build may be using a recent one.
        if total > SHELF_BYTES && age > Duration::from_secs(600) {
            fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))?;
        }
    }
    Ok(())
}
