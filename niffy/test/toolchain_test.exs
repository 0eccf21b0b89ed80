defmodule ToolchainTest do
  # How niffy gets its eirc. A script stands in for cargo here; install_test.exs has the real one.
  use ExUnit.Case, async: true
  import Sandbox

  @cargo """
  echo "cargo $* with $LLVM_SYS_221_PREFIX|$LLVM_SYS_191_PREFIX"
  test -f "$3/Cargo.toml" && mkdir -p "$7/bin" && ln -sf "$REAL" "$7/bin/eirc"
  """

  @spec environment(%{String.t() => String.t()}, keyword()) :: keyword()
  defp environment(scripts, more \\ []) do
    path = no_llvm() |> Map.put("cargo", @cargo) |> Map.merge(scripts) |> path_with()
    [NIFFY_EIRC: nil, NIFFY_BACKEND: nil, NIFFY_CACHE: new(%{}), PATH: path, REAL: eirc()] ++ more
  end

  @spec find(keyword()) :: String.t()
  defp find(env) do
    code = ~s[io:format("~p: ~ts~n", tuple_to_list(niffy_toolchain:eirc()))]
    erl!(new(%{}), [Application.app_dir(:niffy, "ebin")], code, env)
  end

  @spec llvm(String.t(), Path.t()) :: %{String.t() => String.t()}
  defp llvm(version, header \\ "include/llvm-c/Core.h"),
    do: %{"llvm-config-#{version}" => "echo #{version}.1.0; echo '#{new(%{header => ""})}'"}

  test "the newest supported LLVM is used, or else Cranelift, and niffy says which" do
    both = Map.merge(llvm("22"), llvm("19"))
    tools_only = llvm("22", "bin/llc")
    too_old = %{"llvm-config" => llvm("14")["llvm-config-14"]}

    for {scripts, more, command, said} <- [
          {both, [], ~r"--features llvm22 with /.*\|\n", "is LLVM 22, which makes the fastest"},
          {Map.merge(both, tools_only), [], ~r"--features llvm19 with \|/", "is LLVM 19"},
          {too_old, [], "--no-default-features with", "is Cranelift, as neither LLVM"},
          {both, [NIFFY_BACKEND: "cranelift"], "--no-default-features with", "runs slower"}
        ] do
      output = find(environment(scripts, more))
      assert output =~ command and output =~ said and output =~ "ok: /"
    end
  end

  test "eirc is built once, and again only to get LLVM" do
    env = environment(%{})
    assert find(env) =~ "Building eirc"
    assert find(env) =~ ~r"\Aok: .*-cranelift/bin/eirc"
    env = environment(llvm("19"), NIFFY_CACHE: env[:NIFFY_CACHE])
    assert find(env ++ [NIFFY_BACKEND: "llvm"]) =~ "Building eirc"
    assert find(env) =~ ~r"\Aok: .*-llvm/bin/eirc"
  end

  test "when there can be no eirc, the error says what to do" do
    for {scripts, more, message} <- [
          {%{}, [NIFFY_BACKEND: "llvm"], "neither LLVM 22 nor LLVM 19 was found"},
          {%{}, [NIFFY_EIRC: "no-such-eirc"], "no-such-eirc, which is not a program"},
          {Map.put(llvm("22"), "cargo", "exit 1"), [], "NIFFY_BACKEND=cranelift needs no LLVM"}
        ] do
      assert find(environment(scripts, more)) =~ ~r"error: .*#{message}"
    end
  end

  @tag :rebar3
  test "rebar3's git_subdir, which checks out niffy alone, still gives eirc's sources" do
    source = inspect(repository(%{"eirc/Cargo.toml" => ""}))

    project =
      new(%{
        "rebar.config" =>
          ~s({plugins, [{niffy, {git_subdir, #{source}, {branch, "main"}, "niffy"}}]}.),
        "src/m.app.src" => ~s({application, m, [{vsn, "1"}]}.),
        "src/m.erl" => "-module(m). -export([f/1]). -niffy([f/1]). f(X) -> X + 1."
      })

    assert run!(project, ~w(rebar3 compile), environment(%{})) =~ "Building eirc"
    code = "2 = m:f(1), \#{native := [{f, 1}]} = m:'__niffy__'()"
    erl!(project, ["_build/default/lib/m/ebin"], code)
  end

  test "a long build says what it is waiting for" do
    directory = new(%{"m.erl" => "-module(m). -export([f/0]). -niffy([f/0]). f() -> 1."})
    ebin = Application.app_dir(:niffy, "ebin")
    run!(directory, ["erlc", "-pa", ebin, "+{core_transform,niffy_transform}", "m.erl"])
    options = %{patience: 1, waiting: &send(self(), {:waiting, &1})}
    beam = to_charlist(Path.join(directory, "m.beam"))
    assert [m: {:ok, _}] = :niffy_build.refresh([beam], &send(self(), {:started, &1}), options)
    assert_received {:started, [:m]}
    assert_received {:waiting, [:m]}
  end

  test "the package has what Hex asks for, and one version everywhere" do
    project = Mix.Project.config()
    assert project[:description] =~ "native code" and project[:deps] == []

    assert [licenses: ["Apache-2.0"], links: %{}] =
             Keyword.take(project[:package], [:licenses, :links])

    for part <- project[:package][:files] -- ["native"], do: assert(files(niffy(), part) != [])
    {:ok, [{:application, :niffy, app}]} = :file.consult(Path.join(niffy(), "src/niffy.app.src"))
    assert to_string(app[:vsn]) == project[:version]
    assert run!(niffy(), [eirc(), "--version"]) == "eirc #{project[:version]}\n"
  end
end
