//! Lowered IR to an object file, through LLVM.
