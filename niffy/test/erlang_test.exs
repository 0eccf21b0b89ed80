defmodule ErlangTest do
  use ExUnit.Case, async: true
  import Sandbox

  @ping "-module(ping). -export([f/1]). -niffy([f/1]). f(0) -> 0; f(N) -> 1 + pong:g(N - 1)."
  @pong "-module(pong). -export([g/1]). -niffy([{g/1, [{schedule, dirty_cpu}]}]). g(N) -> ping:f(N)."

  @spec erlc(Path.t(), [String.t()], keyword()) :: {String.t(), integer()}
  defp erlc(directory, files, env \\ []),
    do:
      run(
        directory,
        [
          "erlc",
          "-pa",
          Application.app_dir(:niffy, "ebin"),
          "+{core_transform,niffy}" | files
        ],
        env
      )

  @spec native(String.t()) :: String.t()
  defp native(module), do: "\#{native := [_ | _], beam := []} = #{module}:'__niffy__'()"

  test "erlc takes one option, and links a cycle" do
    directory = new(%{"ping.erl" => @ping, "pong.erl" => @pong})
    assert erlc(directory, ~w(ping.erl pong.erl)) == {"", 0}

    code =
      "5 = ping:f(5), #{native("ping")}, #{native("pong")}, \#{trips := 0} = ping:'__niffy__'()"

    assert erl!(directory, ["."], code) == ""
  end

  test "erlc refuses a bad tag at its line" do
    directory = new(%{"m.erl" => "-module(m).\n-niffy([nope/1]).\n"})
    assert {output, 1} = erlc(directory, ["m.erl"])
    assert output =~ "m.erl:2: m has no function nope/1"
  end

  test "erlc fails if the native build does" do
    directory = new(%{"ping.erl" => @ping})
    assert {output, 1} = erlc(directory, ["ping.erl"], NIFFY_LINKER: "no-such-cc")
    assert output =~ "cannot run the linker `no-such-cc`"
    assert files(directory, "*.beam") == []
  end

  test "a module keeps its own on_load and NIFs" do
    nif = """
    #include <erl_nif.h>
    static ERL_NIF_TERM seven(ErlNifEnv *env, int n, const ERL_NIF_TERM *args) { return enif_make_int(env, 7); }
    static ErlNifFunc functions[] = {{"seven", 0, seven, 0}};
    ERL_NIF_INIT(own, functions, NULL, NULL, NULL, NULL)
    """

    own = """
    -module(own). -export([f/1]). -niffy([f/1]). -on_load(load/0).
    load() -> erlang:load_nif("./own", 0).
    seven() -> 0.
    f(X) -> X * seven().
    """

    directory = new(%{"own.c" => nif, "own.erl" => own})

    run!(directory, [
      "cc",
      "-I#{:code.root_dir()}/usr/include" | ~w(-shared -fPIC own.c -o own.so)
    ])

    assert erlc(directory, ["own.erl"]) == {"", 0}
    assert erl!(directory, ["."], "42 = own:f(6), #{native("own")}") == ""
  end

  @tag :rebar3
  test "the rebar3 plugin builds, relinks, releases and cleans the example" do
    project = copy(new(%{}), Path.join(niffy(), "../examples/rebar"), ~w(rebar.config src))
    copy(Path.join(project, "_checkouts/niffy"), niffy(), ~w(rebar.config src))
    ebin = ["_build/default/lib/collatz/ebin"]

    assert run!(project, ~w(rebar3 compile)) =~ "native code for [collatz]"
    erl!(project, ebin, "{179, 871} = collatz:longest(1000), #{native("collatz")}")
    refute run!(project, ~w(rebar3 compile)) =~ "native code"

    edit(project, %{
      "src/collatz_step.erl" => "-module(collatz_step). -export([next/1]). next(N) -> N - 1."
    })

    assert {failure, 1} = run(project, ~w(rebar3 compile), NIFFY_LINKER: "no-such-cc")
    assert failure =~ "cannot run the linker"
    run!(project, ~w(rebar3 release))
    released = ["_build/default/rel/collatz/lib/collatz-0.1.0/ebin"]
    erl!(project, released, "{9, 9} = collatz:longest(9), #{native("collatz")}")

    run!(project, ~w(rebar3 clean))
    assert files(project, "#{hd(ebin)}/*@niffy*") == []
  end
end
