//! Ordinary library functions that the prelude does better.
//!
//! What a row yields is relied on, so it must hold whatever the program's protocols and funs return.

eir_abi::bifs! {
    "Elixir.Enum" "reduce" / 3 = Prelude => Any;
    "Elixir.Enum" "reduce" / 2 = Prelude => Any;
    "Elixir.Enum" "reduce_while" / 3 = Prelude => Any;
    "Elixir.Enum" "each" / 2 = Prelude => Any;
    "Elixir.Enum" "count" / 1 = Prelude => Any;
    "Elixir.Enum" "empty?" / 1 = Prelude => Any;
    "Elixir.Enum" "count" / 2 = Prelude => Any;
    "Elixir.Enum" "sum" / 1 = Prelude => Any;
    "Elixir.Enum" "frequencies" / 1 = Prelude => Any;
    "Elixir.Enum" "frequencies_by" / 2 = Prelude => Any;
    "Elixir.Enum" "all?" / 1 = Prelude => Any;
    "Elixir.Enum" "all?" / 2 = Prelude => Any;
    "Elixir.Enum" "any?" / 1 = Prelude => Any;
    "Elixir.Enum" "any?" / 2 = Prelude => Any;
    "Elixir.Enum" "find" / 2 = Prelude => Any;
    "Elixir.Enum" "find" / 3 = Prelude => Any;
    "Elixir.Enum" "find_value" / 2 = Prelude => Any;
    "Elixir.Enum" "find_value" / 3 = Prelude => Any;
    "Elixir.Enum" "find_index" / 2 = Prelude => Any;
    "Elixir.Enum" "member?" / 2 = Prelude => Any;
    "Elixir.Enum" "at" / 2 = Prelude => Any;
    "Elixir.Enum" "at" / 3 = Prelude => Any;
    "Elixir.Enum" "fetch" / 2 = Prelude => Any;
    "Elixir.Enum" "fetch!" / 2 = Prelude => Any;
    "Elixir.Enum" "min" / 1 = Prelude => Any;
    "Elixir.Enum" "max" / 1 = Prelude => Any;
    "Elixir.Enum" "min_max" / 1 = Prelude => Any;
    "Elixir.Enum" "min_by" / 2 = Prelude => Any;
    "Elixir.Enum" "max_by" / 2 = Prelude => Any;
    "Elixir.Enum" "join" / 1 = Prelude => Any;
    "Elixir.Enum" "join" / 2 = Prelude => Binary;
    "Elixir.Enum" "map_join" / 2 = Prelude => Any;
    "Elixir.Enum" "map_join" / 3 = Prelude => Binary;

    "Elixir.Enum" "to_list" / 1 = Prelude => List;
    "Elixir.Enum" "reverse" / 1 = Prelude => Any;
    "Elixir.Enum" "map" / 2 = Prelude => List;
    "Elixir.Enum" "with_index" / 1 = Prelude => List;
    "Elixir.Enum" "with_index" / 2 = Prelude => List;
    "Elixir.Enum" "flat_map" / 2 = Prelude => List;
    "Elixir.Enum" "map_reduce" / 3 = Prelude => Tuple;
    "Elixir.Enum" "scan" / 3 = Prelude => List;
    "Elixir.Enum" "filter" / 2 = Prelude => List;
    "Elixir.Enum" "reject" / 2 = Prelude => List;
    "Elixir.Enum" "take_while" / 2 = Prelude => List;
    "Elixir.Enum" "drop_while" / 2 = Prelude => List;
    "Elixir.Enum" "take" / 2 = Prelude => List;
    "Elixir.Enum" "drop" / 2 = Prelude => Any;
    "Elixir.Enum" "split" / 2 = Prelude => Tuple;
    "Elixir.Enum" "uniq" / 1 = Prelude => List;
    "Elixir.Enum" "uniq_by" / 2 = Prelude => List;
    "Elixir.Enum" "dedup" / 1 = Prelude => List;
    "Elixir.Enum" "dedup_by" / 2 = Prelude => List;
    "Elixir.Enum" "chunk_every" / 2 = Prelude => List;
    "Elixir.Enum" "chunk_every" / 3 = Prelude => List;
    "Elixir.Enum" "chunk_every" / 4 = Prelude => List;
    "Elixir.Enum" "chunk_by" / 2 = Prelude => List;
    "Elixir.Enum" "zip" / 2 = Prelude => List;
    "Elixir.Enum" "zip_with" / 3 = Prelude => List;
    "Elixir.Enum" "zip" / 1 = Prelude => Any;
    "Elixir.Enum" "zip_with" / 2 = Prelude => Any;
    "Elixir.Enum" "unzip" / 1 = Prelude => Tuple;
    "Elixir.Enum" "sort" / 1 = Prelude => Any;
    "Elixir.Enum" "sort" / 2 = Prelude => Any;
    "Elixir.Enum" "sort_by" / 2 = Prelude => List;
    "Elixir.Enum" "sort_by" / 3 = Prelude => List;

    "Elixir.Enum" "group_by" / 2 = Prelude => Any;
    "Elixir.Enum" "group_by" / 3 = Prelude => Any;
    "Elixir.Enum" "into" / 2 = Prelude => Any;
    "Elixir.Enum" "into" / 3 = Prelude => Any;
    "Elixir.Map" "new" / 1 = Prelude => Map;
    "Elixir.Map" "new" / 2 = Prelude => Map;
    "Elixir.MapSet" "new" / 1 = Prelude => Map;
    "Elixir.MapSet" "new" / 2 = Prelude => Map;
    "Elixir.Collectable.MapSet" "into" / 1 = Prelude => Tuple;
    "Elixir.MapSet" "member?" / 2 = Prelude => Boolean;
    "Elixir.MapSet" "put" / 2 = Prelude => Map;
    "Elixir.MapSet" "delete" / 2 = Prelude => Map;
    "Elixir.MapSet" "size" / 1 = Prelude => Size;
    "Elixir.MapSet" "to_list" / 1 = Prelude => List;
    "Elixir.MapSet" "union" / 2 = Prelude => Map;
    "Elixir.MapSet" "intersection" / 2 = Prelude => Map;
    "Elixir.MapSet" "difference" / 2 = Prelude => Map;
    "Elixir.MapSet" "subset?" / 2 = Prelude => Boolean;
    "Elixir.MapSet" "disjoint?" / 2 = Prelude => Boolean;
    "Elixir.Access" "get" / 2 = Prelude => Any;
    "Elixir.Access" "get" / 3 = Prelude => Any;
    "Elixir.Access" "get_and_update" / 3 = Prelude => Any;
    "Elixir.Enumerable.Stream" "reduce" / 3 = Prelude => Any;

    "unicode_util" "gc" / 1 = Prelude => Any;
    "Elixir.String" "valid?" / 1 = Prelude => Boolean;
    "Elixir.String" "length" / 1 = Prelude => Size;
    "Elixir.String" "graphemes" / 1 = Prelude => List;
    "Elixir.String" "next_grapheme" / 1 = Prelude => Any;
    "Elixir.String" "first" / 1 = Prelude => Any;
    "Elixir.String" "at" / 2 = Prelude => Any;
    "Elixir.String" "last" / 1 = Prelude => Any;
    "Elixir.String" "split_at" / 2 = Prelude => Tuple;
    "Elixir.String" "slice" / 3 = Prelude => Any;
    "Elixir.String" "slice" / 2 = Prelude => Any;
    "Elixir.String" "reverse" / 1 = Prelude => Binary;
    "Elixir.String" "capitalize" / 1 = Prelude => Any;
    "Elixir.String" "pad_leading" / 2 = Prelude => Any;
    "Elixir.String" "pad_leading" / 3 = Prelude => Any;
    "Elixir.String" "pad_trailing" / 2 = Prelude => Any;
    "Elixir.String" "pad_trailing" / 3 = Prelude => Any;
    "Elixir.String" "trim" / 1 = Prelude => Binary;
    "Elixir.String" "trim_leading" / 1 = Prelude => Binary;
    "Elixir.String" "trim_trailing" / 1 = Prelude => Binary;
    "Elixir.String" "split" / 2 = Prelude => List;
    "Elixir.String" "split" / 3 = Prelude => List;
    "Elixir.String" "replace" / 3 = Prelude => Any;
    "Elixir.List" "to_string" / 1 = Prelude => Any;

    "Elixir.Integer" "parse" / 1 = Prelude => Any;
    "Elixir.Float" "round" / 2 = Prelude => Any;
    "Elixir.Float" "floor" / 2 = Prelude => Any;
    "Elixir.Float" "ceil" / 2 = Prelude => Any;
    "Elixir.System" "convert_time_unit" / 3 = Prelude => Any;
    "erlang" "phash" / 2 = Prelude => Size;
    "io_lib" "format" / 2 = Prelude => Any;
    "io_lib_format" "fwrite_g" / 1 = Prelude => Any;

    "string" "length" / 1 = Prelude => Any;
    "string" "lowercase" / 1 = Prelude => Any;
    "string" "uppercase" / 1 = Prelude => Any;
    "string" "titlecase" / 1 = Prelude => Any;
    "string" "trim" / 1 = Prelude => Any;
    "string" "slice" / 3 = Prelude => Any;
    "string" "to_integer" / 1 = Prelude => Any;
    "string" "find" / 2 = Prelude => Any;
    "string" "split" / 2 = Prelude => Any;
    "string" "split" / 3 = Prelude => Any;
    "string" "lexemes" / 2 = Prelude => Any;
    "binary" "part" / 2 = Prelude => Any;
    "binary" "replace" / 4 = Prelude => Any;
}

/// Functions that would call into the VM more than once, so that one trip for the whole is quicker.
/// Those of `rand` keep their state, with its funs, in the process dictionary.
pub const LEFT_TO_VM: &[(&str, &[&str])] = &[
    ("rand", &["bytes", "jump", "normal", "seed", "shuffle", "uniform", "uniform_real"]),
    ("Elixir.Enum", &["shuffle", "take_random"]),
    ("Elixir.Kernel", &["inspect"]),
    ("Elixir.String", &["match?"]),
];
