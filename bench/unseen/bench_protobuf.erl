%% class: binary
%% Decodes Protocol Buffers telemetry by a schema; returns nested maps.
-module(bench_protobuf).
-export([input/1, run/1]).

input(small) -> batch(25);
input(large) -> batch(10000);
input(huge) -> batch(100000).

run(Binary) ->
    decode(Binary, batch, #{}).

field(batch, 1) -> {reports, {repeated, {message, report}}};
field(report, 1) -> {id, uint};
field(report, 2) -> {device, string};
field(report, 3) -> {timestamp, fixed64};
field(report, 4) -> {position, {message, position}};
field(report, 5) -> {deltas, {packed, sint}};
field(report, 6) -> {charging, bool};
field(report, 7) -> {tags, {repeated, string}};
field(position, 1) -> {latitude, double};
field(position, 2) -> {longitude, double};
field(_, _) -> unknown.

decode(<<>>, Message, Acc) ->
    finish(Message, Acc);
decode(Binary, Message, Acc) ->
    {Key, Rest0} = varint(Binary),
    {Raw, Rest} = wire(Key band 7, Rest0),
    case field(Message, Key bsr 3) of
        {Name, {repeated, Type}} ->
            decode(Rest, Message, Acc#{Name => [value(Type, Raw) | maps:get(Name, Acc, [])]});
        {Name, Type} ->
            decode(Rest, Message, Acc#{Name => value(Type, Raw)});
        unknown ->
            decode(Rest, Message, Acc)
    end.

finish(batch, Acc) -> maps:update_with(reports, fun lists:reverse/1, [], Acc);
finish(report, Acc) -> maps:update_with(tags, fun lists:reverse/1, [], Acc);
finish(_, Acc) -> Acc.

wire(0, Binary) -> varint(Binary);
wire(1, <<Raw:8/binary, Rest/binary>>) -> {Raw, Rest};
wire(2, Binary) ->
    {Size, Tail} = varint(Binary),
    <<Raw:Size/binary, Rest/binary>> = Tail,
    {Raw, Rest};
wire(5, <<Raw:4/binary, Rest/binary>>) -> {Raw, Rest}.

value(uint, N) -> N;
value(sint, N) -> (N bsr 1) bxor -(N band 1);
value(bool, N) -> N =/= 0;
value(string, Raw) -> Raw;
value(fixed64, <<N:64/little>>) -> N;
value(double, <<F:64/float-little>>) -> F;
value({message, Message}, Raw) -> decode(Raw, Message, #{});
value({packed, _}, <<>>) -> [];
value({packed, Type} = Packed, Raw) ->
    {N, Rest} = varint(Raw),
    [value(Type, N) | value(Packed, Rest)].

varint(Binary) -> varint(Binary, 0, 0).

varint(<<1:1, Bits:7, Rest/binary>>, Shift, Acc) -> varint(Rest, Shift + 7, Acc bor (Bits bsl Shift));
varint(<<0:1, Bits:7, Rest/binary>>, Shift, Acc) -> {Acc bor (Bits bsl Shift), Rest}.

batch(Count) ->
    iolist_to_binary([sized(1, report(I)) || I <- lists:seq(1, Count)]).

report(I) ->
    [8, encode(I * 977),
     sized(2, ["tracker-", integer_to_list(I rem 5000)]),
     <<25, (1700000000000 + I * 250):64/little>>,
     sized(4, <<9, (59.3 + I / 1.0e6):64/float-little, 17, (18.1 - I / 1.0e6):64/float-little>>),
     sized(5, [encode(erlang:phash2({I, J}, 400)) || J <- lists:seq(1, 4 + I rem 12)]),
     48, I rem 2,
     [sized(7, Tag) || Tag <- lists:sublist(["fleet", "north", "refrigerated"], I rem 4)],
     [<<77, I:32>> || I rem 5 =:= 0]].

sized(Field, Data) -> [Field * 8 + 2, encode(iolist_size(Data)), Data].

encode(N) when N < 128 -> [N];
encode(N) -> [128 + N rem 128 | encode(N div 128)].
