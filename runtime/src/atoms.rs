//! The atoms that the runtime names. Their numbers are only known once a VM loads the library.

use crate::erts::Env;
use crate::term::{Global, Term};

macro_rules! atoms {
    ($($name:ident = $text:literal,)*) => {
        struct Atoms {
            $($name: Global,)*
        }

        static ATOMS: Atoms = Atoms { $($name: Global::new(),)* };

        $(#[inline]
        pub fn $name() -> Term {
            ATOMS.$name.get()
        })*

        pub fn load(env: Env) {
            $(ATOMS.$name.set(env.atom($text.as_bytes()));)*
        }
    };
}

atoms! {
    error = "error",
    iterator = "iterator",
    ascii = "ascii",
    big = "big",
    compact = "compact",
    decimals = "decimals",
    default = "default",
    latin1 = "latin1",
    little = "little",
    scientific = "scientific",
    short = "short",
    unicode = "unicode",
    utf8 = "utf8",
    none = "none",
    bind = "bind",
    fault = "fault",
    heavy = "heavy",
    long = "long",
    pause = "pause",
    raise = "raise",
    repay = "repay",
    request = "$niffy request",
    value = "value",
    undefined = "undefined",
}
