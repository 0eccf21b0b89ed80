%% The part of a companion that makes the terms that the library's self-test reads.
-module(niffy_companion_probes).
-export([probes/0]).
-compile(debug_info).

-spec probes() -> #{atom() => term()}.
probes() ->
    External = fun(Tag, Before, After) ->
                       binary_to_term(<<131, Tag, Before/binary, 119, 3, "a@b", After/binary>>)
               end,
    %% The compiler must not know the captured terms, or it would not capture them.
    [One, Two] = [probe_closure(Term) || Term <- binary_to_term(term_to_binary([1, 2]))],
    #{nil => [],
      literal => {literal},
      empty_tuple => {},
      reference => make_ref(),
      port => list_to_port("#Port<0.0>"),
      external_pid => External(88, <<>>, <<1:32, 0:32, 1:32>>),
      external_port => External(89, <<>>, <<1:32, 1:32>>),
      external_reference => External(90, <<1:16>>, <<1:32, 1:32>>),
      funs => {fun(_, _, _) -> ok end, fun erlang:max/2, One, Two},
      half => <<(binary_to_float(binary_to_term(term_to_binary(<<"1.0004882812500002">>)))):16/float>>,
      appended => probe_appending(<<>>)}.

-spec probe_closure(term()) -> fun((term()) -> term()).
probe_closure(Term) -> fun(_) -> Term end.

-spec probe_appending(binary()) -> binary().
probe_appending(Bytes) when byte_size(Bytes) =:= 200 -> Bytes;
probe_appending(Bytes) -> probe_appending(<<Bytes/binary, (byte_size(Bytes) + 1)>>).
