%% Stand-ins for BIFs and library functions. A call to m:f/a whose row in the BIF table says `Prelude'
%% goes to 'm:f'/a here, and is optimised with its caller. Code here yields like any other.
%%
%% The module `eir' exists only for the linker:
%%
%%   eir:vm(M, F, Args)        has the VM make the real call
%%   eir:fail(M, F, Args)      the same, for a call that is sure to raise
%%   eir:original(M, F, Args)  calls the library's own Erlang definition
%%   eir:library(M, F, Args)   `original' if the program has streams or enumerables of its own, and
%%                             else a seldom run `vm'; the result has the type in the function's row
%%   eir:failed(Result)        tells whether one of the table's `eir' helpers failed
%%   eir:has_proved_keys(Term) true only of a map whose keys the optimiser knows early on
%%   eir:rarely()              marks the code after it as seldom run
%%
%% M, F and the length of Args must be literal.
%%
%% A function whose name starts with `shared_' is never inlined or specialised.
-module(eir_prelude).
-compile([export_all, nowarn_export_all]).

-include("lists.hrl").
-include("sort.hrl").
-include("maps.hrl").
-include("binaries.hrl").
-include("enumerable.hrl").
-include("enum.hrl").
-include("enum_lists.hrl").
-include("collections.hrl").
-include("strings.hrl").
-include("numbers.hrl").
-include("stdlib.hrl").
-include("format.hrl").
-include("hash.hrl").
-include("pipes.hrl").
