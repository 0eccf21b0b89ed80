//! Line tables, with a frame for each inlined call.

use eir_ir::target::readable_name;
use eir_ir::{Atom, Function, Loc, Location, Mfa, Program};
use inkwell::context::Context;
use inkwell::debug_info::{AsDIScope, DIFlags, DIFlagsConstants, DILocation, DISubprogram};
use inkwell::debug_info::{DWARFEmissionKind, DWARFSourceLanguage, DebugInfoBuilder};
use inkwell::module::{FlagBehavior, Module};
use inkwell::values::FunctionValue;
use rustc_hash::FxHashMap;

const DWARF_VERSION: u64 = 4;

pub struct DebugInfo<'c> {
    context: &'c Context,
    builder: DebugInfoBuilder<'c>,
    inlined: FxHashMap<(Mfa, Option<Atom>), DISubprogram<'c>>,
}

/// The places within one function.
pub struct Places<'c> {
    origin: Option<&'static Location>,
    subprogram: DISubprogram<'c>,
    known: FxHashMap<Loc, DILocation<'c>>,
}

fn file_name(origin: Option<&Location>) -> String {
    origin.map_or_else(|| "nofile".into(), Location::file_name)
}

impl<'c> DebugInfo<'c> {
    pub fn new(context: &'c Context, module: &Module<'c>, program: &Program) -> DebugInfo<'c> {
        let metadata_version = u64::from(inkwell::debug_info::debug_metadata_version());
        for (flag, value) in
            [("Debug Info Version", metadata_version), ("Dwarf Version", DWARF_VERSION)]
        {
            let value = context.i32_type().const_int(value, false);
            module.add_basic_value_flag(flag, FlagBehavior::Warning, value);
        }
        let (builder, _) = module.create_debug_info_builder(
            true,
            DWARFSourceLanguage::C,
            &file_name(program.functions.values().find_map(Function::origin)),
            "",
            "eirc",
            true,
            "",
            0,
            "",
            DWARFEmissionKind::LineTablesOnly,
            0,
            false,
            false,
            "",
            "",
        );
        DebugInfo { context, builder, inlined: FxHashMap::default() }
    }

    pub fn finish(self) {
        self.builder.finalize();
    }

    fn subprogram(&self, name: &str, origin: Option<&Location>) -> DISubprogram<'c> {
        let file = self.builder.create_file(&file_name(origin), "");
        let line = origin.map_or(0, |origin| origin.line);
        let ty = self.builder.create_subroutine_type(file, None, &[], DIFlags::ZERO);
        let (scope, flags) = (file.as_debug_info_scope(), DIFlags::ZERO);
        self.builder
            .create_function(scope, name, None, file, line, ty, true, true, line, flags, true)
    }

    pub fn enter(&self, function: &Function, target: FunctionValue<'c>) -> Places<'c> {
        let origin = function.origin();
        let subprogram = self.subprogram(&function.symbol(), origin);
        target.set_subprogram(subprogram);
        Places { origin, subprogram, known: FxHashMap::default() }
    }

    pub fn location(&mut self, places: &mut Places<'c>, loc: Loc) -> DILocation<'c> {
        if let Some(&known) = places.known.get(&loc) {
            return known;
        }
        let is_own = |frame: &Location| {
            let home = places.origin.map(|origin| (origin.function, origin.file));
            frame.caller == Loc::NONE && home == Some((frame.function, frame.file))
        };
        let (line, scope, inlined_at) = match loc.get() {
            None => (0, places.subprogram, None),
            Some(frame) if is_own(frame) => (frame.line, places.subprogram, None),
            // Code that came here by a tail call has no caller, and so is inlined at line 0.
            Some(frame) => {
                (frame.line, self.inlined(frame), Some(self.location(places, frame.caller)))
            }
        };
        let scope = scope.as_debug_info_scope();
        let location = self.builder.create_debug_location(self.context, line, 0, scope, inlined_at);
        places.known.insert(loc, location);
        location
    }

    fn inlined(&mut self, frame: &Location) -> DISubprogram<'c> {
        let key = (frame.function, frame.file);
        if !self.inlined.contains_key(&key) {
            let subprogram = self.subprogram(&readable_name(frame.function.into()), Some(frame));
            self.inlined.insert(key, subprogram);
        }
        self.inlined[&key]
    }
}
