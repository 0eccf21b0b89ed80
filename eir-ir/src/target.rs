//! What the back ends share: their settings, their errors and their view of lowered code.

mod overflow;

pub use overflow::Overflows;

use crate::{Convention, FuncName, Function, Loc, Location, Program, Stage, verify};
use std::fmt::{self, Write};
use strum::{Display, EnumString};
use target_lexicon::{Aarch64Architecture, Architecture, BinaryFormat, PointerWidth, Triple};

#[derive(Clone, Debug)]
pub struct Settings {
    pub triple: Triple,
    /// The name of a [`Cpu`]. With none, the code runs on any CPU of the target.
    pub cpu: Option<String>,
    /// 0 to 3.
    pub level: u8,
    pub output: Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Position-independent, with line tables. It needs the C library's mathematics.
    Object,
    /// The back end's own IR, as text.
    Ir,
    Assembly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    X86_64,
    Aarch64,
}

#[derive(Clone, Copy, Debug, Display, EnumString, PartialEq, Eq)]
#[strum(serialize_all = "snake_case")]
pub enum Cpu {
    Generic,
    /// That of the machine that compiles.
    Native,
    #[strum(serialize = "x86-64")]
    X86V1,
    #[strum(serialize = "x86-64-v2")]
    X86V2,
    #[strum(serialize = "x86-64-v3")]
    X86V3,
    #[strum(serialize = "x86-64-v4")]
    X86V4,
}

impl Settings {
    pub fn host() -> Settings {
        Settings { triple: Triple::host(), cpu: None, level: 2, output: Output::Object }
    }

    /// What the triple and the CPU's name stand for, if they are supported.
    pub fn machine(&self) -> Result<(Isa, Cpu), Error> {
        let triple = &self.triple;
        let usable = triple.binary_format == BinaryFormat::Elf
            && triple.pointer_width() == Ok(PointerWidth::U64);
        let (isa, names): (_, &[Cpu]) = match triple.architecture {
            Architecture::X86_64 if usable => (
                Isa::X86_64,
                &[Cpu::Generic, Cpu::X86V1, Cpu::X86V2, Cpu::X86V3, Cpu::X86V4, Cpu::Native],
            ),
            Architecture::Aarch64(Aarch64Architecture::Aarch64) if usable => {
                (Isa::Aarch64, &[Cpu::Generic, Cpu::Native])
            }
            _ => {
                return Err(Error(format!(
                    "the target {triple} is not supported; use x86_64 or aarch64 Linux"
                )));
            }
        };
        let name = self.cpu.as_deref().unwrap_or("generic");
        match name.parse() {
            Ok(Cpu::Native) if triple.architecture != Triple::host().architecture => {
                Err(Error(format!("the native CPU cannot run code for {triple}")))
            }
            Ok(cpu) if names.contains(&cpu) => Ok((isa, cpu)),
            _ => Err(Error(format!(
                "`{name}` is no CPU of {triple}; use one of {}",
                crate::text::Commas(names)
            ))),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub String);

impl Error {
    /// A fault of the compiler, not of its input.
    pub fn internal(cause: impl fmt::Display) -> Error {
        Error(format!("internal error in code generation: {cause}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Back ends rely on the verifier's rules, and would crash without them.
pub fn check_lowered(program: &Program) -> Result<(), Error> {
    if program.stage != Stage::Low {
        return Err(Error::internal(format!("the program is in stage {}", program.stage)));
    }
    verify(program).map_err(Error::internal)
}

/// The name that debuggers and profilers show, such as `Elixir.Demo.woohoo/1`. What an assembler, a
/// linker or LLVM would give a meaning to is written as `%XX`.
pub fn readable_name(FuncName { mfa, variant }: FuncName) -> String {
    let plain = format!("{}.{}/{}", mfa.module.as_str(), mfa.name.as_str(), mfa.arity);
    let reserved_start = plain.starts_with('.') || plain.starts_with("llvm.");
    let mut name = String::new();
    for (index, c) in plain.char_indices() {
        if c.is_control() || "%@\"\\".contains(c) || (index == 0 && reserved_start) {
            let _ = write!(name, "%{:02X}", u32::from(c));
        } else {
            name.push(c);
        }
    }
    if variant == 0 { name } else { format!("{name}#{variant}") }
}

impl Function {
    pub fn symbol(&self) -> String {
        match self.convention {
            Convention::Tail => readable_name(self.name),
            Convention::C => self.name.mfa.name.as_str().to_owned(),
        }
    }

    /// The first place in the function's own source that its code comes from.
    pub fn origin(&self) -> Option<&'static Location> {
        let blocks = self.reverse_postorder().into_iter().map(|block| &self.blocks[block]);
        let locs = blocks.flat_map(|data| data.insts.iter().map(|inst| inst.loc).chain([data.loc]));
        locs.filter_map(|loc: Loc| loc.frames().last())
            .find(|frame| frame.function == self.name.mfa && frame.file.is_some())
    }
}

impl Location {
    /// The file's name as debug information can hold it.
    pub fn file_name(&self) -> String {
        let name = self.file.map(|file| file.as_str()).filter(|name| !name.is_empty());
        name.unwrap_or("nofile").replace('\0', "%00")
    }
}
