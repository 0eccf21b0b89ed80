//! docs/functions.md is made from the table of BIFs. `UPDATE=1 cargo test -p eir-abi` writes it.
#![cfg(test)]

use eir_abi::bifs::{self, Native};
use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

const HEAD: &str = "\
# Native functions

These BIFs and library functions have native versions of their own. One with a † leaves huge or unusual
arguments to the VM, and all leave it their errors. Other library functions are
[compiled with their caller](architecture.md#linking). Other BIFs run in the VM, and the function
around them stays native.

This page is made from `eir-abi/src/bifs` by `UPDATE=1 cargo test -p eir-abi`.

| Module | Functions |
|---|---|
";

fn page() -> String {
    let mut modules: BTreeMap<&str, BTreeMap<(&str, u8), String>> = BTreeMap::new();
    // Only the prelude can call the module `eir`.
    for bif in bifs::all().filter(|bif| bif.module != "eir") {
        let mark = if matches!(bif.native, Native::Partial(_)) { "†" } else { "" };
        let text = format!("`{}/{}`{mark}", bif.name, bif.arity);
        modules.entry(bif.module).or_default().insert((bif.name, bif.arity), text);
    }
    let rows = modules.into_iter().map(|(module, functions)| {
        let functions: Vec<String> = functions.into_values().collect();
        format!("| `{}` | {} |\n", module.trim_start_matches("Elixir."), functions.join(", "))
    });
    HEAD.to_owned() + &rows.collect::<String>()
}

#[test]
fn the_manual_lists_every_native_function() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/functions.md");
    if env::var_os("UPDATE").is_some() {
        fs::write(&path, page()).unwrap();
    }
    let written = fs::read_to_string(path).unwrap();
    assert!(written.lines().eq(page().lines()), "run `UPDATE=1 cargo test -p eir-abi`");
}
