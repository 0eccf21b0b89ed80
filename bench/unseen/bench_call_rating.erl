%% class: idiomatic
%% Rates phone calls by prefix, time of day and free minutes; returns a bill for each subscriber.
-module(bench_call_rating).
-export([input/1, run/1]).

-record(call, {caller, number, start, seconds}).
-record(bill, {free_seconds, cents = 0, lines = [], by_zone = orddict:new()}).

input(small) -> {options(), calls(50)};
input(large) -> {options(), calls(40000)};
input(huge) -> {options(), calls(400000)}.

run({Options, Calls}) ->
    New = #bill{free_seconds = 60 * proplists:get_value(free_minutes, Options, 0)},
    Answered = [Call || #call{seconds = Seconds} = Call <- Calls, Seconds > 0],
    Bills = lists:foldl(fun(#call{caller = Caller} = Call, Acc) ->
                            Acc#{Caller => rate(Call, maps:get(Caller, Acc, New), Options)}
                        end, #{}, lists:keysort(#call.start, Answered)),
    maps:map(fun(_, Bill) -> summary(Bill, Options) end, Bills).

rate(#call{number = Number, start = Start, seconds = Seconds}, Bill, Options) ->
    {Zone, PerMinute} = tariff(Number, proplists:get_value(tariffs, Options)),
    Step = proplists:get_value(step_seconds, Options, 1),
    Rounded = (Seconds + Step - 1) div Step * Step,
    Free = case Zone of
               national -> min(Rounded, Bill#bill.free_seconds);
               _ -> 0
           end,
    {Date, _} = When = calendar:gregorian_seconds_to_datetime(Start),
    Cents = round((Rounded - Free) / 60 * PerMinute * factor(When)),
    Bill#bill{free_seconds = Bill#bill.free_seconds - Free,
              cents = Bill#bill.cents + Cents,
              lines = [{Cents, Date, Number} | Bill#bill.lines],
              by_zone = orddict:update_counter(Zone, Cents, Bill#bill.by_zone)}.

tariff(Number, Tariffs) ->
    case lists:search(fun({Prefix, _, _}) -> lists:prefix(Prefix, Number) end, Tariffs) of
        {value, {_, Zone, PerMinute}} -> {Zone, PerMinute};
        false -> {world, 150}
    end.

factor({Date, {Hour, _, _}}) ->
    case calendar:day_of_the_week(Date) of
        Day when Day >= 6 -> 0.5;
        _ when Hour < 8; Hour >= 19 -> 0.75;
        _ -> 1
    end.

summary(#bill{cents = Cents, lines = Lines, by_zone = ByZone}, Options) ->
    Tax = Cents * proplists:get_value(tax_percent, Options) div 100,
    #{total => Cents + Tax, tax => Tax, calls => length(Lines), zones => maps:from_list(ByZone),
      dearest => lists:sublist(lists:reverse(lists:sort(Lines)), 3)}.

options() ->
    [{free_minutes, 30}, {step_seconds, 15}, {tax_percent, 25},
     {tariffs, [{"46900", premium, 400}, {"4620", freephone, 0}, {"46", national, 12},
                {"45", nordic, 25}, {"47", nordic, 25}, {"358", nordic, 30},
                {"49", europe, 45}, {"33", europe, 45}, {"1", america, 60}]}].

calls(Count) ->
    Month = calendar:datetime_to_gregorian_seconds({{2024, 3, 1}, {0, 0, 0}}),
    Prefixes = {"4670", "468", "4673", "4631", "46900", "4620", "45", "358", "49", "1", "81"},
    [#call{caller = 46700000000 + erlang:phash2({caller, I}, 1 + Count div 20),
           number = element(1 + erlang:phash2(I, 11), Prefixes) ++ integer_to_list(1000000 + I),
           start = Month + erlang:phash2({start, I}, 31 * 86400),
           seconds = max(0, erlang:phash2({seconds, I}, 900) - 90)}
     || I <- lists:seq(1, Count)].
