//! Lowers ways in, blocks, frames, calls and returns.

use super::clusters::{Plan, is_dead_end, pushed};
use super::image::Tables;
use super::stubs::{self, Stub};
use super::{Lowering, counts, part_types};
use crate::analysis::Defs;
use crate::edit::assign;
use cranelift_entity::{EntityRef, SecondaryMap};
use eir_abi::image::NO_SITE;
use eir_abi::layout::{Release, WORD};
use eir_ir::{
    Block, Builder, Call, Callee, Case, Edge, FuncName, Function, IntOp, Loc, Op, Program,
};
use eir_ir::{BlockData, Inst, Selector, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn lower_cluster(
    program: &Program,
    cluster: &[FuncName],
    plan: &Plan,
    tables: &mut Tables,
    release: Release,
) -> Function {
    // Each way in, with its source block and the types that it is sent.
    let mut ways: Vec<(Selector, &Function, Block, Vec<Type>)> = Vec::new();
    for source in cluster.iter().map(|name| &program.functions[name]) {
        let start = (plan.starts[&source.name], source.entry);
        for &(selector, block) in [start].iter().chain(&source.resumes) {
            let slots = plan.frames.get(&selector).map_or(0, |frame| frame.slots.len());
            let sent = source.types_of(&source.blocks[block].params[slots..]);
            if block == source.entry || !is_dead_end(source, block) {
                ways.push((selector, source, block, part_types(&sent)));
            }
        }
    }
    let mut function = stubs::frame_for(cluster[0], ways.iter().map(|(.., sent)| &sent[..]));
    let entry = function.entry;
    function.blocks[entry].loc = first_location(&program.functions[&cluster[0]]);
    let mut builder = Builder::new(&mut function, entry);
    let (registers, selector) = stubs::registers(builder.function);

    let mut ways_in = FxHashMap::default();
    let mut doors: Vec<(i64, Block)> = Vec::new();
    for (way, source, block, sent) in &ways {
        let inner = builder.new_block(sent);
        builder.function.blocks[inner].cold = source.blocks[*block].cold;
        ways_in.insert(*way, inner);
        if *block != source.entry || plan.entered.contains(&source.name) {
            let door = builder.new_block(&[]);
            builder.function.blocks[door].cold = source.blocks[*block].cold;
            builder.within(door, |builder| {
                let values = stubs::receive(builder, registers.context, sent);
                builder.jump(inner, &values);
            });
            doors.push((way.index() as i64, door));
        }
    }
    dispatch(&mut builder, selector, doors);

    for source in cluster.iter().map(|name| &program.functions[name]) {
        let lowering = Lowering {
            b: &mut builder,
            registers,
            release,
            tables,
            plan,
            ways_in: &ways_in,
            source,
            defs: Defs::new(source),
            uses: counts(source),
            computed_with: super::numbers::computed_with(source),
            words: SecondaryMap::new(),
            addresses: SecondaryMap::new(),
            overflows: SecondaryMap::new(),
            blocks: SecondaryMap::new(),
            exit: None,
        };
        lowering.lower_function();
    }
    function
}

/// Goes to the door for `selector`. No other selector can arrive, so one door serves as the default.
fn dispatch(b: &mut Builder, selector: Value, doors: Vec<(i64, Block)>) {
    // Scaled, or the back end would merge the two switches, and the hot doors would need a table too.
    const SCALE: i64 = 3;
    let switch = |b: &mut Builder, value: Value, doors: &[(i64, Block)], scale: i64| {
        let cases =
            doors[..doors.len() - 1].iter().map(|door| Case::Word(door.0 * scale)).collect();
        b.end(match doors {
            [(_, only)] => Terminator::Jump((*only).into()),
            _ => Terminator::Switch(value, cases, doors.iter().map(|door| door.1.into()).collect()),
        });
    };
    let (cold, mut hot): (Vec<_>, Vec<_>) =
        doors.into_iter().partition(|door| b.function.blocks[door.1].cold);
    if !cold.is_empty() {
        let rest = b.cold_block(&[]);
        b.within(rest, |b| {
            let scaled = b.int_imm(IntOp::Mul, selector, SCALE);
            switch(b, scaled, &cold, SCALE);
        });
        hot.push((0, rest));
    }
    switch(b, selector, &hot, 1);
}

fn first_location(function: &Function) -> Loc {
    let places = function
        .blocks
        .values()
        .flat_map(|block| block.insts.iter().map(|inst| inst.loc).chain([block.loc]));
    let mut own = places.filter(|loc| loc.get().is_some_and(|it| it.function == function.name.mfa));
    own.next().unwrap_or(function.blocks[function.entry].loc)
}

impl Lowering<'_, '_> {
    fn lower_function(mut self) {
        let source = self.source;
        let mut roots: FxHashMap<Block, Selector> =
            source.resumes.iter().map(|&(selector, block)| (block, selector)).collect();
        roots.insert(source.entry, self.plan.starts[&source.name]);
        let dead_ends: FxHashSet<Selector> =
            roots.values().copied().filter(|way| !self.ways_in.contains_key(way)).collect();

        for block in source.reverse_postorder() {
            let data = &source.blocks[block];
            self.b.loc = data.loc;
            match roots.get(&block) {
                Some(selector) if dead_ends.contains(selector) => continue,
                Some(&selector) => self.enter_way(selector, &data.params),
                None => {
                    let lowered = self.block(block);
                    let parts = self.b.enter(lowered);
                    self.bind(&data.params, &parts);
                }
            }
            // A test that only the block's own branch reads becomes that branch.
            let fused = match data.end {
                Terminator::Branch(condition, _) if self.uses[condition] == 1 => Some(condition),
                _ => None,
            };
            let frame = pushed(source, block);
            let always_raises =
                frame.is_some_and(|selector| {
                    dead_ends.contains(&selector) && self.plan.frames[&selector].handler.is_none()
                }) && matches!(data.end, Terminator::Call(Call { callee: Callee::Vm(_), .. }));
            let raising = self.fresh_trace(data);
            for inst in &data.insts {
                self.b.loc = inst.loc;
                match inst.op {
                    _ if raising.is_some_and(|(trace, tuple)| {
                        [trace.result, tuple].contains(&inst.result)
                    }) => {}
                    Op::PushFrame(_) if always_raises => {}
                    Op::PushFrame(selector) => self.push_frame(selector, &inst.args),
                    op if op.is_constant() || matches!(op, Op::Warm | Op::Retreat) => {}
                    op if Some(inst.result) == fused && super::tests::is_test(op) => {}
                    _ => self.lower_inst(inst),
                }
            }
            self.b.loc = data.loc;
            match (&data.end, raising) {
                (Terminator::Call(call), _) => self.call(call, frame.is_some(), always_raises),
                (Terminator::Raise(exception), Some((trace, _))) => {
                    let (site, values) =
                        (self.tables.site(trace.loc), [&exception[..2], &trace.args].concat());
                    let values = self.parts(&values);
                    self.leave_by(Stub::RaiseAt, site, &values);
                }
                (end, _) => self.terminator(end),
            }
        }
        if let Some(exit) = self.exit {
            let results = self.b.enter(exit);
            self.run_top_frame(&results);
        }
    }

    /// If a block makes a raw trace only to raise with it: the trace's body, and its tuple.
    fn fresh_trace<'d>(&self, data: &'d BlockData) -> Option<(&'d Inst, Value)> {
        let Terminator::Raise([class, _, tuple]) = data.end else { return None };
        let (Op::MakeTuple, &[tag, body]) = self.defs.get(tuple)? else { return None };
        let is_here = |value: Value| {
            data.insts.iter().find(|inst| inst.result == value && self.uses[value] == 1)
        };
        let trace = is_here(tuple).and(is_here(body))?;
        (trace.op == Op::Trace && tag == class).then_some((trace, tuple))
    }

    fn block(&mut self, block: Block) -> Block {
        *self.blocks[block].get_or_insert_with(|| {
            let data = &self.source.blocks[block];
            let lowered =
                self.b.function.add_block(&part_types(&self.source.types_of(&data.params)));
            self.b.function.blocks[lowered].cold = data.cold;
            lowered
        })
    }

    /// The lowered edge, in a block of its own if it has arguments to make.
    pub(super) fn target(&mut self, edge: &Edge) -> Block {
        let block = self.block(edge.block);
        if edge.args.is_empty() {
            return block;
        }
        let (current, between) = (self.b.block, self.b.new_block(&[]));
        self.b.enter(between);
        let args = self.parts(&edge.args);
        self.b.jump(block, &args);
        self.b.enter(current);
        between
    }

    fn enter_way(&mut self, selector: Selector, params: &[Value]) {
        let sent = self.b.enter(self.ways_in[&selector]);
        let Some(frame) = self.plan.frames.get(&selector) else { return self.bind(params, &sent) };
        let (slots, results) = params.split_at(frame.slots.len());
        self.bind(results, &sent);
        let sp = self.registers.sp;
        for (index, &slot) in slots.iter().enumerate() {
            let ty = self.source.values[slot];
            let value = stubs::load_slot(self.b, sp, (index + 1) * WORD as usize, ty);
            self.words[slot] = Some(value);
            if ty == Type::Bin {
                self.addresses[slot] = Some(self.bin_address(value));
            }
        }
        let popped = self.b.int_imm(IntOp::Add, sp, (slots.len() as i64 + 1) * WORD as i64);
        assign(self.b, sp, popped);
    }

    fn push_frame(&mut self, selector: Selector, slots: &[Value]) {
        let slots: Vec<Value> = slots.iter().map(|&slot| self.get(slot)).collect();
        stubs::push_frame(self.b, self.registers.sp, selector, &slots);
    }

    fn terminator(&mut self, end: &Terminator) {
        match end {
            Terminator::Jump(edge) => {
                let (block, args) = (self.block(edge.block), self.parts(&edge.args));
                self.b.jump(block, &args);
            }
            Terminator::Branch(condition, [yes, no]) => {
                let (yes, no) = (self.target(yes), self.target(no));
                self.branch_on(*condition, yes, no);
            }
            Terminator::Switch(value, cases, edges) => {
                let targets: Vec<Block> = edges.iter().map(|edge| self.target(edge)).collect();
                self.switch(*value, cases, &targets);
            }
            Terminator::Return(values) => {
                let results = self.parts(values);
                let types = self.b.function.types_of(&results);
                let exit = *self.exit.get_or_insert_with(|| self.b.function.add_block(&types));
                self.b.jump(exit, &results);
            }
            Terminator::Raise(exception) => {
                let exception = self.parts(exception);
                self.leave_by(Stub::Raise, 0, &exception);
            }
            _ => self.b.end(Terminator::Unreachable),
        }
    }

    fn call(&mut self, call: &Call, has_frame: bool, always_raises: bool) {
        let args = self.parts(&call.args);
        match call.callee {
            Callee::Function(callee) => {
                let start = self.plan.starts[&callee];
                match self.ways_in.get(&start) {
                    Some(&block) => self.b.jump(block, &args),
                    None => {
                        let selector = self.b.word(start.index() as i64);
                        let args = stubs::send(self.b, self.registers, selector, &args);
                        self.b.tail_call(Callee::Function(self.plan.homes[&callee]), &args);
                    }
                }
            }
            Callee::Vm(request) => {
                // A tail call leaves its own function, but not those that it was inlined into.
                let loc = self.b.loc;
                // A bad fun is an error before that.
                let stays = has_frame || matches!(request, eir_ir::VmCall::Apply(_));
                let loc = if stays { loc } else { loc.get().map_or(Loc::NONE, |it| it.caller) };
                let site = if loc == Loc::NONE { NO_SITE } else { self.tables.site(loc) };
                let request = stubs::pack_request(self.tables.vm_call(request), site, args.len());
                if always_raises {
                    stubs::push_frame(self.b, self.registers.sp, self.plan.never, &[]);
                }
                self.leave_by(Stub::CallVm, request, &args);
            }
            Callee::Runtime => self.leave_by(Stub::Poll, 0, &[]),
            other => unreachable!("the linker left a call to {other:?}"),
        }
    }

    fn leave_by(&mut self, stub: Stub, detail: u64, values: &[Value]) {
        let detail = self.b.word(detail as i64);
        let args = stubs::send(self.b, self.registers, detail, values);
        self.b.tail_call(Callee::Function(stub.name()), &args);
    }

    fn run_top_frame(&mut self, results: &[Value]) {
        let selector = self.load(self.registers.sp, 0);
        let known = self.plan.returns_to.get(&self.name()).into_iter().flatten();
        let known: Vec<_> = known.filter_map(|way| Some((way, self.ways_in.get(way)?))).collect();
        let sent = self.b.function.types_of(results);
        let fits =
            |block: Block| self.b.function.types_of(&self.b.function.blocks[block].params) == sent;
        let (rare, usual): (Vec<_>, Vec<_>) = (known.into_iter())
            .filter(|&(_, &block)| fits(block))
            .partition(|(way, _)| self.plan.frames[way].is_second_guess);
        // Scaled, or the back end would merge the two switches.
        for (ways, scale) in [(usual, 1), (rare, 3)] {
            if ways.is_empty() {
                continue;
            }
            let others = self.b.new_block(&[]);
            let cases = ways.iter().map(|(way, _)| Case::Word(way.index() as i64 * scale));
            let edges = ways.iter().map(|&(_, &block)| Edge::new(block, results));
            let scaled = self.b.int_imm(IntOp::Mul, selector, scale);
            let edges = edges.chain([others.into()]).collect();
            self.b.end(Terminator::Switch(scaled, cases.collect(), edges));
            self.b.enter(others);
        }
        let args = stubs::send(self.b, self.registers, selector, results);
        stubs::run_selector(self.b, selector, &args);
    }
}
