//! BIFs on numbers, atoms, lists, tuples and maps.

bifs! {
    "lists" "reverse" / 2 = Prelude => Any;
}
