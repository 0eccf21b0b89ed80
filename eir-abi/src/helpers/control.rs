//! Helpers for funs and exceptions.

helpers! {
    /// The lambda of this library that a term is a fun of, or -1.
    FUN_INDEX = Pure fun_index(Term) -> Word;
    /// The arity of a fun, or -1 for any other term.
    FUN_ARITY = Pure fun_arity(Term) -> Word;
    /// `(site, args, options)`: the body of a raw trace that starts at `site` and goes on with the
    /// frames on the stack; `sp` is current for this helper alone. The last two are as for `erlang:error/3`: `none` and `[]` if absent.
    TRACE = Allocates trace(Word, Term, Term) -> Term;
    /// `(cons, tail)`: sets the tail of a cell that is no longer young, unless it is in the process heap.
    LINK = Mutates link(Term, Term) -> Bool;
    /// Whether the linked modules have been found current since the VM last had control.
    LINKS_CHECKED = Mutates links_checked() -> Bool;
    NOTE_LINKS_CHECKED = Mutates note_links_checked() -> Bool;
    SELF = Allocates self_pid() -> Term;
    // The name of this node may change at any time.
    OWN_NODE = Mutates own_node() -> Fallible;
    NODE_OF = Mutates node_of(Term) -> Fallible;
    MAKE_REF = Mutates make_ref() -> Fallible;
}
