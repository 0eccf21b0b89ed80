defmodule LoadingTest do
  use ExUnit.Case, async: true
  import Sandbox

  setup_all do
    module = fn version ->
      """
      -module(m). -export([f/1, wait/1]).
      f(X) -> {#{version}, part:g(X)}.
      wait(Parent) -> Parent ! waiting, receive go -> Parent ! f(0) end, ok.
      """
    end

    part = &"-module(part). -export([g/1]). g(X) -> X + #{&1}."

    root =
      new(%{
        "1/m.erl" => module.(1),
        "2/m.erl" => module.(2),
        "1/part.erl" => part.(10),
        "2/part.erl" => part.(20)
      })

    for version <- ~w(1 2) do
      run!(root, ~w(erlc +debug_info -o #{version} #{version}/part.erl))
      run!(root, [eirc() | ~w(-pa #{version} #{version}/m.erl -o #{version})])
    end

    %{root: root}
  end

  @native "\#{native := [_, _]} = m:'__niffy__'()"

  test "hot loading gives the new code, and a suspended call finishes in the old", %{root: root} do
    output =
      erl!(root, ["1"], """
      Start = fun() -> P = spawn(m, wait, [self()]), receive waiting -> P end end,
      [Finishing, Purged] = [Start(), Start()], #{@native},
      code:add_patha("2"), {module, _} = code:load_file(part), {module, _} = code:load_file(m),
      {2, 21} = m:f(1), #{@native},
      Finishing ! go, receive Old -> {1, 20} = Old end,
      code:purge(m), code:purge(m@niffy), false = is_process_alive(Purged),
      {2, 21} = m:f(1), #{@native}
      """)

    assert output == ""
  end

  test "a caller that is killed as it loads the new library leaves that to the next", %{
    root: root
  } do
    erl!(root, ["1"], """
    {1, 11} = m:f(1), #{@native},
    code:add_patha("2"), {module, _} = code:load_file(part), {module, _} = code:load_file(m),
    erlang:suspend_process(whereis(code_server)),
    {Caller, Monitor} = spawn_monitor(m, f, [1]),
    Await = fun Again() -> process_info(Caller, status) =:= {status, waiting} orelse Again() end,
    Await(), exit(Caller, kill), receive {'DOWN', Monitor, _, _, killed} -> ok end,
    erlang:resume_process(whereis(code_server)),
    {2, 21} = m:f(1), #{@native}
    """)
  end

  test "hot loading only a callee gives its new behaviour", %{root: root} do
    erl!(root, ["1"], ~s[{1, 11} = m:f(1), #{@native}, code:load_abs("2/part"), {1, 21} = m:f(1)])
  end

  test "a callee that is reloaded while a call waits is seen, and is native until then", %{
    root: root
  } do
    erl!(root, ["1"], """
    Start = fun() -> P = spawn(m, wait, [self()]), receive waiting -> P end end,
    Trips = fun() -> maps:get(trips, m:'__niffy__'()) end,
    Before = Trips(), {1, 11} = m:f(1), Before = Trips(),
    Start() ! go, receive Same -> {1, 10} = Same end,
    Waiting = Start(), code:load_abs("2/part"),
    Waiting ! go, receive Changed -> {1, 20} = Changed end
    """)
  end

  test "when the library cannot be used, BEAM code answers and one warning says why", %{
    root: root
  } do
    library = &hd(files(&1, "*.so"))

    built_for = fn facts ->
      fn directory ->
        unit = :niffy_unit.of_beam(File.read!(Path.join(directory, "m.beam")))
        {:ok, _} = :niffy_build.build(unit, directory, %{dress: &Map.merge(&1, facts)})
      end
    end

    for {spoil, cause} <- [
          {&File.rm!(library.(&1)), ".so is missing"},
          {&File.write!(library.(&1), binary_part(File.read!(library.(&1)), 0, 5000)),
           "is not the file that was built"},
          {&File.cp!(Path.join(root, "2/m@niffy.beam"), Path.join(&1, "m@niffy.beam")),
           "another version"},
          {&File.rm!(Path.join(&1, "m@niffy.beam")), "m@niffy.beam is missing"},
          {built_for.(%{release: 24}), "is for OTP 24"},
          {built_for.(%{cpu_features: ["avx9"]}), "is for a CPU with avx9"},
          {&File.chmod!(library.(&1), 0o666), "other users can write"},
          {&File.chmod!(&1, 0o777), "other users can write"}
        ] do
      directory = new(%{})
      File.cp_r!(Path.join(root, "1"), directory)
      spoil.(directory)

      output =
        erl!(
          directory,
          ["."],
          "[{1, 11} = m:f(1) || _ <- [1, 2, 3]], \#{native := []} = m:'__niffy__'()"
        )

      assert output =~ cause
      assert count(output, "niffy: m runs as BEAM code") == 1
    end
  end
end
