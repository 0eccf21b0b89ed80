// The CPU time of the whole VM in nanoseconds. Erlang's own clock for it counts milliseconds.
#include <erl_nif.h>
#include <time.h>

static ERL_NIF_TERM now(ErlNifEnv *env, int argc, const ERL_NIF_TERM argv[]) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return enif_make_int64(env, time.tv_sec * 1000000000LL + time.tv_nsec);
}

static ErlNifFunc functions[] = {{"now", 0, now, 0}};

ERL_NIF_INIT(Elixir.Sweep.Clock, functions, NULL, NULL, NULL, NULL)
