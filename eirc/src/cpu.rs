//! What a library asks of the CPU. Its companion checks that before any of the library's code runs.

use anyhow::{Context, Result};
use eir_ir::target::Cpu;
use std::fs;

/// What each level of x86-64 adds, by the names in `/proc/cpuinfo`.
const X86_LEVELS: [&str; 3] = [
    "cx16 lahf_lm pni popcnt sse4_1 sse4_2 ssse3",
    "abm avx avx2 bmi1 bmi2 f16c fma movbe xsave",
    "avx512bw avx512cd avx512dq avx512f avx512vl",
];

/// How the names of further instruction sets start. Most other names there are of no concern to code.
const EXTENSIONS: &str =
    "adx apx asimd atomics avx cssc flagm fp gfni lrcpc ilrcpc mops sse sve tbm";

pub fn features(cpu: Cpu) -> Result<Vec<String>> {
    let up_to = |levels: usize| X86_LEVELS[..levels].iter().flat_map(|names| names.split(' '));
    let levels = match cpu {
        Cpu::Generic | Cpu::X86V1 => 0,
        Cpu::X86V2 => 1,
        Cpu::X86V3 => 2,
        Cpu::X86V4 => 3,
        Cpu::Native => {
            let info = fs::read_to_string("/proc/cpuinfo").context("cannot read /proc/cpuinfo")?;
            let line = info.lines().find(|l| l.starts_with("flags") || l.starts_with("Features"));
            let matters = |name: &&str| {
                up_to(3).chain(EXTENSIONS.split(' ')).any(|start| name.starts_with(start))
            };
            let names = line.unwrap_or_default().split_whitespace();
            return Ok(names.filter(matters).map(String::from).collect());
        }
    };
    Ok(up_to(levels).map(String::from).collect())
}
