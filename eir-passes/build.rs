//! Lists the prelude's files for embedding.

use std::{env, error::Error, fmt::Write, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=prelude");
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("prelude");
    let mut paths: Vec<_> = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_, std::io::Error>>()?;
    paths.sort();
    let mut list = String::from("&[");
    for path in paths {
        write!(list, "({:?}, include_str!({path:?})),", path.file_name().unwrap_or_default())?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("prelude.rs"), list + "]")?)
}
