//! BIFs on binaries, iodata and text.

bifs! {
    "erlang" "iolist_size" / 1 = Prelude => Size;
}
