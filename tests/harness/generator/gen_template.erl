%% Reads templates.txt.
-module(gen_template).
-export([read/0]).
-export_type([template/0, part/0, hole/0]).

-type hole() :: #{type := gen_type:type(), takes := expression | leaf | literal,
                  variables := [{string(), gen_type:type()}], in_function := boolean()}.
-type part() :: string() | unique | hole().
-type template() :: #{type := gen_type:type(), expression := [part()], functions := [part()]}.

-spec read() -> [{Weight :: pos_integer(), template()}].
read() ->
    {ok, Text} = file:read_file("tests/harness/generator/templates.txt"),
    Entries = re:split(Text, "\\R+(?! )", [{return, list}]),
    [template(Entry) || [First | _] = Entry <- Entries, First =/= $%].

-spec template(string()) -> {pos_integer(), template()}.
template(Entry) ->
    {match, [Weight, Type, Expression, Functions]} =
        re:run(Entry, "^(\\d+) (\\S+) = (\\V*)(.*)", [dotall, {capture, all_but_first, list}]),
    {list_to_integer(Weight),
     #{type => gen_type:parse(Type), expression => parts(string:split(Expression, "`", all), false),
       functions => parts(string:split(re:replace(Functions, "\\R +", "\n", [global, {return, list}]), "`", all), true)}}.

-spec parts([string()], boolean()) -> [part()].
parts([Text], _) -> lists:join(unique, string:split(Text, "@", all));
parts([Text, Hole | Rest], InFunction) ->
    parts([Text], InFunction) ++ [hole(Hole, InFunction) | parts(Rest, InFunction)].

-spec hole(string(), boolean()) -> hole().
hole(Text, InFunction) ->
    [First | Variables] = string:lexemes(Text, " "),
    {Takes, Type} = case First of
                        "=" ++ Name -> {leaf, Name};
                        "#" ++ Name -> {literal, Name};
                        Name -> {expression, Name}
                    end,
    #{type => gen_type:parse(Type), takes => Takes, in_function => InFunction,
      variables => [{Variable, gen_type:parse(Of)} || It <- Variables, [Variable, Of] <- [string:split(It, ":")]]}.
