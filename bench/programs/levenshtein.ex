# class: structure
# Edit distance from a query to each candidate, row by row on lists; returns the distances.
defmodule Bench.Levenshtein do
  @letters List.to_tuple(String.to_charlist("eeeettaaooiinnsshrdlucmé "))

  def input(:small), do: workload(20, 20)
  def input(:large), do: workload(5_000, 60)
  def input(:huge), do: workload(50_000, 60)

  def run({query, candidates}) do
    query = String.to_charlist(query)
    Enum.map(candidates, &distance(String.to_charlist(&1), query))
  end

  defp distance(source, target) do
    source
    |> Enum.reduce(Enum.to_list(0..length(target)), fn char, [first | above] ->
      [first + 1 | row(target, char, above, first, first + 1)]
    end)
    |> List.last()
  end

  defp row([], _char, [], _diagonal, _left), do: []

  defp row([other | target], char, [up | above], diagonal, left) do
    substitution = if char == other, do: diagonal, else: diagonal + 1
    cost = min(substitution, min(up, left) + 1)
    [cost | row(target, char, above, up, cost)]
  end

  defp workload(count, size) do
    [query | candidates] =
      Stream.iterate(40_009, &rem(&1 * 48_271, 2_147_483_647))
      |> Stream.chunk_every(size + 1)
      |> Enum.take(count + 1)
      |> Enum.map(fn [trim | draws] ->
        for n <- Enum.drop(draws, rem(trim, div(size, 3))), into: "" do
          <<elem(@letters, rem(n, tuple_size(@letters)))::utf8>>
        end
      end)

    {query, candidates}
  end
end
