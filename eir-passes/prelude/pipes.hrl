%% The parts from which the linker makes one loop of a chain of calls. Each is given the arguments of
%% the call that it is named after, with a pipe in place of the list. Anything unusual just raises, and
%% the chain is then run as it was written.

%% A state, and a fun that takes one step from it.
-type pipe() :: {term(), fun((term()) -> {item | skip | done, term(), term()})}.

-define(DONE(State), {done, 0, State}).

%%% Sources

-spec 'pipe:list'(term()) -> pipe().
'pipe:list'(List) ->
    {List, fun([Item | Rest]) -> {item, Item, Rest}; ([]) -> ?DONE([]) end}.

-spec 'pipe:enumerable'(term()) -> pipe().
'pipe:enumerable'(Enum) -> cursor_pipe(Enum, folded).

-spec 'pipe:Elixir.Enum:to_list'(term()) -> pipe().
'pipe:Elixir.Enum:to_list'(Enum) -> cursor_pipe(Enum, listed).

-spec cursor_pipe(term(), folded | listed) -> pipe().
cursor_pipe(Enum, Order) ->
    ?CURSOR(Enum, Order),
    true = Step =/= none,
    {At, fun(Here) when ?HAS_ITEM(Here, End) -> ?TAKE(Here, Step, Item, Rest), {item, Item, Rest};
            (Here) when Here =:= []; End =/= [] -> ?DONE(Here)
         end}.

-spec 'pipe:lists:seq'(term(), term()) -> pipe().
'pipe:lists:seq'(First, Last) when is_integer(First), is_integer(Last), First - 1 =< Last ->
    {First, fun(N) when N =< Last -> {item, N, N + 1}; (N) -> ?DONE(N) end}.

-spec 'pipe:Elixir.Enum:zip'(term(), term()) -> pipe().
'pipe:Elixir.Enum:zip'(Left, Right) ->
    {Lefts, NextLeft} = cursor_pipe(Left, listed),
    {Rights, NextRight} = cursor_pipe(Right, listed),
    {{Lefts, Rights}, fun({As, Bs}) ->
        case {NextLeft(As), NextRight(Bs)} of
            {{item, A, MoreAs}, {item, B, MoreBs}} -> {item, {A, B}, {MoreAs, MoreBs}};
            _ -> ?DONE({As, Bs})
        end
    end}.

%%% Stages

-spec 'pipe:Elixir.Enum:map'(pipe(), fun((_) -> _)) -> pipe().
'pipe:Elixir.Enum:map'({Start, Next}, Fun) ->
    {Start, fun(State) ->
        case Next(State) of
            {item, Item, After} -> {item, Fun(Item), After};
            {Other, _, After} -> {Other, 0, After}
        end
    end}.

-spec 'pipe:lists:map'(fun((_) -> _), pipe()) -> pipe().
'pipe:lists:map'(Fun, Pipe) -> 'pipe:Elixir.Enum:map'(Pipe, Fun).

-spec 'pipe:Elixir.Enum:reject'(pipe(), fun((_) -> _)) -> pipe().
'pipe:Elixir.Enum:reject'(Pipe, Fun) ->
    'pipe:Elixir.Enum:filter'(Pipe, fun(Item) -> is_falsy(Fun(Item)) end).

-spec 'pipe:lists:filter'(fun((_) -> _), pipe()) -> pipe().
'pipe:lists:filter'(Fun, Pipe) ->
    'pipe:Elixir.Enum:filter'(Pipe, fun(Item) -> case Fun(Item) of true -> true; false -> false end end).

-spec 'pipe:Elixir.Enum:filter'(pipe(), fun((_) -> _)) -> pipe().
'pipe:Elixir.Enum:filter'({Start, Next}, Fun) ->
    {Start, fun(State) ->
        case Next(State) of
            {item, Item, After} ->
                case Fun(Item) of
                    No when ?IS_FALSY(No) -> {skip, 0, After};
                    _ -> {item, Item, After}
                end;
            {Other, _, After} ->
                {Other, 0, After}
        end
    end}.

-spec 'pipe:Elixir.Enum:with_index'(pipe()) -> pipe().
'pipe:Elixir.Enum:with_index'({Start, Next}) ->
    {{0, Start}, fun({Index, State}) ->
        case Next(State) of
            {item, Item, After} -> {item, {Item, Index}, {?SUCCESSOR(Index), After}};
            {Other, _, After} -> {Other, 0, {Index, After}}
        end
    end}.

%%% Ends

-spec 'pipe:items'(pipe()) -> list().
'pipe:items'({Start, Next}) -> piped_items(Start, Next).

-spec piped_items(term(), fun((_) -> tuple())) -> list().
piped_items(State, Next) ->
    case Next(State) of
        {item, Item, After} -> [Item | piped_items(After, Next)];
        {skip, _, After} -> piped_items(After, Next);
        {_, _, _} -> []
    end.

-spec 'pipe:Elixir.Enum:reduce'(pipe(), term(), fun((_, _) -> _)) -> term().
'pipe:Elixir.Enum:reduce'({Start, Next}, Acc, Fun) -> piped_fold(Start, Next, Acc, Fun).

-spec piped_fold(term(), fun((_) -> tuple()), term(), fun((_, _) -> _)) -> term().
piped_fold(State, Next, Acc, Fun) ->
    case Next(State) of
        {item, Item, After} -> piped_fold(After, Next, Fun(Item, Acc), Fun);
        {skip, _, After} -> piped_fold(After, Next, Acc, Fun);
        {_, _, _} -> Acc
    end.

-spec 'pipe:Elixir.Enum:reduce'(pipe(), fun((_, _) -> _)) -> term().
'pipe:Elixir.Enum:reduce'(Pipe, Fun) ->
    Step = fun(Item, {true, Acc}) -> {true, Fun(Item, Acc)}; (Item, {_, _}) -> {true, Item} end,
    {true, Result} = 'pipe:Elixir.Enum:reduce'(Pipe, {false, 0}, Step),
    Result.

-spec 'pipe:lists:foldl'(fun((_, _) -> _), term(), pipe()) -> term().
'pipe:lists:foldl'(Fun, Acc, Pipe) -> 'pipe:Elixir.Enum:reduce'(Pipe, Acc, Fun).

-spec 'pipe:Elixir.Enum:sum'(pipe()) -> number().
'pipe:Elixir.Enum:sum'(Pipe) -> 'pipe:Elixir.Enum:reduce'(Pipe, 0, fun(Item, Sum) -> Item + Sum end).

-spec 'pipe:lists:sum'(pipe()) -> number().
'pipe:lists:sum'(Pipe) -> 'pipe:Elixir.Enum:sum'(Pipe).

-spec 'pipe:Elixir.Enum:count'(pipe()) -> non_neg_integer().
'pipe:Elixir.Enum:count'(Pipe) -> 'pipe:Elixir.Enum:reduce'(Pipe, 0, fun(_, Count) -> ?SUCCESSOR(Count) end).

-spec 'pipe:erlang:length'(pipe()) -> non_neg_integer().
'pipe:erlang:length'(Pipe) -> 'pipe:Elixir.Enum:count'(Pipe).

-spec 'pipe:Elixir.Enum:count'(pipe(), fun((_) -> _)) -> non_neg_integer().
'pipe:Elixir.Enum:count'(Pipe, Fun) -> 'pipe:Elixir.Enum:count'('pipe:Elixir.Enum:filter'(Pipe, Fun)).

-spec 'pipe:Elixir.Enum:min'(pipe()) -> term().
'pipe:Elixir.Enum:min'(Pipe) -> 'pipe:Elixir.Enum:reduce'(Pipe, fun(Item, Least) -> min(Least, Item) end).

-spec 'pipe:Elixir.Enum:max'(pipe()) -> term().
'pipe:Elixir.Enum:max'(Pipe) -> 'pipe:Elixir.Enum:reduce'(Pipe, fun(Item, Most) -> max(Most, Item) end).

-spec 'pipe:Elixir.Enum:frequencies'(pipe()) -> map().
'pipe:Elixir.Enum:frequencies'(Pipe) -> 'pipe:Elixir.Enum:reduce'(Pipe, #{}, fun tally/2).
