//! Ordinary library functions that the prelude does better.

bifs! {
    "Elixir.Enum" "reduce" / 3 = Prelude => Any;
}
