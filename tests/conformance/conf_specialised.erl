%% A copy of a function that was fitted to its first callers must not serve a later one.
-module(conf_specialised).
-export([cases/0]).
-export([over_funs/1, late_callee/1]).

cases() ->
    [{over_funs, [V]} || V <- [a, 1]] ++ [{late_callee, [L]} || L <- [[], [1, 2], [3 | 4]]].

over_funs(V) ->
    Callees = [fun erlang:abs/1, fun(X) -> {X} end, V, a],
    [{F, is_function(C), N} || F <- [first, second], C <- Callees, N <- [-1, [1, 2]]].

late_callee(List) -> {lists:last([1, 2, 3]), twice(fun lists:last/1, List)}.

twice(Fun, List) -> {Fun(List), Fun([List])}.
