defmodule ScriptTest do
  use ExUnit.Case, async: true
  import ExUnit.CaptureIO
  import Sandbox

  @spec ebin() :: String.t()
  defp ebin, do: Application.app_dir(:niffy, "ebin")

  test "Mix.install, where earlier modules link if they use Niffy" do
    script = """
    Mix.install([#{dependency()}])
    defmodule Linked do use Niffy; def run(x), do: x + 1 end
    #{plain("Unlinked", "x * 2")}
    #{tagged("Near", "[Linked.run(x)]")}
    #{tagged("Far", "[Unlinked.run(x)]")}
    #{checks("assert {Near.run(1), Far.run(2)} == {[2], [4]} and native?.(Near) and native?.(Far)")}
    assert {Near.__niffy__().trips, Far.__niffy__().trips} == {0, 1}
    System.put_env("NIFFY_LINKER", "no-such-cc")
    broken = fn -> Code.compile_string(#{inspect(tagged("Broken", "x"))}) end
    assert_raise CompileError, ~r/native build failed.*cannot run the linker/s, broken
    """

    directory = new(%{"script.exs" => script})
    run!(directory, ~w(elixir script.exs), MIX_INSTALL_DIR: Path.join(directory, "installs"))
  end

  test "IEx, with a module defined twice and a file compiled by c/1" do
    show = &~s[IO.puts("got \#{#{&1}.run(1)} \#{inspect(#{&1}.__niffy__().native)}")\n]

    session = [
      tagged("T", "x + 1"),
      show.("T"),
      tagged("T", "x + 2"),
      show.("T"),
      ~s[c("f.ex")\n],
      show.("F")
    ]

    directory =
      new(%{"session" => Enum.join(session) <> "System.halt()\n", "f.ex" => tagged("F", "x + 3")})

    output =
      run!(directory, [
        "sh",
        "-c",
        ~s[(cat session; while printf '\\n'; do sleep 1; done) | iex -pa "$0"],
        ebin()
      ])

    for answer <- 2..4, do: assert(output =~ "got #{answer} [run: 1]")
  end

  test "elixirc writes all that a module needs" do
    directory = new(%{"a.ex" => tagged("A", "x + 1")})
    run!(directory, ["elixirc", "-pa", ebin(), "-o", "out", "a.ex"])

    run!(directory, ["elixir", "-pa", "out", "-e", checks("assert A.run(1) == 2 and native?.(A)")])
  end

  test "a bad tag is an error at its line" do
    for {lines, message} <- [
          {"@niffy fast: true\n\ndef f, do: 1",
           "takes true or schedule: :dirty_cpu, not [fast: true]"},
          {"@niffy schedule: :dirty_io\n\ndef f, do: 1", "not [schedule: :dirty_io]"},
          {"@niffy true\n\ndefmacro f, do: 1", "before a def or defp, not a defmacro"},
          {"@niffy true\n\n", "none follows"},
          {"use Niffy, fast: true", "takes no options"}
        ] do
      source = "defmodule Bad do\nuse Niffy\n#{lines}\nend"
      error = assert_raise CompileError, fn -> Code.compile_string(source, "bad.ex") end
      assert {Path.basename(error.file), error.line} == {"bad.ex", 3}
      assert error.description =~ message
    end
  end

  test "compare checks that the versions agree, and counts trips" do
    [{module, _}] =
      Code.compile_string("""
      defmodule Compared do
        use Niffy
        @niffy true
        def hash(x), do: [:erlang.md5(x)]
        @niffy true
        def fresh, do: make_ref()
        def untagged, do: 1
      end
      """)

    report =
      capture_io(fn -> assert %{trips: 1} = Niffy.compare(&module.hash/1, ["a"], time: 5) end)

    assert report =~ "Compared.hash/1: both versions agree" and report =~ "1 trip into the VM"
    assert report =~ "1 trip at nofile:4\n"
    failing = capture_io(fn -> Niffy.compare(&module.hash/1, [:a], time: 5) end)
    assert failing =~ "both versions raise ArgumentError"
    assert_raise RuntimeError, ~r/natively, and/, fn -> Niffy.compare(&module.fresh/0, []) end
    assert_raise ArgumentError, ~r/not tagged/, fn -> Niffy.compare(&module.untagged/0, []) end
  end

  test "compare says plainly whether the tag pays" do
    result = &%{speedup: &1, trips: 0, native_ns: 1.0, beam_ns: &1}
    report = &Niffy.Compare.report("f/1", result.(&1), {:value, 1}, [])
    assert report.(0.8) =~ "0.8x. The tag does not pay"
    assert report.(3.0) =~ "3.0x. The tag pays"
  end
end
