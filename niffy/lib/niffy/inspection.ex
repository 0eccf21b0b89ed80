defmodule Niffy.Inspection do
  @moduledoc false
  # What the Mix tasks share.

  @doc "The BEAM file of a module that is written as `Demo.Maths` or `:lists`."
  @spec beam(String.t()) :: charlist()
  def beam(name) do
    module =
      case name do
        ":" <> erlang -> String.to_atom(erlang)
        elixir -> Module.concat([elixir])
      end

    case :code.where_is_file(~c"#{module}.beam") do
      :non_existing -> Mix.raise("There is no module #{name} in this project")
      path -> path
    end
  end

  @spec eirc([String.t()], charlist()) :: :ok
  def eirc(args, beam) do
    case :niffy_build.run(args ++ ["--", beam], %{}) do
      {:ok, output} -> IO.write(output)
      {:error, output} -> Mix.raise(String.trim_trailing(output))
    end
  end
end
