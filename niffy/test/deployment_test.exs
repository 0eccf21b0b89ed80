defmodule DeploymentTest do
  use ExUnit.Case, async: true
  import Sandbox

  @app """
  defmodule App do
    use Niffy
    @on_load :warm
    def warm, do: if(total(1) == 1, do: :ok)
    @niffy true
    def total(n), do: Enum.reduce(1..n, 0, &(Square.run(&1) + &2))
    def main(_), do: IO.puts("\#{total(10)} \#{inspect(apply(__MODULE__, :__niffy__, []).native)}")
  end
  """

  setup_all do
    project =
      new(%{
        "mix.exs" => mix_exs(:app, dependency(), "escript: [main_module: App]"),
        "lib/app.ex" => @app,
        "lib/square.ex" => plain("Square", "x * x")
      })

    run!(project, ~w(mix release), MIX_ENV: "prod")
    %{project: project}
  end

  test "a moved, read-only release runs natively in embedded mode", %{project: project} do
    release = Path.join(new(%{}), "moved")
    File.cp_r!(Path.join(project, "_build/prod/rel/app"), release)
    run!(release, ~w(chmod -R a-w .))
    on_exit(fn -> run!(release, ~w(chmod -R u+w .)) end)
    main = "'Elixir.App':main([]), io:format(\"~p~n\", [code:get_mode()]), halt()."
    [erl] = files(release, "erts-*/bin/erl")
    boot = ~w(-noshell -mode embedded -boot releases/1.0.0/start -boot_var RELEASE_LIB lib -eval)

    # The erl script needs these, and no compiler is to be found.
    tools = new(%{})

    for name <- ~w(dirname readlink sed),
        do: File.ln_s!(System.find_executable(name), Path.join(tools, name))

    # Permissions do not stop root, so the files are compared too.
    listing = fn -> run!(release, ~w(ls -lRA --full-time)) end
    before = listing.()
    output = run!(release, [erl | boot] ++ [main], NIFFY_EIRC: nil, PATH: tools)
    assert output == "385 [total: 1]\nembedded\n"
    assert listing.() == before
    assert files(release, "lib/**/eirc") == []
  end

  test "an escript gives the right answer", %{project: project} do
    run!(project, ~w(mix escript.build), MIX_ENV: "prod")
    assert run!(project, ~w(escript app)) =~ "385 "
  end
end
