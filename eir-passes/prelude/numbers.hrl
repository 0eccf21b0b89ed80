%% Elixir's Integer and Float.

-spec 'Elixir.Integer:parse'(term()) -> term().
'Elixir.Integer:parse'(Text) when is_binary(Text) -> leading_integer(Text);
'Elixir.Integer:parse'(Other) -> eir:fail('Elixir.Integer', parse, [Other]).

-spec leading_integer(binary()) -> {integer(), binary()} | error.
leading_integer(Text) ->
    {Start, Sign} = case Text of
        <<$-, _/binary>> -> {1, -1};
        <<$+, _/binary>> -> {1, 1};
        _ -> {0, 1}
    end,
    case Text of
        <<_:Start/binary, Digit, _/binary>> when Digit >= $0, Digit =< $9 ->
            parse_digits(Text, Start, 0, Sign);
        _ ->
            error
    end.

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

-spec 'Elixir.Float:round'(term(), term()) -> term().
'Elixir.Float:round'(Float, Places) ->
    ?OR_VM(rounded(Float, Places, 0.5), 'Elixir.Float', round, [Float, Places]).

-spec 'Elixir.Float:floor'(term(), term()) -> term().
'Elixir.Float:floor'(Float, 0) when is_float(Float) ->
    math:floor(Float);
'Elixir.Float:floor'(Float, Places) ->
    ?OR_VM(rounded(Float, Places, 0.0), 'Elixir.Float', floor, [Float, Places]).

-spec 'Elixir.Float:ceil'(term(), term()) -> term().
'Elixir.Float:ceil'(Float, 0) when is_float(Float) ->
    math:ceil(Float);
'Elixir.Float:ceil'(Float, Places) ->
    ?OR_VM(rounded(Float, Places, 1.0), 'Elixir.Float', ceil, [Float, Places]).

%% Adds `Bias' in the last place, and rounds down. The library rounds the exact decimal expansion, in
%% bignums. Away from a boundary, the error in a product below 10^12 cannot change the answer, and a
%% quotient of two exact floats is correctly rounded.
-spec rounded(term(), term(), float()) -> float() | failed.
rounded(Float, Places, Bias) when
    is_float(Float), abs(Float) < 1.0e12, is_integer(Places), Places >= 0, Places =< 15
->
    Scale = element(Places + 1, {1.0, 1.0e1, 1.0e2, 1.0e3, 1.0e4, 1.0e5, 1.0e6, 1.0e7, 1.0e8, 1.0e9,
                                 1.0e10, 1.0e11, 1.0e12, 1.0e13, 1.0e14, 1.0e15}),
    Scaled = Float * Scale + Bias,
    Whole = math:floor(Scaled),
    if
        %% Versions differ on the sign of a zero.
        abs(Scaled) < 1.0e12, abs(Scaled - Whole - 0.5) < 0.499, Whole /= 0 orelse Float > 0 ->
            Whole / Scale;
        true ->
            failed
    end;
rounded(_, _, _) ->
    failed.

%% Older versions of Elixir print floats through this.
-spec 'io_lib_format:fwrite_g'(term()) -> term().
'io_lib_format:fwrite_g'(Float) when is_float(Float) -> float_to_list(Float, [short]);
'io_lib_format:fwrite_g'(Other) -> eir:fail(io_lib_format, fwrite_g, [Other]).

%% Date and time arithmetic goes through this.
-spec 'Elixir.System:convert_time_unit'(term(), term(), term()) -> term().
'Elixir.System:convert_time_unit'(Time, From, To) ->
    case {per_second(From), per_second(To)} of
        {Old, New} when is_integer(Time), Old > 0, New > 0 ->
            if Time < 0 -> (Time * New - Old + 1) div Old; true -> Time * New div Old end;
        _ ->
            eir:vm('Elixir.System', convert_time_unit, [Time, From, To])
    end.

-spec per_second(term()) -> non_neg_integer().
per_second(second) -> 1;
per_second(millisecond) -> 1000;
per_second(microsecond) -> 1000000;
per_second(nanosecond) -> 1000000000;
per_second(Parts) when is_integer(Parts), Parts > 0 -> Parts;
per_second(_) -> 0.
