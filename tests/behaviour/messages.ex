defmodule Messages do
  @moduledoc "Elixir must print the same for an error in native code."

  @compile {:no_warn_undefined, :behaviour}

  def cases do
    calls = [
      clause: [:text, 1.5],
      private_clause: [%{a: 1}],
      anonymous_clause: [[1, :two]],
      library_clause: [:not_text],
      field: [%{a: 1}],
      fetch: [%{a: 1}],
      keyword: [[a: 1]],
      update: [%{a: 1}],
      to_integer: ["12x"],
      element: [{1, 2}],
      join: [:atom],
      raised: [7],
      arithmetic: ["x"],
      protocol: [7],
      with_clause: [:other]
    ]

    for {function, arguments} <- calls, do: {:printed, [function, arguments]}
  end

  def printed(function, arguments), do: :behaviour.message_of(__MODULE__, function, arguments)

  def clause(a, b) when is_integer(a), do: a + b
  def clause(a, _) when is_list(a), do: a

  def private_clause(a), do: {hidden(a)}
  defp hidden(%{b: b}), do: b

  def anonymous_clause(list), do: Enum.map(list, fn x when is_integer(x) -> x + 1 end)
  def library_clause(text), do: {String.trim(text)}
  def field(map), do: {map.b}
  def fetch(map), do: {Map.fetch!(map, :b)}
  def keyword(list), do: {Keyword.fetch!(list, :b)}
  def update(map), do: %{map | b: 2}
  def to_integer(text), do: {String.to_integer(text)}
  def element(tuple), do: {elem(tuple, 5)}
  def join(text), do: "a" <> text
  def raised(n), do: raise(ArgumentError, "no good: #{n}")
  def arithmetic(n), do: {n + 2}
  def protocol(n), do: {Enum.count(n)}
  def with_clause(x), do: with({:ok, y} <- x, do: y, else: (:error -> nil))
end
