//! Other modules, for the linker: the VM finds them, and their Core is cached by content.

use crate::cache::{self, Cache};
use crate::etf::{Term, tuple};
use crate::input;
use crate::otp::{self, Otp};
use anyhow::Result;
use eir_ir::{Atom, Program};
use eir_passes::{Library, PRELUDE_FILES, PRELUDE_MODULE};
use indexmap::IndexMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

pub struct Modules<'a> {
    otp: &'a mut Otp,
    cache: &'a Cache,
    /// Stands for the versions of the tools that make Core.
    toolchain: &'a [u8],
    /// Each module that the linker asked about, with its `niffy_library:description()`.
    pub asked: IndexMap<Atom, Term>,
    /// The linker takes no errors, so the first one waits here.
    pub failure: Option<anyhow::Error>,
    pub time: Duration,
}

impl<'a> Modules<'a> {
    pub fn new(otp: &'a mut Otp, cache: &'a Cache, toolchain: &'a [u8]) -> Modules<'a> {
        Modules {
            otp,
            cache,
            toolchain,
            asked: IndexMap::new(),
            failure: None,
            time: Duration::ZERO,
        }
    }

    fn attempt<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> T {
        let start = Instant::now();
        let result = work(self);
        self.time += start.elapsed();
        result.unwrap_or_else(|error| {
            self.failure.get_or_insert(error);
            T::default()
        })
    }

    fn describe(&mut self, name: Atom) -> Result<Term> {
        if !self.asked.contains_key(&name) {
            self.asked.insert(name, self.otp.ask(&tuple!("describe", name))?);
        }
        Ok(self.asked[&name].clone())
    }

    fn load(&mut self, name: Atom) -> Result<Option<Rc<Program>>> {
        let (request, version) = if name.as_str() == PRELUDE_MODULE {
            let files: Vec<_> =
                PRELUDE_FILES.iter().map(|(n, text)| (*n, text.as_bytes())).collect();
            let source =
                self.cache.directory("prelude", &files)?.join(format!("{PRELUDE_MODULE}.erl"));
            (tuple!("prelude", otp::path(&source)?), otp::path(&source)?)
        } else {
            let description = self.describe(name)?;
            if !["fixed", "changeable"].contains(&description.tag()) {
                return Ok(None);
            }
            (tuple!("core", name), description)
        };
        let key = cache::hash(&[self.toolchain, &version.encode()]);
        // A module with no debug_info has an empty entry.
        let core = match self.cache.get("core", &key) {
            Some(core) => core,
            None => {
                let core =
                    if let Term::Binary(core) = self.otp.ask(&request)? { core } else { vec![] };
                self.cache.put("core", &key, &core);
                core
            }
        };
        if core.is_empty() {
            return Ok(None);
        }
        Ok(Some(Rc::new(input::lower(name, str::from_utf8(&core)?)?)))
    }
}

impl Library for Modules<'_> {
    fn module(&mut self, name: Atom) -> Option<Rc<Program>> {
        self.attempt(|modules| modules.load(name))
    }

    fn protocol(&mut self, name: Atom) -> Option<Vec<Atom>> {
        self.attempt(|modules| {
            Ok(match modules.describe(name)?.elements() {
                [_, Term::List(types)] => Some(types.iter().filter_map(Term::as_atom).collect()),
                _ => None,
            })
        })
    }

    fn is_fixed(&mut self, name: Atom) -> bool {
        name.as_str() == PRELUDE_MODULE
            || self.attempt(|modules| Ok(modules.describe(name)?.tag() == "fixed"))
    }
}
