//! Core Erlang text to a syntax tree, and that tree to high-level IR.
