%% Elixir's Integer and Float.

-spec 'Elixir.Integer:parse'(term()) -> term().
'Elixir.Integer:parse'(<<Sign, Digit, _/binary>> = Text) when
    Sign =:= $- orelse Sign =:= $+, Digit >= $0, Digit =< $9
->
    parse_digits(Text, 1, 0, if Sign =:= $- -> -1; true -> 1 end);
'Elixir.Integer:parse'(<<Digit, _/binary>> = Text) when Digit >= $0, Digit =< $9 ->
    parse_digits(Text, 0, 0, 1);
'Elixir.Integer:parse'(Text) when is_binary(Text) ->
    error;
'Elixir.Integer:parse'(Other) ->
    eir:fail('Elixir.Integer', parse, [Other]).

%% `Value' is right only while it has few digits, and the mask keeps it small after that.
-spec parse_digits(binary(), non_neg_integer(), non_neg_integer(), -1 | 1) -> {integer(), binary()}.
parse_digits(Text, Size, Value, Sign) ->
    case Text of
        <<_:Size/binary, Digit, _/binary>> when Digit >= $0, Digit =< $9 ->
            parse_digits(Text, Size + 1, (Value * 10 + Digit - $0) band (1 bsl 54 - 1), Sign);
        <<_:Size/binary, Rest/binary>> when Size =< 16 ->
            {Sign * Value, Rest};
        <<Digits:Size/binary, Rest/binary>> ->
            {binary_to_integer(Digits), Rest}
    end.

%% The library rounds the exact decimal expansion, in bignums. Away from a tie, the error in a product
%% below 2^40 cannot change the answer, and a quotient of two exact floats is correctly rounded.
-spec 'Elixir.Float:round'(term(), term()) -> term().
'Elixir.Float:round'(Float, Places) when is_float(Float), is_integer(Places), Places >= 0, Places =< 15,
                                         abs(Float) < 1.0e12 ->
    Scale = element(Places + 1, {1.0, 1.0e1, 1.0e2, 1.0e3, 1.0e4, 1.0e5, 1.0e6, 1.0e7, 1.0e8, 1.0e9,
                                 1.0e10, 1.0e11, 1.0e12, 1.0e13, 1.0e14, 1.0e15}),
    Scaled = Float * Scale,
    Nearest = math:floor(Scaled + 0.5),
    if
        %% Versions differ on the sign of a zero.
        abs(Scaled) < 1.0e12, abs(Scaled - Nearest) < 0.499, Nearest /= 0 orelse Float > 0 ->
            Nearest / Scale;
        true ->
            eir:vm('Elixir.Float', round, [Float, Places])
    end;
'Elixir.Float:round'(Float, Places) ->
    eir:vm('Elixir.Float', round, [Float, Places]).

%% Older versions of Elixir print floats through this.
-spec 'io_lib_format:fwrite_g'(term()) -> term().
'io_lib_format:fwrite_g'(Float) when is_float(Float) -> float_to_list(Float, [short]);
'io_lib_format:fwrite_g'(Other) -> eir:fail(io_lib_format, fwrite_g, [Other]).
