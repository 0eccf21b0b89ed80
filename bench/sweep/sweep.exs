# Times everyday library calls from tagged functions beside the JIT. `cargo xtask sweep` runs it as
#
#     elixir sweep.exs EIRC DIRECTORY SIZE,... [PART OF A NAME]...

Code.require_file("inputs.exs", __DIR__)

defmodule Sweep.Clock do
  @moduledoc "CPU time, which other work on the machine hardly changes."

  @spec load(Path.t()) :: :ok
  def load(directory) do
    library = Path.join(directory, "clock")
    headers = Path.join(:code.root_dir(), "usr/include")
    flags = ["-shared", "-fPIC", "-I", headers, "-o", library <> ".so"]
    {_, 0} = System.cmd("cc", [Path.join(__DIR__, "clock.c") | flags])
    :ok = :erlang.load_nif(to_charlist(library), 0)
  end

  @spec now() :: integer
  def now, do: :erlang.nif_error(:not_loaded)
end

defmodule Sweep.Case do
  @moduledoc "One expression of cases.exs, and the two functions that are made of it."

  defstruct [:name, :body, :inputs, :walk?, :function, :plain, :native]
  @type t :: %__MODULE__{}

  @cases_in_a_module 10

  @spec all() :: [t]
  def all do
    {:__block__, _, bodies} = Code.string_to_quoted!(File.read!(Path.join(__DIR__, "cases.exs")))
    has_json? = Code.ensure_loaded?(:json)
    bodies |> Enum.with_index(&new/2) |> Enum.filter(&(has_json? or not (&1.name =~ ":json")))
  end

  @spec new(Macro.t(), non_neg_integer) :: t
  defp new({:walk, _, [body]}, index), do: %{new(body, index) | walk?: true}

  defp new(body, index) do
    inputs = for {name, _, nil} <- Macro.prewalker(body), name in Sweep.Inputs.names(), do: name
    inputs = Enum.uniq(inputs)
    name = "#{title(body)} #{Enum.join(inputs -- [:size], ",")}"
    %__MODULE__{name: name, body: body, inputs: inputs, walk?: false, function: :"case#{index}"}
  end

  @spec title(Macro.t()) :: String.t()
  defp title({:for, _, parts}) do
    case List.last(parts) do
      [{:reduce, _}, {:do, [{:->, _, [_, body]}]}] -> title(body)
      [{:do, body}] when length(parts) == 2 -> title(body)
      [{option, _} | _] -> "for #{option}:"
    end
  end

  defp title({:|>, _, [first, last]}) do
    for({{{:., _, [_, name]}, _, _}, _} <- Macro.unpipe({:|>, [], [first, last]}), do: name)
    |> Enum.join("|")
    |> then(&if(Macro.to_string(first) =~ ":json", do: ":json." <> &1, else: &1))
  end

  defp title({:<<>>, _, _}), do: "interpolation"
  defp title({:elem, _, [call, _]}), do: title(call)

  defp title({callee, _, arguments}) do
    "#{Macro.to_string({callee, [], []}) |> String.trim_trailing("()")}/#{length(arguments)}"
  end

  @spec build([t], Path.t(), Path.t()) :: [t]
  def build(cases, eirc, directory) do
    cases
    |> Enum.chunk_every(@cases_in_a_module)
    |> Enum.with_index()
    |> Task.async_stream(&build_group(&1, eirc, directory),
      max_concurrency: :erlang.system_info(:logical_processors_available),
      timeout: :infinity
    )
    |> Enum.flat_map(fn {:ok, built} -> built end)
  end

  @spec build_group({[t], non_neg_integer}, Path.t(), Path.t()) :: [t]
  defp build_group({cases, number}, eirc, directory) do
    {plain, native} = {Module.concat(Sweep, "Plain#{number}"), :"sweep#{number}"}
    compile(plain, cases)
    beam = Path.join(directory, "#{native}.beam")
    File.write!(beam, compile(native, cases))
    output = Path.join(directory, "native")
    only = Enum.map_join(cases, ",", &"#{&1.function}/#{length(&1.inputs)}")
    flags = ["--only", only, "-pa", Application.app_dir(:elixir, "ebin"), "-o", output]
    {text, status} = System.cmd(eirc, [beam | flags], stderr_to_stdout: true)
    status == 0 or raise "eirc failed on #{beam}:\n#{text}"
    Code.prepend_path(output)
    {:module, _} = :code.load_file(native)
    for one <- cases, do: %{one | plain: plain, native: native}
  end

  @spec compile(module, [t]) :: binary
  defp compile(module, cases) do
    functions =
      for %{function: name, inputs: inputs, body: body} <- cases do
        quote do
          def unquote(name)(unquote_splicing(Enum.map(inputs, &Macro.var(&1, nil)))),
            do: unquote(body)
        end
      end

    {:module, _, beam, _} = Module.create(module, functions, file: "cases.exs")
    beam
  end
end

defmodule Sweep do
  @moduledoc "Measures the cases, and holds them to their goals."

  alias Sweep.{Case, Clock, Inputs}

  @sample_nanoseconds 2_000_000
  @samples 5

  @type timing :: %{size: pos_integer, beam: float, native: float, trips: non_neg_integer}

  @spec main([String.t()]) :: no_return
  def main([eirc, directory, sizes | wanted]) do
    sizes = sizes |> String.split(",") |> Enum.map(&String.to_integer/1)
    File.rm_rf!(Path.join(directory, "native"))
    File.mkdir_p!(directory)
    Clock.load(directory)
    cases = Enum.filter(Case.all(), &(wanted == [] or String.contains?(&1.name, wanted)))
    cases != [] or raise "no case has such a name"
    cases = Case.build(cases, eirc, directory)

    headings =
      for size <- sizes, do: pad("#{size}: JIT ns", 16) <> pad("gain", 8) <> pad("trips", 7)

    IO.puts([String.pad_trailing("", 44) | headings])
    results = Enum.map(cases, &run(&1, sizes))
    gains = for {timings, _} <- results, timing <- timings, do: :math.log(gain(timing))
    misses = Enum.count(results, fn {_, missed?} -> missed? end)
    mean = Float.round(:math.exp(Enum.sum(gains) / length(gains)), 2)
    IO.puts("#{length(cases)} cases, geometric mean #{mean}x; #{misses} marked * miss their goal")
    System.halt(0)
  end

  @spec run(Case.t(), [pos_integer]) :: {[timing], boolean}
  defp run(one, sizes) do
    timings =
      for size <- sizes, do: Task.await(Task.async(fn -> measure(one, size) end), :infinity)

    columns =
      for timing <- timings do
        mark = if misses?(one, timing), do: "*", else: " "
        gain = :erlang.float_to_binary(gain(timing), decimals: 2)
        [pad(round(timing.beam), 16), pad(gain <> mark, 8), pad(timing.trips, 7)]
      end

    IO.puts([String.pad_trailing(one.name, 44) | columns])
    {timings, Enum.any?(timings, &misses?(one, &1))}
  end

  @spec misses?(Case.t(), timing) :: boolean
  defp misses?(_, timing) when timing.size < 1000, do: timing.native > timing.beam + 50
  defp misses?(%{walk?: true}, timing), do: gain(timing) < 0.75

  defp misses?(%{name: name}, timing),
    do: gain(timing) < if(String.starts_with?(name, [":json", ":base64"]), do: 2, else: 0.9)

  @spec gain(timing) :: float
  defp gain(timing), do: timing.beam / timing.native

  @spec pad(term, pos_integer) :: String.t()
  defp pad(term, width), do: String.pad_leading(to_string(term), width)

  @spec measure(Case.t(), pos_integer) :: timing
  defp measure(%{function: name} = one, size) do
    arguments = Enum.map(one.inputs, &Inputs.get(&1, size))
    arity = length(arguments)

    [plain, native] =
      for module <- [one.plain, one.native], do: Function.capture(module, name, arity)

    before = one.native.__niffy__()
    {name, arity} in before.native or raise "#{one.name} is not native: #{inspect(before)}"
    apply(native, arguments) === apply(plain, arguments) or raise "#{one.name} differs at #{size}"
    trips = one.native.__niffy__().trips - before.trips
    :erlang.garbage_collect()
    count = calibrate(plain, arguments, 1)

    samples =
      for _ <- 1..@samples, do: {time(plain, arguments, count), time(native, arguments, count)}

    {beams, natives} = Enum.unzip(samples)
    %{size: size, beam: Enum.min(beams) / count, native: Enum.min(natives) / count, trips: trips}
  end

  # At least three calls, so that a sample pays its share of collecting garbage.
  @spec calibrate(fun, list, pos_integer) :: pos_integer
  defp calibrate(fun, arguments, count) do
    case time(fun, arguments, count) do
      short when short < @sample_nanoseconds / 10 -> calibrate(fun, arguments, count * 8)
      time -> max(3, div(count * @sample_nanoseconds, time))
    end
  end

  @spec time(fun, list, pos_integer) :: pos_integer
  defp time(fun, arguments, count) do
    start = Clock.now()
    repeat(fun, arguments, count)
    max(Clock.now() - start, 1)
  end

  @spec repeat(fun, list, non_neg_integer) :: :ok
  defp repeat(_, _, 0), do: :ok

  defp repeat(fun, arguments, count) do
    case arguments do
      [a] -> fun.(a)
      [a, b] -> fun.(a, b)
    end

    repeat(fun, arguments, count - 1)
  end
end

Sweep.main(System.argv())
