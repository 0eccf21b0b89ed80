//! The tables of a library: those in its own memory, and those that its companion supplies.

use super::clusters::Plan;
use super::stubs::Stub;
use crate::Manifest;
use cranelift_entity::EntityRef;
use eir_abi::image::{IMAGE_SYMBOL, NO_SITE, fun_buckets};
use eir_abi::layout::Release;
use eir_ir::{Atom, Const, Constant, Data, DataItem, Lambda, Loc, Program, Type, VmCall};
use indexmap::IndexSet;

/// The address of the code for each selector.
pub const CODE_TABLE: &str = "eir_code";
pub const CONSTANTS: &str = "eir_constants";
/// Words that generated code and helpers use to remember what they last found.
pub const HINTS: &str = "eir_hints";
/// Holds the address of the table of funs.
pub const FUNS: &str = "eir_funs";
/// The driver fills it in.
const BUILD_ID: &str = "eir_build_id";

#[derive(Default)]
pub struct Tables {
    constants: IndexSet<Const>,
    /// Tuples of keys.
    shapes: IndexSet<Const>,
    lambdas: IndexSet<Lambda>,
    vm_calls: IndexSet<VmCall>,
    sites: IndexSet<Loc>,
    byte_tables: IndexSet<Vec<u8>>,
    hints: usize,
}

impl Tables {
    pub fn new(manifest: &Manifest) -> Tables {
        let lambdas = manifest.lambdas.iter().map(|&(lambda, _)| lambda).collect();
        Tables { lambdas, ..Tables::default() }
    }

    pub fn constant(&mut self, constant: Const) -> usize {
        self.constants.insert_full(constant).0
    }

    /// The symbol of the shape's slots.
    pub fn shape(&mut self, keys: Const) -> Atom {
        shape_symbol(self.shapes.insert_full(keys).0)
    }

    /// The symbol of a table of these bytes.
    pub fn bytes(&mut self, bytes: Vec<u8>) -> Atom {
        bytes_symbol(self.byte_tables.insert_full(bytes).0)
    }

    pub fn lambda(&self, lambda: Lambda) -> usize {
        self.lambdas.get_index_of(&lambda).expect("the manifest lists every lambda that is made")
    }

    pub fn bucket_count(&self) -> usize {
        fun_buckets(self.lambdas.len())
    }

    pub fn vm_call(&mut self, call: VmCall) -> u64 {
        self.vm_calls.insert_full(call).0 as u64
    }

    pub fn site(&mut self, loc: Loc) -> u64 {
        self.sites.insert_full(loc).0 as u64
    }

    /// The index of a new word in `HINTS`.
    pub fn hint(&mut self) -> usize {
        self.hints += 1;
        self.hints - 1
    }

    pub fn finish(
        mut self,
        source: &Program,
        plan: &Plan,
        lowered: &mut Program,
        manifest: &mut Manifest,
        companion: &str,
        release: Release,
    ) {
        use DataItem::Word;
        let mut add = |symbol: Atom, writable: bool, items: Vec<DataItem>| {
            let public = symbol.as_str() == IMAGE_SYMBOL;
            lowered.data.push(Data { symbol, writable, public, items });
            DataItem::Data(symbol)
        };

        let selectors = plan.never.index() + 1;
        let mut code = vec![DataItem::Function(Stub::Bottom.name()); selectors];
        for (name, &home) in &plan.homes {
            let resumes = source.functions[name].resumes.iter().map(|(selector, _)| selector);
            for selector in resumes.chain([&plan.starts[name]]) {
                code[selector.index()] = DataItem::Function(home);
            }
        }
        add(Atom::new(CODE_TABLE), false, code);
        add(Atom::new(HINTS), true, vec![DataItem::ZeroWords(self.hints)]);
        for (index, bytes) in self.byte_tables.drain(..).enumerate() {
            add(bytes_symbol(index), false, vec![DataItem::Bytes(bytes)]);
        }

        let frames = (0..selectors).flat_map(|index| {
            let Some(frame) = plan.frames.get(&eir_ir::Selector::new(index)) else {
                return [0, 0, 0, NO_SITE];
            };
            let terms =
                frame.slots.iter().filter(|ty| matches!(ty, Type::Term | Type::Bin)).count();
            let handler = frame.handler.map_or(0, |handler| handler.index());
            let site = if frame.loc == Loc::NONE { NO_SITE } else { self.site(frame.loc) };
            [terms as u64, (frame.slots.len() - terms) as u64, handler as u64, site]
        });
        let frames = frames.map(Word).collect();
        let entries = source
            .exports
            .iter()
            .flat_map(|name| [plan.starts[name].index(), source.functions[name].params().len()]);
        let entries = entries.map(|word| Word(word as u64)).collect();
        let lambdas = self.lambdas.iter().flat_map(|it| [it.arity.into(), it.has_env.into()]);
        let lambdas = lambdas.map(Word).collect();
        let mut shapes = Vec::new();
        for (index, keys) in self.shapes.clone().into_iter().enumerate() {
            let keys = keys.as_tuple().unwrap_or_default();
            shapes.push(Word(self.constant(numbering(keys)) as u64));
            shapes.push(add(shape_symbol(index), true, vec![DataItem::ZeroWords(1 + keys.len())]));
        }

        let text = |text: &str| vec![DataItem::Bytes([text.as_bytes(), &[0]].concat())];
        let mut image = vec![
            Word(release.number().into()),
            add(Atom::new("eir_companion"), false, text(companion)),
            add(Atom::new(BUILD_ID), false, text("")),
        ];
        for (name, count, items) in [
            ("eir_entries", source.exports.len(), entries),
            ("eir_frames", selectors, frames),
            (CONSTANTS, self.constants.len(), vec![DataItem::ZeroWords(self.constants.len())]),
            ("eir_shapes", self.shapes.len(), shapes),
            ("eir_lambdas", self.lambdas.len(), lambdas),
        ] {
            image.extend([add(Atom::new(name), name == CONSTANTS, items), Word(count as u64)]);
        }
        image.push(add(Atom::new(FUNS), true, vec![DataItem::ZeroWords(1)]));
        add(Atom::new(IMAGE_SYMBOL), false, image);

        manifest.constants = self.constants.into_iter().collect();
        manifest.vm_calls = self.vm_calls.into_iter().collect();
        manifest.sites = self.sites.into_iter().collect();
    }
}

fn bytes_symbol(index: usize) -> Atom {
    Atom::new(&format!("eir_bytes_{index}"))
}

fn shape_symbol(index: usize) -> Atom {
    Atom::new(&format!("eir_shape_{index}"))
}

/// The map from each key to its position.
pub fn numbering(keys: &[Const]) -> Const {
    let pairs = keys.iter().enumerate().map(|(index, &key)| (key, Const::integer(index)));
    Const::new(Constant::Map(pairs.collect()))
}
