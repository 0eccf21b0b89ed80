defmodule Niffy.Compare do
  @moduledoc false

  @rounds 5

  @type outcome :: {:value | :error | :exit | :throw, term()}

  @spec run(function(), [term()], keyword()) :: map()
  def run(fun, args, options) do
    {module, name, arity} = :erlang.fun_info_mfa(fun)
    label = Exception.format_mfa(module, name, arity)
    beam = beam_version(module, {name, arity}, label)
    versions = [fn -> apply(fun, args) end, fn -> beam.(args) end]

    trips_before = module.__niffy__().trips
    native_outcome = outcome(hd(versions))
    trips = module.__niffy__().trips - trips_before
    beam_outcome = outcome(List.last(versions))

    if native_outcome !== beam_outcome do
      raise "#{label} gave #{inspect(native_outcome)} natively, and #{inspect(beam_outcome)} as " <>
              "BEAM code. Unless it has side effects, this is a bug in niffy"
    end

    [native_ns, beam_ns] = race(versions, options[:time] * 1_000_000 / @rounds)
    result = %{speedup: beam_ns / native_ns, native_ns: native_ns, beam_ns: beam_ns, trips: trips}
    if options[:print], do: IO.puts(report(label, result))
    result
  end

  @spec beam_version(module(), {atom(), arity()}, String.t()) :: ([term()] -> term())
  defp beam_version(module, {name, arity} = function, label) do
    routed? = Code.ensure_loaded?(module) and function_exported?(module, :__niffy__, 1)
    local = routed? && module.__niffy__(:local)
    index = routed? && Enum.find_index(local.(:tagged, []), &(&1 == function))
    if !index, do: raise(ArgumentError, "#{label} is not tagged with @niffy")

    for {^name, ^arity, reason} <- module.__niffy__().beam do
      raise ArgumentError, "#{label} is not native: #{reason}"
    end

    &local.(index, &1)
  end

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

  @spec report(String.t(), map()) :: String.t()
  def report(label, %{speedup: speedup, trips: trips} = result) do
    verdict =
      cond do
        speedup >= 1.2 -> "The tag pays."
        trips > 0 -> "The tag does not pay here. See mix niffy.explain for the trips."
        true -> "The tag does not pay here. Tag a function that does more work in each call."
      end

    """
    #{label}: both versions agree
      BEAM    #{duration(result.beam_ns)}
      native  #{duration(result.native_ns)}, with #{trips} #{if trips == 1, do: "trip", else: "trips"} into the VM
      speed-up #{Float.round(speedup, 2)}x. #{verdict}\
    """
  end

  @spec duration(float()) :: String.t()
  defp duration(ns) when ns < 1.0e3, do: "#{Float.round(ns, 1)} ns"
  defp duration(ns) when ns < 1.0e6, do: "#{Float.round(ns / 1.0e3, 1)} µs"
  defp duration(ns), do: "#{Float.round(ns / 1.0e6, 1)} ms"
end
