//! Who calls whom.

use eir_ir::{Block, Call, Callee, FuncName, Function, Op, Program, Stage, Terminator};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

pub fn calls(function: &Function) -> impl Iterator<Item = (Block, &Call)> {
    function.blocks.iter().filter_map(|(block, data)| match &data.end {
        Terminator::Call(call) => Some((block, call)),
        _ => None,
    })
}

pub fn calls_mut(function: &mut Function) -> impl Iterator<Item = &mut Call> {
    function.blocks.values_mut().filter_map(|data| match &mut data.end {
        Terminator::Call(call) => Some(call),
        _ => None,
    })
}

/// The bodies of the native funs that a function makes, each with whether that is in cold code.
pub fn fun_bodies(function: &Function) -> impl Iterator<Item = (FuncName, bool)> {
    let insts = function
        .blocks
        .values()
        .flat_map(|block| block.insts.iter().map(|inst| (inst.op, block.cold)));
    insts.filter_map(|(op, cold)| match op {
        Op::MakeFun(lambda) if !lambda.on_beam => Some((lambda.body, cold)),
        _ => None,
    })
}

/// A measure of the code that a function makes. Cold code counts for less.
pub fn size(function: &Function) -> usize {
    let blocks = function.blocks.values().map(|block| {
        let work = block.insts.iter().filter(|inst| !inst.op.is_constant()).count();
        match &block.end {
            Terminator::Jump(_) if block.cold => 0,
            _ if block.cold => 1 + work / 4,
            Terminator::Call(call) => work + 2 + call.args.len(),
            Terminator::Switch(_, cases, _) => work + cases.len(),
            _ => work,
        }
    });
    blocks.sum()
}

pub struct CallGraph {
    /// Groups of functions that reach one another, callees first.
    pub components: Vec<Vec<FuncName>>,
    facts: FxHashMap<FuncName, Facts>,
}

#[derive(Clone, Copy, Default)]
struct Facts {
    component: usize,
    recursive: bool,
    references: usize,
}

impl CallGraph {
    /// Of the functions that the program's exports reach. To make a fun counts as a reference to its
    /// body until calls of funs have been resolved.
    pub fn new(program: &Program) -> CallGraph {
        let mut graph = DiGraph::<FuncName, ()>::new();
        let mut nodes: FxHashMap<FuncName, NodeIndex> = FxHashMap::default();
        let mut facts: FxHashMap<FuncName, Facts> = FxHashMap::default();
        let mut node_of = |name: FuncName, graph: &mut DiGraph<FuncName, ()>| {
            facts.entry(name).or_default().references += 1;
            *nodes.entry(name).or_insert_with(|| graph.add_node(name))
        };
        for &name in &program.exports {
            node_of(name, &mut graph);
        }
        let (mut next, mut made_in_cold_code) = (0, Vec::new());
        while next < graph.node_count() {
            let node = NodeIndex::new(next);
            next += 1;
            let Some(function) = program.functions.get(&graph[node]) else { continue };
            for (_, call) in calls(function) {
                if let Callee::Function(callee) = call.callee {
                    let callee = node_of(callee, &mut graph);
                    graph.add_edge(node, callee, ());
                }
            }
            if program.stage == Stage::Eir {
                for (body, cold) in fun_bodies(function) {
                    node_of(body, &mut graph);
                    made_in_cold_code.extend(cold.then_some(body));
                }
            }
        }
        for body in made_in_cold_code {
            facts.entry(body).and_modify(|facts| facts.references -= 1);
        }
        let mut components = Vec::new();
        for members in petgraph::algo::kosaraju_scc(&graph) {
            let recursive = members.len() > 1 || graph.contains_edge(members[0], members[0]);
            for &member in &members {
                let facts = facts.entry(graph[member]).or_default();
                (facts.component, facts.recursive) = (components.len(), recursive);
            }
            components.push(members.into_iter().map(|member| graph[member]).collect());
        }
        CallGraph { components, facts }
    }

    pub fn callees_first(&self) -> Vec<FuncName> {
        self.components.concat()
    }

    pub fn reaches(&self, name: FuncName) -> bool {
        self.facts.contains_key(&name)
    }

    pub fn is_recursive(&self, name: FuncName) -> bool {
        self.facts.get(&name).is_some_and(|facts| facts.recursive)
    }

    pub fn component(&self, name: FuncName) -> Option<usize> {
        self.facts.get(&name).map(|facts| facts.component)
    }

    /// Calls to it, funs that hot code makes of it, and exports of it.
    pub fn references(&self, name: FuncName) -> usize {
        self.facts.get(&name).map_or(0, |facts| facts.references)
    }
}
