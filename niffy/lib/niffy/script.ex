defmodule Niffy.Script do
  @moduledoc false
  # Outside a Mix project's own files there is no later step, so a module is built as soon as it is
  # compiled.

  @spec __after_compile__(Macro.Env.t(), binary()) :: :ok
  def __after_compile__(env, beam) do
    # The VM cannot give back the code of a module that was never in a file.
    :persistent_term.put({__MODULE__, env.module}, beam)

    case {:niffy_unit.of_beam(beam), Niffy.Project.destination()} do
      {:none, _} -> :ok
      {unit, nil} -> load(unit, env)
      {unit, directory} -> build(unit, directory, %{}, env)
    end
  end

  @spec load(:niffy_unit.unit(), Macro.Env.t()) :: :ok
  defp load(%{companion: companion} = unit, env) do
    name = "niffy-#{System.pid()}-#{System.os_time()}-#{System.unique_integer([:positive])}"
    directory = Path.join(System.tmp_dir!(), name)
    File.mkdir!(directory)

    try do
      File.chmod!(directory, 0o700)

      here = fn %{library: {:beside, library}} = manifest ->
        %{manifest | library: {:path, to_charlist(Path.join(directory, library))}}
      end

      build(unit, directory, %{dress: here}, env)
      beam = File.read!(Path.join(directory, "#{companion}.beam"))
      :code.purge(companion)
      {:module, _} = :code.load_binary(companion, [], beam)
      :ok
    after
      File.rm_rf!(directory)
    end
  end

  @spec build(:niffy_unit.unit(), Path.t(), map(), Macro.Env.t()) :: :ok
  defp build(unit, directory, options, env) do
    case :niffy_build.build(unit, directory, Map.put(options, :find, &find/1)) do
      {:ok, _} -> :ok
      {:error, output} -> Niffy.Tags.refuse(env, "the native build failed\n#{output}")
    end
  end

  # A module that was defined again in memory is not the one in its file.
  @spec find(module()) :: {binary(), charlist() | :none} | :none
  defp find(module) do
    saved = :persistent_term.get({__MODULE__, module}, nil)
    candidates = [saved && {saved, :none}, :niffy_library.on_path(module)]

    Enum.find(candidates, :none, fn
      {beam, _file} ->
        not :erlang.module_loaded(module) or function_exported?(module, :__protocol__, 1) or
          :beam_lib.md5(beam) == {:ok, {module, module.module_info(:md5)}}

      _ ->
        false
    end)
  end
end
