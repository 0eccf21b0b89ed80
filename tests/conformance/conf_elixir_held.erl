%% Library functions that a program only holds as funs are linked after most of the optimisation.
-module(conf_elixir_held).
-export([cases/0]).
-export([chosen/2]).

-include("elixir.hrl").

-spec cases() -> [{atom(), [term()]}].
cases() -> [{chosen, [Index, Enum]} || Index <- [1, 2, 3], Enum <- enumerables()].

-spec chosen(_, _) -> term().
chosen(Index, E) -> (element(Index, {fun ?ENUM:sum/1, fun ?ENUM:max/1, fun ?ENUM:frequencies/1}))(E).
