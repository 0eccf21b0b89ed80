//! BIFs on binaries, iodata and text.

use crate::helpers::bits::*;

bifs! {
    "erlang" "bs_init_writable" / 1 = Prelude => Binary;
    "erlang" "iolist_size" / 1 = Prelude => Size;
    "erlang" "iolist_to_binary" / 1 = Prelude => Binary;
    "erlang" "list_to_binary" / 1 = Prelude => Binary;
    "erlang" "list_to_bitstring" / 1 = Prelude => Bitstring;
    "erlang" "binary_to_list" / 1 = Prelude => List;
    "erlang" "binary_to_list" / 3 = Prelude => List;
    "erlang" "bitstring_to_list" / 1 = Prelude => List;
    "erlang" "split_binary" / 2 = Prelude => Tuple;
    "binary" "list_to_bin" / 1 = Prelude => Binary;
    "binary" "match" / 2 = Prelude => Any;
    "binary" "match" / 3 = Prelude => Any;
    "binary" "matches" / 2 = Prelude => List;
    "binary" "matches" / 3 = Prelude => List;
    "binary" "split" / 2 = Prelude => List;
    "binary" "split" / 3 = Prelude => List;
    "unicode" "characters_to_binary" / 1 = Prelude => Any;
    "unicode" "characters_to_binary" / 2 = Prelude => Any;
    "unicode" "characters_to_list" / 1 = Prelude => Any;
    "unicode" "characters_to_list" / 2 = Prelude => Any;

    "binary" "copy" / 1 = Partial(&BINARY_COPY) => Binary;
    "binary" "copy" / 2 = Partial(&BINARY_REPEAT) => Binary;
    "binary" "encode_unsigned" / 1 = Partial(&ENCODE_UNSIGNED) => Binary;
    "binary" "encode_unsigned" / 2 = Partial(&ENCODE_UNSIGNED_AS) => Binary;
    "binary" "decode_unsigned" / 1 = Partial(&DECODE_UNSIGNED) => Integer;
    "binary" "decode_unsigned" / 2 = Partial(&DECODE_UNSIGNED_AS) => Integer;
    "binary" "longest_common_prefix" / 1 = Partial(&COMMON_PREFIX) => Size;
    "binary" "longest_common_suffix" / 1 = Partial(&COMMON_SUFFIX) => Size;
    "Elixir.String" "downcase" / 1 = Partial(&DOWNCASE) => Binary;
    "Elixir.String" "downcase" / 2 = Partial(&DOWNCASE_AS) => Binary;
    "Elixir.String" "upcase" / 1 = Partial(&UPCASE) => Binary;
    "Elixir.String" "upcase" / 2 = Partial(&UPCASE_AS) => Binary;
    "erlang" "integer_to_binary" / 1 = Partial(&INTEGER_TO_BINARY) => Binary;
    "erlang" "integer_to_binary" / 2 = Partial(&INTEGER_TO_BINARY_IN) => Binary;
    "erlang" "integer_to_list" / 1 = Partial(&INTEGER_TO_LIST) => List;
    "erlang" "integer_to_list" / 2 = Partial(&INTEGER_TO_LIST_IN) => List;
    "erlang" "binary_to_integer" / 1 = Partial(&BINARY_TO_INTEGER) => Integer;
    "erlang" "binary_to_integer" / 2 = Partial(&BINARY_TO_INTEGER_IN) => Integer;
    "erlang" "list_to_integer" / 1 = Partial(&LIST_TO_INTEGER) => Integer;
    "erlang" "list_to_integer" / 2 = Partial(&LIST_TO_INTEGER_IN) => Integer;
    "erlang" "float_to_binary" / 1 = Partial(&FLOAT_TO_BINARY) => Binary;
    "erlang" "float_to_binary" / 2 = Partial(&FLOAT_TO_BINARY_AS) => Binary;
    "erlang" "float_to_list" / 1 = Partial(&FLOAT_TO_LIST) => List;
    "erlang" "float_to_list" / 2 = Partial(&FLOAT_TO_LIST_AS) => List;
    "erlang" "atom_to_binary" / 1 = Partial(&ATOM_TO_BINARY) => Binary;
    "erlang" "atom_to_binary" / 2 = Partial(&ATOM_TO_BINARY_AS) => Binary;
    "erlang" "binary_to_atom" / 1 = Partial(&BINARY_TO_ATOM) => Atom;
    "erlang" "binary_to_atom" / 2 = Partial(&BINARY_TO_ATOM_AS) => Atom;
    "erlang" "binary_to_float" / 1 = Partial(&BINARY_TO_FLOAT) => Float;
    "erlang" "list_to_float" / 1 = Partial(&LIST_TO_FLOAT) => Float;
    "erlang" "atom_to_list" / 1 = Partial(&ATOM_TO_LIST) => List;
    "erlang" "list_to_atom" / 1 = Partial(&LIST_TO_ATOM) => Atom;
    "erlang" "binary_to_existing_atom" / 1 = Partial(&BINARY_TO_ATOM) => Atom;
    "erlang" "binary_to_existing_atom" / 2 = Partial(&BINARY_TO_ATOM_AS) => Atom;
    "erlang" "list_to_existing_atom" / 1 = Partial(&LIST_TO_ATOM) => Atom;

    "eir" "iodata_join" / 2 = Total(&IODATA_JOIN) => Any;
    "eir" "iodata_measure" / 3 = Total(&IODATA_MEASURE) => Any;
    "eir" "iodata_blank" / 1 = Total(&IODATA_BLANK) => Any;
    "eir" "iodata_fill" / 4 = Total(&IODATA_FILL) => Any;
    "eir" "binary_search" / 4 = Total(&BINARY_SEARCH) => Any;
    "eir" "utf8_to_list" / 3 = Total(&UTF8_TO_LIST) => Any;
    "eir" "is_ascii" / 1 = Total(&IS_ASCII) => Boolean;
    "eir" "stands_alone" / 1 = Total(&STANDS_ALONE) => Boolean;
    "eir" "string_length" / 1 = Total(&STRING_LENGTH) => Any;
}
