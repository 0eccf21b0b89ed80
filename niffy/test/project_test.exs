defmodule ProjectTest do
  use ExUnit.Case, async: true
  import Sandbox

  @demo """
  defmodule Demo do
    @moduledoc "The demo."
    use Niffy

    @doc "Cheers."
    @spec woohoo(number()) :: :woo | number()
    @niffy true
    def woohoo(a) do
      case a do
        1 -> :woo
        2 -> 1
        _ -> a + 2
      end
    end

    @niffy schedule: :dirty_cpu
    def divide(a, b \\\\ 2) when is_number(a), do: div(a, b)

    def adder(n), do: make_adder(n)
    @niffy true
    defp make_adder(n), do: &(&1 + n)
  end
  """

  @outside """
  defmodule Outside do
    use Niffy
    @on_load :note
    def note, do: :persistent_term.put(:outside_loaded, true)
    @niffy true
    def run(x), do: {Opaque.run(x)}
    @spec wrong(integer()) :: atom()
    @niffy true
    def wrong(x), do: x + 1
  end
  """

  @tests """
  defmodule DemoTest do
    use ExUnit.Case
    defmodule Local do
      use Niffy
      @niffy true
      def run(x), do: x * 3
    end

    test "answers" do
      assert Enum.map(1..3, &Demo.woohoo/1) == [:woo, 1, 5]
      assert {Demo.divide(8), Demo.adder(1).(1), Local.run(2)} == {4, 2, 6}
      assert Local.__niffy__().native == [run: 1]
      IO.puts("native: \#{length(Demo.__niffy__().native)}")
    end
  end
  """

  setup_all do
    options = "build_per_environment: false, test_coverage: [summary: [threshold: 0]]"

    project =
      new(%{
        "mix.exs" => mix_exs(:p, dependency(), options),
        "lib/demo.ex" => @demo,
        "lib/a.ex" => tagged("A", "B.run(x)"),
        "lib/b.ex" => plain("B", "C.run(x)"),
        "lib/c.ex" => plain("C", "if(x > 0, do: A.run(x - 1) + 1, else: 0)"),
        "lib/early.ex" => "defmodule Early do @v Demo.woohoo(5); def value, do: @v end",
        "lib/opaque.ex" =>
          "defmodule Opaque do @compile {:debug_info, false}; def run(x), do: x end",
        "lib/outside.ex" => @outside,
        "test/test_helper.exs" => "ExUnit.start()",
        "test/demo_test.exs" => @tests
      })

    # Elixir 1.14 cannot compile incrementally beside a module that has no debug_info.
    first = run!(project, ~w(mix test --warnings-as-errors))
    explained = run!(project, ~w(mix niffy.explain))
    write(project, %{"lib/opaque.ex" => plain("Opaque", "x")})
    run!(project, ~w(mix compile --force --warnings-as-errors))
    %{project: project, first: first, explained: explained, ebin: "_build/shared/lib/p/ebin"}
  end

  test "the first mix test passes natively, with no warning", %{first: first} do
    assert first =~ "native: 4"
    refute first =~ "warning"
  end

  test "tagged functions behave as written", %{project: project} do
    check!(project, """
    assert Enum.all?([Demo, A, Outside], native?)
    assert Demo.__niffy__().native == [divide: 1, divide: 2, make_adder: 1, woohoo: 1]
    inputs = [1, 2, 3, 2 ** 59, 2 ** 63, 1.5]
    answers = [:woo, 1, 5, 2 ** 59 + 2, 2 ** 63 + 2, 3.5]
    for got <- Task.async_stream(1..40, fn _ -> Enum.map(inputs, &Demo.woohoo/1) end, max_concurrency: 40),
        do: assert(got == {:ok, answers})
    assert_raise ArithmeticError, fn -> apply(Demo, :woohoo, ["x"]) end
    assert_raise ArithmeticError, fn -> Demo.divide(1, 0) end
    assert_raise FunctionClauseError, ~r"Demo.divide/2", fn -> apply(Demo, :divide, [:a, 1]) end
    assert Demo.adder(1) == Demo.adder(1) and Demo.adder(1).(2) == 3
    assert {A.run(3), Early.value(), Outside.run(1)} == {3, 7, {1}}
    assert :persistent_term.get(:outside_loaded)
    """)
  end

  test "NIFFY=off runs BEAM code quietly, under the user's names", %{project: project} do
    code = """
    assert Demo.woohoo(3) == 5 and Demo.__niffy__().native == []
    assert_raise FunctionClauseError, ~r"Demo.divide/2", fn -> apply(Demo, :divide, [:a, 1]) end
    """

    refute check!(project, code, NIFFY: "off") =~ "niffy"
  end

  test "what was compiled with NIFFY=off turns native without it", %{project: project} do
    write(project, %{"lib/late.ex" => tagged("Late", "x")})

    code = """
    assert Late.__niffy__().beam == [{:run, 1, :off}]
    assert_raise ArgumentError, ~r/NIFFY=off/, fn -> Niffy.compare(&Late.run/1, [1]) end
    """

    check!(project, code, NIFFY: "off")

    check!(project, "assert native?.(Late)")
    File.rm!(Path.join(project, "lib/late.ex"))
    run!(project, ~w(mix compile))
    assert files(project, "_build/**/*Late*") == []
  end

  test "cover counts the lines of tagged functions", %{project: project} do
    output = run!(project, ~w(mix test --cover))
    assert output =~ ~r/100.00% \| Demo\b/
    refute output =~ ~r/warning|niffy/
  end

  test "docs, specs and the list of functions are as before", %{project: project} do
    check!(project, """
    assert {:docs_v1, _, _, _, %{"en" => "The demo."}, _, docs} = Code.fetch_docs(Demo)
    assert {_, _, _, %{"en" => "Cheers."}, _} = List.keyfind(docs, {:function, :woohoo, 1}, 0)
    assert {:ok, [{{:woohoo, 1}, _}]} = Code.Typespec.fetch_specs(Demo)
    assert Demo.__info__(:functions) == [__niffy__: 0, adder: 1, divide: 1, divide: 2, woohoo: 1]
    assert {:docs_v1, _, _, _, :hidden, _, _} = Code.fetch_docs(:"Elixir.Demo@niffy")
    """)
  end

  @tag :dialyzer
  test "Dialyzer finds the user's mistake in a tagged function, and nothing else", context do
    check!(context.project, """
    [dialyzer] = Path.wildcard("\#{:code.root_dir()}/lib/dialyzer-*/ebin")
    Code.append_path(dialyzer)
    options = [files_rec: [~c"#{context.ebin}"], output_plt: ~c"p.plt"]
    warnings = :dialyzer.run([analysis_type: :plt_build, get_warnings: true] ++ options)
    found = Enum.reject(warnings, &match?({:warn_unknown, _, _}, &1))
    assert [{_, _, {:invalid_contract, [Outside, :wrong, 1 | _]}}] = found
    """)
  end

  test "only what linked an edited callee is built again", %{project: project} do
    run!(project, ~w(mix compile))
    assert run!(project, ~w(mix compile)) == ""
    edit(project, %{"lib/c.ex" => plain("C", "if(x > 0, do: 1 + A.run(x - 1), else: x)")})
    output = check!(project, "assert native?.(A) and A.run(-5) == -5")
    assert output =~ "Compiling 1 file (.ex)\nCompiling native code for A\n"
  end

  test "a failed native build fails each compile, until its cause goes", %{
    project: project,
    ebin: ebin
  } do
    Enum.each(files(project, "#{ebin}/Elixir.A@niffy-*.so"), &File.rm!/1)

    for _ <- 1..2 do
      assert {output, 1} = run(project, ~w(mix compile), NIFFY_LINKER: "no-such-cc")
      assert output =~ "the native build of A failed\nerror: cannot run the linker `no-such-cc`"
    end

    check!(project, "assert native?.(A)")
  end

  test "recompile gives new native code, after an edit to the module or a callee", %{
    project: project
  } do
    write(project, %{
      "lib/live.ex" => tagged("Live", "Part.run(x)"),
      "lib/part.ex" => plain("Part", "x")
    })

    output =
      check!(project, """
      assert Live.run(1) == 1
      for {file, text, answer} <- [{"part", #{inspect(plain("Part", "x + 10"))}, 11},
                                   {"live", #{inspect(tagged("Live", "Part.run(x) * 2"))}, 22}] do
        Process.sleep(1100)
        File.write!("lib/\#{file}.ex", text)
        IEx.Helpers.recompile()
        assert Live.run(1) == answer and native?.(Live)
      end
      """)

    refute output =~ "niffy:"
  end

  test "a mock that replaces a callee is seen", %{project: project} do
    output =
      check!(project, """
      assert A.run(2) == 2
      Code.put_compiler_option(:ignore_module_conflict, true)
      Code.compile_string(#{inspect(plain("C", "{:mock, x}"))})
      assert {A.run(2), A.run(3)} == {{:mock, 2}, {:mock, 3}}
      :code.purge(C)
      :code.load_file(C)
      assert A.run(2) == 2 and native?.(A)
      """)

    assert count(output, "runs as BEAM code") == 1
  end

  test "explain gives the line, the cause and a remedy", %{explained: explained} do
    assert explained =~ "Demo.woohoo/1: native\n"
    assert explained =~ ~r"lib/outside.ex:6: Opaque.run/1\n.*no debug_info.*\n.*hint: compile"
  end

  test "dump prints any stage", %{project: project} do
    check!(project, """
    dump = &ExUnit.CaptureIO.capture_io(fn -> Mix.Task.rerun("niffy.dump", &1) end)
    Application.ensure_all_started(:ex_unit)

    for stage <- ~w(core eir opt cps low llvm asm dot) do
      text = dump.(["Demo.woohoo/1", "--stage", stage])
      assert text =~ "woohoo" and not (text =~ "divide")
    end

    for {args, message} <- [{~w(Demo --stage fast), ~r/Usage/}, {~w(Demo.woohoo), ~r/arity too/},
                            {~w(Demo.woohoo/3), ~r"no function woohoo/3"}, {~w(Nope), ~r/no module Nope/}],
        do: assert_raise(Mix.Error, message, fn -> dump.(args) end)
    """)
  end

  test "mix clean leaves nothing", %{project: project} do
    run!(project, ~w(mix clean))
    assert files(project, "**/*@niffy*") == []
    run!(project, ~w(mix compile))
  end
end
