%% Code that goes deep, runs for ever, or shares. tests/harness/behaviour.erl calls it.
-module(limits).
-export([depth/1, deep_list/1, deep_throw/1, spin/1, allocate/1, walk/1, shared/1, wrap/2]).

depth(0) -> 0;
depth(N) -> (depth(N - 1) bxor N) + 1.

deep_list(0) -> [];
deep_list(N) -> Rest = deep_list(N - 1), [{N, Rest =:= []} | Rest].

deep_throw(N) -> try sink(N) catch {bottom, _} = Thrown -> Thrown end.

sink(0) -> throw({bottom, self()});
sink(N) -> {sink(N - 1)}.

spin(N) -> spin(N).

allocate(List) -> allocate(lists:reverse([length(List) | tl(List)])).

walk(Binary) -> walk(Binary, Binary, 0).

walk(<<Byte, Rest/binary>>, Whole, Sum) -> walk(Rest, Whole, (Sum + Byte) band 16#ffff);
walk(<<>>, Whole, Sum) -> walk(Whole, Whole, Sum).

shared(0) -> leaf;
shared(N) -> Below = shared(N - 1), {Below, Below}.

%% It holds the argument across collections, yields and a trip into the VM.
wrap(Large, Work) ->
    Wrapped = {Large, [Large], #{key => Large}},
    Count = length(deep_list(Work)),
    Work > 0 andalso erlang:yield(),
    {Wrapped, Count}.
