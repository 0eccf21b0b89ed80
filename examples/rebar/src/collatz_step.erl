%% This module has no tag: it is compiled into the library of the module that calls it.
-module(collatz_step).

-export([next/1]).

-spec next(pos_integer()) -> pos_integer().
next(N) when N rem 2 =:= 0 -> N div 2;
next(N) -> 3 * N + 1.
