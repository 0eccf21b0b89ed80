# class: structure
# Indexes product names in a trie of nested maps; returns the best completions of each prefix.
defmodule Bench.Autocomplete do
  @parts List.to_tuple(~w(al be cor da el fin gra ho in jet ka lum mo nor op pro qui ra sol tek))
  @empty %{weight: nil, children: %{}}

  def input(:small), do: workload(30)
  def input(:large), do: workload(15_000)
  def input(:huge), do: workload(150_000)

  def run({entries, prefixes}) do
    trie =
      Enum.reduce(entries, @empty, fn {name, weight}, trie ->
        insert(trie, String.to_charlist(name), weight)
      end)

    Enum.map(prefixes, &complete(trie, &1, 5))
  end

  defp insert(node, [], weight), do: %{node | weight: (node.weight || 0) + weight}

  defp insert(node, [char | rest], weight) do
    child = Map.get(node.children, char, @empty)
    %{node | children: Map.put(node.children, char, insert(child, rest, weight))}
  end

  defp complete(trie, prefix, limit) do
    chars = String.to_charlist(prefix)

    case descend(trie, chars) do
      nil ->
        []

      node ->
        node
        |> collect(Enum.reverse(chars), [])
        |> Enum.sort(:desc)
        |> Enum.take(limit)
        |> Enum.map(fn {_weight, path} -> path |> Enum.reverse() |> List.to_string() end)
    end
  end

  defp descend(nil, _chars), do: nil
  defp descend(node, []), do: node
  defp descend(node, [char | rest]), do: descend(node.children[char], rest)

  defp collect(%{weight: weight, children: children}, path, found) do
    found = if weight, do: [{weight, path} | found], else: found
    Enum.reduce(children, found, fn {char, child}, acc -> collect(child, [char | path], acc) end)
  end

  defp workload(count) do
    entries = for i <- 1..count, do: {name(i), :erlang.phash2({:weight, i}, 1000)}
    prefixes = for i <- 1..div(count, 5), do: String.slice(name(i * 7), 0, 6 + rem(i, 4))
    {entries, prefixes}
  end

  defp name(i), do: Enum.map_join(0..(2 + rem(i, 3)), &elem(@parts, :erlang.phash2({i, &1}, 20)))
end
