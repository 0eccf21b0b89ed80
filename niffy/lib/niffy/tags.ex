defmodule Niffy.Tags do
  @moduledoc false
  # Turns each `@niffy` into entries of the attribute that the core transform reads.

  @spec __on_definition__(Macro.Env.t(), atom(), atom(), [Macro.t()], term(), term()) :: :ok
  def __on_definition__(env, kind, name, args, _guards, _body) do
    place = at_tag(env)

    if tag = Module.get_attribute(env.module, :niffy) do
      Module.delete_attribute(env.module, :niffy)

      if kind not in [:def, :defp],
        do: refuse(place, "@niffy must come before a def or defp, not a #{kind}")

      defaults = Enum.count(args, &match?({:\\, _, _}, &1))

      for arity <- (length(args) - defaults)..length(args) do
        Module.put_attribute(env.module, :niffy_tags, {{name, arity}, schedule(tag, place)})
      end
    end

    :ok
  end

  @doc "Checks that no tag is left over, and tells whether the module has any."
  @spec finish(Macro.Env.t()) :: boolean()
  def finish(env) do
    place = at_tag(env)

    if Module.get_attribute(env.module, :niffy),
      do: refuse(place, "@niffy must come before a def or defp, and none follows")

    Module.get_attribute(env.module, :niffy_tags) != []
  end

  @spec refuse(Macro.Env.t(), String.t()) :: no_return()
  def refuse(env, message) do
    reraise CompileError, [file: env.file, line: env.line, description: message], []
  end

  @spec schedule(term(), Macro.Env.t()) :: :normal | :dirty_cpu
  defp schedule(true, _place), do: :normal
  defp schedule([schedule: schedule], _place) when schedule in [:normal, :dirty_cpu], do: schedule

  defp schedule(other, place),
    do: refuse(place, "@niffy takes true or schedule: :dirty_cpu, not #{inspect(other)}")

  # Elixir keeps the line of an attribute only in a private table, and only until it is first read.
  @spec at_tag(Macro.Env.t()) :: Macro.Env.t()
  defp at_tag(env) do
    {attributes, _} = :elixir_module.data_tables(env.module)

    case :ets.lookup(attributes, :niffy) do
      [entry] when is_integer(elem(entry, 2)) -> %{env | line: elem(entry, 2)}
      _ -> env
    end
  end
end
