%% Loads the hand-written NIFs. Each stands in for run/1 of the program that it is named after.
-module(bench_rustler).
-export([bench_crc32/1, bench_dijkstra/1, bench_merge_sort/1, csv_parse/1,
         fib/1, levenshtein/1, mandelbrot/1, word_freq/1]).
-on_load(load/0).

-spec load() -> ok | {error, term()}.
load() -> erlang:load_nif(filename:rootname(code:which(?MODULE)), 0).

-spec bench_crc32(term()) -> term().
bench_crc32(_) -> erlang:nif_error(not_loaded).

-spec bench_dijkstra(term()) -> term().
bench_dijkstra(_) -> erlang:nif_error(not_loaded).

-spec bench_merge_sort(term()) -> term().
bench_merge_sort(_) -> erlang:nif_error(not_loaded).

-spec csv_parse(term()) -> term().
csv_parse(_) -> erlang:nif_error(not_loaded).

-spec fib(term()) -> term().
fib(_) -> erlang:nif_error(not_loaded).

-spec levenshtein(term()) -> term().
levenshtein(_) -> erlang:nif_error(not_loaded).

-spec mandelbrot(term()) -> term().
mandelbrot(_) -> erlang:nif_error(not_loaded).

-spec word_freq(term()) -> term().
word_freq(_) -> erlang:nif_error(not_loaded).
