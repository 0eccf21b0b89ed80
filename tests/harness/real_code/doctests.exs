defmodule Doctests do
  @moduledoc "Runs the doctests of an installed module, and tells how each ended."

  @spec run(module) :: [{atom, term}]
  def run(module) do
    tests = Module.concat(__MODULE__, module)
    unless Code.ensure_loaded?(tests), do: define(tests, module)

    for {name, 1} <- Enum.sort(tests.__info__(:functions)),
        String.starts_with?(Atom.to_string(name), "doctest "),
        do: {name, outcome(tests, name)}
  end

  defp define(tests, module) do
    ExUnit.start(autorun: false)

    body =
      quote do
        use ExUnit.Case
        doctest unquote(module)
      end

    # Some examples show deprecated or failing calls, which the compiler warns of.
    ExUnit.CaptureIO.capture_io(:stderr, fn -> Module.create(tests, body, __ENV__) end)
  end

  defp outcome(tests, name) do
    apply(tests, name, [%{}])
    :passed
  rescue
    error -> {:failed, Exception.message(error)}
  end
end
