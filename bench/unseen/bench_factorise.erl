%% class: numeric
%% Factorises integers of up to 36 bits with Miller-Rabin and Pollard's rho; returns the factors.
-module(bench_factorise).
-export([input/1, run/1]).

input(small) -> numbers(3);
input(large) -> numbers(3000);
input(huge) -> numbers(30000).

run(Numbers) ->
    [{N, lists:sort(factors(N, [2, 3, 5, 7, 11, 13]))} || N <- Numbers].

factors(1, _) -> [];
factors(N, [P | _] = Primes) when N rem P =:= 0 -> [P | factors(N div P, Primes)];
factors(N, [_ | Primes]) -> factors(N, Primes);
factors(N, []) ->
    case is_prime(N) of
        true ->
            [N];
        false ->
            D = rho(N, 1, 2, 2),
            factors(D, []) ++ factors(N div D, [])
    end.

rho(N, C, Slow0, Fast0) ->
    Step = fun(X) -> (X * X + C) rem N end,
    Slow = Step(Slow0),
    Fast = Step(Step(Fast0)),
    case gcd(abs(Slow - Fast), N) of
        1 -> rho(N, C, Slow, Fast);
        N -> rho(N, C + 1, 2, 2);
        D -> D
    end.

gcd(A, 0) -> A;
gcd(A, B) -> gcd(B, A rem B).

is_prime(N) ->
    {Odd, Twos} = split_twos(N - 1, 0),
    lists:all(fun(Base) ->
                  X = pow_mod(Base, Odd, N),
                  X =:= 1 orelse reaches_minus_one(X, Twos, N)
              end, [2, 3, 5, 7, 11]).

split_twos(N, Twos) when N band 1 =:= 0 -> split_twos(N bsr 1, Twos + 1);
split_twos(N, Twos) -> {N, Twos}.

reaches_minus_one(_, 0, _) -> false;
reaches_minus_one(X, _, N) when X =:= N - 1 -> true;
reaches_minus_one(X, Left, N) -> reaches_minus_one(X * X rem N, Left - 1, N).

pow_mod(_, 0, _) -> 1;
pow_mod(Base, Exp, Mod) when Exp rem 2 =:= 0 -> pow_mod(Base * Base rem Mod, Exp div 2, Mod);
pow_mod(Base, Exp, Mod) -> Base * pow_mod(Base, Exp - 1, Mod) rem Mod.

numbers(Count) ->
    [2 + I * 42470972311 rem (1 bsl 36) || I <- lists:seq(1, Count)].
