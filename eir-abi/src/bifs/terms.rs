//! BIFs on numbers, atoms, lists, tuples and maps.

use crate::helpers::control::{MAKE_REF, NODE_OF, OWN_NODE};
use crate::helpers::terms::*;

bifs! {
    "erts_internal" "cmp_term" / 2 = Total(&CMP_TERM) => Integer;
    "erlang" "phash2" / 1 = Partial(&PHASH2) => Size;
    "erlang" "phash2" / 2 = Partial(&PHASH2_WITHIN) => Size;
    "erlang" "node" / 0 = Total(&OWN_NODE) => Atom;
    "erlang" "node" / 1 = Total(&NODE_OF) => Atom;
    "erlang" "make_ref" / 0 = Total(&MAKE_REF) => Any;

    "erlang" "append_element" / 2 = Partial(&APPEND_ELEMENT) => Tuple;
    "erlang" "insert_element" / 3 = Partial(&INSERT_ELEMENT) => Tuple;
    "erlang" "delete_element" / 2 = Partial(&DELETE_ELEMENT) => Tuple;
    "erlang" "make_tuple" / 2 = Partial(&MAKE_TUPLE) => Tuple;
    "erlang" "list_to_tuple" / 1 = Partial(&LIST_TO_TUPLE) => Tuple;
    "erlang" "tuple_to_list" / 1 = Partial(&TUPLE_TO_LIST) => List;

    "erlang" "length" / 1 = Prelude => Size;
    "erlang" "++" / 2 = Prelude => Any;
    "erlang" "--" / 2 = Prelude => List;
    "erlang" "append" / 2 = Prelude => Any;
    "erlang" "subtract" / 2 = Prelude => List;
    "lists" "reverse" / 2 = Prelude => Any;
    "lists" "member" / 2 = Prelude => Boolean;
    "lists" "keyfind" / 3 = Prelude => Any;
    "lists" "keymember" / 3 = Prelude => Boolean;
    "lists" "keysearch" / 3 = Prelude => Any;
    "lists" "sort" / 1 = Prelude => List;
    "lists" "keysort" / 2 = Prelude => List;
    "lists" "usort" / 1 = Prelude => List;

    "maps" "merge" / 2 = Partial(&MAP_MERGE) => Map;
    "maps" "from_list" / 1 = Prelude => Map;
    "maps" "from_keys" / 2 = Prelude => Map;
    "maps" "keys" / 1 = Prelude => List;
    "maps" "values" / 1 = Prelude => List;
    "maps" "to_list" / 1 = Prelude => List;
    "maps" "fold" / 3 = Prelude => Any;
    "maps" "foreach" / 2 = Prelude => Atom;
    "maps" "map" / 2 = Prelude => Map;
    "erts_internal" "map_next" / 3 = Partial(&MAP_NEXT) => Any;
    "erts_internal" "mc_iterator" / 1 = Prelude => Any;
    "erts_internal" "mc_refill" / 1 = Prelude => Any;

    "eir" "map_keys" / 3 = Total(&MAP_KEYS) => Any;
    "eir" "map_values" / 3 = Total(&MAP_VALUES) => Any;
    "eir" "map_pairs" / 3 = Total(&MAP_PAIRS) => Any;
    "eir" "map_put_pairs" / 2 = Total(&MAP_PUT_PAIRS) => Any;
    "eir" "map_put_keys" / 3 = Total(&MAP_PUT_KEYS) => Any;
    "eir" "map_with_values" / 2 = Total(&MAP_WITH_VALUES) => Any;
    "eir" "sort_run" / 2 = Total(&SORT_RUN) => Any;
}
