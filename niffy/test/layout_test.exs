defmodule LayoutTest do
  use ExUnit.Case, async: true
  import Sandbox

  test "an umbrella, with niffy from git as a dependency of a dependency" do
    repository = repository(%{})
    git = ~s({:niffy, git: #{inspect(repository)}, subdir: "niffy"})

    library =
      commit(
        new(%{"mix.exs" => mix_exs(:maths, git), "lib/maths.ex" => tagged("Maths", "x * x")})
      )

    shared = ~s(build_path: "../../_build", deps_path: "../../deps", lockfile: "../../mix.lock")
    needs = ~s({:base, in_umbrella: true}, {:maths, git: #{inspect(library)}})

    umbrella =
      new(%{
        "mix.exs" => ~s(defmodule U do use Mix.Project; def project, do: [apps_path: "apps"] end),
        "apps/base/mix.exs" => mix_exs(:base, "", shared),
        "apps/base/lib/step.ex" => plain("Step", "x + 1"),
        "apps/top/mix.exs" => mix_exs(:top, needs, shared),
        "apps/top/lib/top.ex" => tagged("Top", "Maths.run(Step.run(x))")
      })

    run!(umbrella, ~w(mix deps.get))

    check!(
      umbrella,
      "assert Top.run(2) == 9 and native?.(Top) and native?.(Maths) and Top.__niffy__().trips == 0"
    )

    edit(umbrella, %{"apps/base/lib/step.ex" => plain("Step", "x + 20")})

    assert check!(umbrella, "assert Top.run(2) == 484 and native?.(Top)") =~
             "native code for Top\n"

    assert count(run!(umbrella, ~w(mix niffy.explain)), "Top.run/1: native") == 1
  end

  test "twenty modules build, several at a time" do
    modules = for n <- 1..20, into: %{}, do: {"lib/m#{n}.ex", tagged("M#{n}", "x + #{n}")}

    spy =
      "#!/bin/sh\necho + >>\"$0.log\"; \"$REAL\" \"$@\"; status=$?; echo - >>\"$0.log\"; exit $status\n"

    project = new(Map.merge(modules, %{"mix.exs" => mix_exs(:many), "spy" => spy}))
    File.chmod!(Path.join(project, "spy"), 0o755)
    env = [REAL: eirc(), NIFFY_EIRC: Path.join(project, "spy"), ERL_FLAGS: "+S 2:2"]

    code =
      "for n <- 1..20, m = Module.concat([~s(M\#{n})]), do: assert(m.run(1) == n + 1 and native?.(m))"

    assert check!(project, code, env) =~ "Compiling native code for 20 modules"
    assert File.read!(Path.join(project, "spy.log")) =~ "+\n+\n"
  end

  test "the demo prints one answer and both times" do
    demo = Path.join(niffy(), "../examples/demo")
    output = run!(demo, ["mix", "run", "-e", "Demo.main()"], MIX_BUILD_ROOT: new(%{}))
    assert output =~ ~r/15271 of 90000 .*both versions agree\n  BEAM .*\n  native .*0 trips/s
  end
end
