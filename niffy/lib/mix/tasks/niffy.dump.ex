defmodule Mix.Tasks.Niffy.Dump do
  @shortdoc "Prints a stage of a function's compilation"

  @moduledoc """
  Prints a stage of the compilation of one function, tagged or not, or of a module's tagged functions.

      mix niffy.dump Demo.fib/1 --stage opt
      mix niffy.dump Demo --stage asm

  The stages are `core`, `eir`, `opt` (the default), `cps`, `low`, `llvm`, `asm` and `dot`.
  """

  use Mix.Task

  @requirements ["compile"]
  @stages ~w(core eir opt cps low llvm asm dot)

  @impl true
  @spec run([String.t()]) :: :ok
  def run(args) do
    with {options, [target]} <- OptionParser.parse!(args, strict: [stage: :string]),
         stage when stage in @stages <- Keyword.get(options, :stage, "opt") do
      {module, only} =
        case Regex.run(~r{^(.+)\.([^.]+/\d+)$}, target) do
          [_, module, function] -> {module, ["--only=#{function}"]}
          nil -> {whole_module(target), []}
        end

      Niffy.Inspection.eirc(["--emit", stage | only], Niffy.Inspection.beam(module))
    else
      _ ->
        Mix.raise(
          "Usage: mix niffy.dump Module.function/arity --stage #{Enum.join(@stages, "|")}"
        )
    end
  end

  @spec whole_module(String.t()) :: String.t()
  defp whole_module(target) do
    if target =~ ~r/^[A-Z].*\.[a-z_][^.]*$/,
      do: Mix.raise("Give the function's arity too, as in #{target}/1"),
      else: target
  end
end
