%% Appending in place, where an older value, a slice, the VM or another process shares the buffer.
-module(conf_append).
-export([cases/0]).
-export([several/2, in_record/1, queue/2, with_vm/2, two_processes/1, from_slice/3, doubling/1,
         in_handler/1, characters/1, history/2]).

-spec cases() -> [{atom(), [term()]}].
cases() ->
    Counts = [0, 1, 63, 64, 65, 300, 40000],
    [{several, [N, Width]} || N <- [1, 70, 3000], Width <- [5, 8, 72]]
        ++ [{F, [N]} || F <- [in_record, two_processes, in_handler, characters], N <- Counts]
        ++ [{queue, [N, Width]} || N <- Counts, Width <- [3, 8]]
        ++ [{with_vm, [N, Run]} || N <- [3, 400], Run <- [1, 50]]
        ++ [{from_slice, [N, Front, Back]} || N <- [9, 64, 200], Front <- [0, 3, 8], Back <- [0, 5, 8]]
        ++ [{doubling, [N]} || N <- [3, 10, 23]]
        ++ [{history, [Seed, Unit]} || Seed <- lists:seq(1, 12), Unit <- [1, 8]].

-spec grow(non_neg_integer(), bitstring()) -> bitstring().
grow(0, Acc) -> Acc;
grow(N, Acc) -> grow(N - 1, <<Acc/bits, N>>).

%% More accumulators than can be open at once.
-spec several(pos_integer(), pos_integer()) -> [bitstring()].
several(N, Width) ->
    Step = fun(I, Accs) -> [<<Acc/bits, (I + bit_size(Acc)):Width>> || Acc <- Accs] end,
    lists:foldl(Step, [<<I>> || I <- lists:seq(1, 40)], lists:seq(1, N)).

-spec in_record(non_neg_integer()) -> map().
in_record(N) ->
    Step = fun(I, #{a := A, b := B} = State) ->
        State#{a := <<A/binary, I:16>>, b := <<B/binary, (integer_to_binary(I))/binary, ",">>}
    end,
    lists:foldl(Step, #{a => <<>>, b => <<"b">>}, lists:seq(1, N)).

-spec queue(non_neg_integer(), pos_integer()) -> bitstring().
queue(N, Width) -> queue(N, Width, grow(100, <<>>)).

-spec queue(non_neg_integer(), pos_integer(), bitstring()) -> bitstring().
queue(0, _, Queue) ->
    Queue;
queue(N, Width, Queue) ->
    <<First:Width, Rest/bits>> = Queue,
    queue(N - 1, Width, <<Rest/bits, (First + N):Width>>).

%% An interpreted fun appends on the VM's side, and slices see its binary move.
-spec with_vm(pos_integer(), pos_integer()) -> term().
with_vm(N, Run) ->
    {ok, Tokens, _} = erl_scan:string("fun(B) -> <<B/binary, 1, 2, 3>> end."),
    {ok, [Expr]} = erl_parse:parse_exprs(Tokens),
    {value, Append, _} = erl_eval:expr(Expr, []),
    Step = fun(I, {Acc, Slices}) ->
        Longer = Append(grow(Run, Acc)),
        I rem 50 =:= 0 andalso garbage_collect(),
        {Longer, [binary_part(Longer, byte_size(Longer), -min(70, byte_size(Longer))) | Slices]}
    end,
    lists:foldl(Step, {<<>>, []}, lists:seq(1, N)).

-spec two_processes(non_neg_integer()) -> term().
two_processes(N) ->
    Shared = grow(N, <<>>),
    {Pid, Monitor} = spawn_monitor(fun() -> exit(grow(90, <<Shared/binary, "theirs">>)) end),
    Ours = grow(80, <<Shared/binary, "ours">>),
    receive
        {'DOWN', Monitor, process, Pid, Theirs} -> {Shared, grow(3, Theirs), grow(3, Ours), Theirs}
    end.

-spec from_slice(pos_integer(), 0..8, 0..8) -> term().
from_slice(N, Front, Back) ->
    Whole = grow(N, <<>>),
    Size = N * 8 - Front - Back,
    <<_:Front, Middle:Size/bits, _/bits>> = Whole,
    {grow(70, Middle), grow(2, Whole), grow(1, Middle), Middle, Whole}.

-spec doubling(pos_integer()) -> term().
doubling(N) ->
    Long = lists:foldl(fun(I, Acc) -> <<Acc/binary, I, Acc/binary>> end, <<>>, lists:seq(1, N)),
    erlang:md5(grow(20000, Long)).

-spec in_handler(non_neg_integer()) -> term().
in_handler(N) ->
    Acc = grow(N, <<>>),
    try
        throw(<<Acc/binary, "tried">>)
    catch
        Thrown -> {<<Acc/binary, "caught">>, <<Thrown/binary, "!">>, Acc}
    end.

-spec characters(non_neg_integer()) -> binary().
characters(N) ->
    << <<(I * 27)/utf8, I/utf16-little, I:32/float>> || I <- lists:seq(1, N), I * 27 < 16#D800 >>.

%% Random appends to, and slices of, any earlier value.
-spec history(pos_integer(), 1 | 8) -> [bitstring()].
history(Seed, Unit) -> history(400, Seed * 7919, Unit, [<<>>]).

-spec history(non_neg_integer(), pos_integer(), 1 | 8, [bitstring()]) -> [bitstring()].
history(0, _, _, Values) ->
    Values;
history(Steps, Seed, Unit, [Latest | _] = Values) ->
    Next = Seed * 48271 rem 2147483647,
    Any = lists:nth(1 + (Next bsr 4) rem min(length(Values), 9), Values),
    Bits = (Next bsr 8) rem 90 * Unit,
    Value =
        case {Next rem 8, Any} of
            {0, _} -> <<Any/bits, Next:Bits/little>>;
            {1, <<Front:Bits/bits, _/bits>>} -> Front;
            {2, <<_:Bits, Back/bits>>} -> Back;
            {3, _} when bit_size(Any) < 9000 -> <<Latest/bits, Any/bits>>;
            _ -> <<Latest/bits, Next:Bits>>
        end,
    history(Steps - 1, Next, Unit, [Value | Values]).
