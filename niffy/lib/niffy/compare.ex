defmodule Niffy.Compare do
  @moduledoc false

  @rounds 5
  @places_shown 5

  @type outcome :: {:value | :error | :exit | :throw, term()}

  @type place :: {module(), atom(), arity(), charlist() | :none, non_neg_integer()} | :none

  @spec run(function(), [term()], keyword()) :: map()
  def run(fun, args, options) do
    {module, name, arity} = :erlang.fun_info_mfa(fun)
    label = Exception.format_mfa(module, name, arity)
    beam = beam_version(module, {name, arity}, label)
    versions = [fn -> apply(fun, args) end, fn -> beam.(args) end]

    before = trips_by_place(module)
    native_outcome = outcome(hd(versions))

    places =
      for {place, total} <- trips_by_place(module),
          count = total - Map.get(before, place, 0),
          count > 0,
          do: {count, place}

    trips = places |> Enum.map(&elem(&1, 0)) |> Enum.sum()
    beam_outcome = outcome(List.last(versions))

    if native_outcome !== beam_outcome do
      raise "#{label} gave #{inspect(native_outcome)} natively, and #{inspect(beam_outcome)} as " <>
              "BEAM code. Unless it has side effects, this is a bug in niffy"
    end

    [native_ns, beam_ns] = race(versions, options[:time] * 1_000_000 / @rounds)
    result = %{speedup: beam_ns / native_ns, native_ns: native_ns, beam_ns: beam_ns, trips: trips}
    if options[:print], do: IO.puts(report(label, result, native_outcome, places))
    result
  end

  @spec trips_by_place(module()) :: %{place() => pos_integer()}
  defp trips_by_place(module) do
    for {count, place} <- module.__niffy__().trip_sites, reduce: %{} do
      totals -> Map.update(totals, place, count, &(&1 + count))
    end
  end

  @spec beam_version(module(), {atom(), arity()}, String.t()) :: ([term()] -> term())
  defp beam_version(module, {name, arity} = function, label) do
    status =
      if Code.ensure_loaded?(module) and function_exported?(module, :__niffy__, 0),
        do: module.__niffy__(),
        else: %{native: [], beam: []}

    for {^name, ^arity, reason} <- status.beam do
      raise ArgumentError, "#{label} is not native: #{explain(reason)}"
    end

    if function not in status.native do
      raise ArgumentError,
            "#{label} is not tagged with @niffy. Pass a tagged function as &Module.name/arity"
    end

    local = module.__niffy__(:local)
    index = Enum.find_index(local.(:tagged, []), &(&1 == function))
    &local.(index, &1)
  end

  @spec explain(atom() | String.t()) :: String.t()
  defp explain(:off), do: "it was compiled with NIFFY=off"
  defp explain(:cover), do: "BEAM code runs under cover"
  defp explain(:no_companion), do: "its library has not been built; run mix compile"
  defp explain(reason), do: to_string(reason)

  @spec outcome((-> term())) :: outcome()
  defp outcome(version) do
    {:value, version.()}
  catch
    class, reason -> {class, reason}
  end

  # The versions take turns, and the best round of each counts.
  @spec race([(-> term())], float()) :: [float()]
  defp race(versions, round_ns) do
    batches = for version <- versions, do: {version, batch_size(version, 1, round_ns)}
    rounds = for _ <- 1..@rounds, do: for({run, calls} <- batches, do: time(run, calls) / calls)
    Enum.zip_with(rounds, &Enum.min/1)
  end

  @spec batch_size((-> term()), pos_integer(), float()) :: pos_integer()
  defp batch_size(version, calls, round_ns) do
    ns = time(version, calls)

    if ns > round_ns / 10,
      do: ceil(calls * round_ns / ns),
      else: batch_size(version, calls * 10, round_ns)
  end

  # In a new process, so that neither version gains from a heap that the other grew.
  @spec time((-> term()), pos_integer()) :: pos_integer()
  defp time(version, calls) do
    timing = fn ->
      start = System.monotonic_time(:nanosecond)
      repeat(version, calls)
      max(System.monotonic_time(:nanosecond) - start, 1)
    end

    timing |> Task.async() |> Task.await(:infinity)
  end

  @spec repeat((-> term()), non_neg_integer()) :: :ok
  defp repeat(_version, 0), do: :ok

  defp repeat(version, calls) do
    outcome(version)
    repeat(version, calls - 1)
  end

  @spec report(String.t(), map(), outcome(), [{pos_integer(), place()}]) :: String.t()
  def report(label, %{speedup: speedup, trips: trips} = result, outcome, places) do
    verdict =
      cond do
        speedup >= 1.2 -> "The tag pays."
        elem(outcome, 0) != :value -> "That is the cost of failing; try arguments that succeed."
        trips > 0 -> "The tag does not pay here. mix niffy.explain says why the trips are made."
        true -> "The tag does not pay here. Tag a function that does more work in each call."
      end

    busiest = places |> Enum.sort(:desc) |> Enum.take(@places_shown)

    lines = [
      "#{label}: both versions #{agreement(outcome)}",
      "  BEAM    #{duration(result.beam_ns)}",
      "  native  #{duration(result.native_ns)}, with #{trips(trips)} into the VM"
      | for({count, place} <- busiest, do: "            #{trips(count)} #{where(place)}")
    ]

    Enum.join(lines ++ ["  speed-up #{Float.round(speedup, 2)}x. #{verdict}"], "\n")
  end

  @spec agreement(outcome()) :: String.t()
  defp agreement({:value, _}), do: "agree"

  defp agreement({:error, reason}),
    do: "raise #{inspect(Exception.normalize(:error, reason).__struct__)}"

  defp agreement({class, reason}), do: "#{class} #{inspect(reason, limit: 5)}"

  @spec trips(non_neg_integer()) :: String.t()
  defp trips(1), do: "1 trip"
  defp trips(count), do: "#{count} trips"

  @spec where(place()) :: String.t()
  defp where(:none), do: "within a library function"
  defp where({_, _, _, file, line}) when is_list(file) and line > 0, do: "at #{file}:#{line}"
  defp where({module, name, arity, _, _}), do: "in #{Exception.format_mfa(module, name, arity)}"

  @spec duration(float()) :: String.t()
  defp duration(ns) when ns < 1.0e3, do: "#{Float.round(ns, 1)} ns"
  defp duration(ns) when ns < 1.0e6, do: "#{Float.round(ns / 1.0e3, 1)} µs"
  defp duration(ns), do: "#{Float.round(ns / 1.0e6, 1)} ms"
end
