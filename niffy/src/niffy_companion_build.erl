%% The functions of a companion that are NIFs or are generated for one build. These bodies never run:
%% they let the fixed parts of a companion be compiled and checked as ordinary modules.
-module(niffy_companion_build).
-export([companion/0, constants/0, facts/0, nifs/0, sites/0, vm_calls/0, templates/1, vm/2]).
-export([enter_packed/3, enter_dirty/4, resume/2, resume_crowded/1, resume_dirty/2, resume_raising/4,
         bind/2, counters/0]).
-export_type([local/0, reply/0, frames/0, dirty_terms/0]).

%% How the user's module offers its BEAM bodies, the list of tagged functions and its funs.
-type local() :: fun((non_neg_integer() | tagged | templates, list()) -> term()).
%% A result, or a request.
-type reply() :: term().
%% A suspended call's stack.
-type frames() :: tuple() | [].
%% What a slice starts from: an entry and its arguments, or those of resume/2 or resume_raising/4.
-type start() :: tuple().
%% The process's max_heap_size, and whether all the dirty CPU schedulers are taken.
-type dirty_terms() :: {non_neg_integer(), boolean()}.

-spec companion() -> module().
companion() -> erlang:nif_error(generated).

-spec constants() -> tuple().
constants() -> erlang:nif_error(generated).

%% The small parts of the manifest.
-spec facts() -> map().
facts() -> erlang:nif_error(generated).

%% Passing these to the library keeps the compiler from dropping the NIFs that a build never calls.
-spec nifs() -> [function()].
nifs() -> erlang:nif_error(generated).

-spec sites() -> tuple().
sites() -> erlang:nif_error(generated).

-spec vm_calls() -> tuple().
vm_calls() -> erlang:nif_error(generated).

%% A fun for each lambda.
-spec templates(local() | []) -> tuple().
templates(_Local) -> erlang:nif_error(generated).

%% Makes the VM call that a request asks for, as a tail call.
-spec vm(non_neg_integer(), tuple()) -> term().
vm(_Call, _Request) -> erlang:nif_error(generated).

-spec enter_packed(non_neg_integer(), local() | [], tuple()) -> reply().
enter_packed(_Entry, _Owner, _Args) -> erlang:nif_error(generated).

-spec enter_dirty(non_neg_integer(), local() | [], tuple(), dirty_terms()) -> reply().
enter_dirty(_Entry, _Owner, _Args, _Terms) -> erlang:nif_error(generated).

-spec resume(frames(), term()) -> reply().
resume(_Frames, _Result) -> erlang:nif_error(generated).

-spec resume_crowded(start()) -> reply().
resume_crowded(_Start) -> erlang:nif_error(generated).

-spec resume_dirty(start(), dirty_terms()) -> reply().
resume_dirty(_Start, _Terms) -> erlang:nif_error(generated).

-spec resume_raising(frames(), error | exit | throw, term(), tuple()) -> reply().
resume_raising(_Frames, _Class, _Reason, _Origin) -> erlang:nif_error(generated).

-spec bind(local() | [], tuple()) -> boolean().
bind(_Owner, _Templates) -> erlang:nif_error(generated).

%% Collections, yields, dirty slices, then trips by site. Without a library it is no list.
-spec counters() -> [non_neg_integer()] | tuple().
counters() -> erlang:nif_error(generated).
