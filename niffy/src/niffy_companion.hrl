%% The first element of a request from native code. runtime/src/request.rs lists the requests.
-define(REQUEST, '$niffy request').

%% The NIF `enter' takes up to this many arguments of a call. More go in a tuple.
-define(MAX_PLAIN_ARGUMENTS, 6).
