defmodule Sweep.Inputs do
  @moduledoc "The variables that cases.exs may use. Each has `size` elements, and is the same on every run."

  @names ~w(size range integers digits sorted floats numbers rows pairs keys other_map word_map set
            other_set negative_set keywords people words padded_words numerals decimals
            characters text hex base64 unicode sentences json_of_numbers json_of_people
            json_of_text map same_map)a

  @spec names() :: [atom]
  def names, do: @names

  @doc "A fresh copy, on the heap of the process that asks."
  @spec get(atom, pos_integer) :: term
  def get(name, size) do
    key = {__MODULE__, name, size}

    unless :persistent_term.get(key, nil) do
      :persistent_term.put(key, :erlang.term_to_binary(make(name, size)))
    end

    :erlang.binary_to_term(:persistent_term.get(key))
  end

  @spec make(atom, pos_integer) :: term
  defp make(:size, size), do: size
  defp make(:range, size), do: 1..size
  defp make(:integers, size), do: draws(size, 1, 1_000_000)
  defp make(:digits, size), do: draws(size, 2, 10)
  defp make(:sorted, size), do: Enum.sort(make(:integers, size))
  defp make(:floats, size), do: for(n <- draws(size, 3, 10_000_000), do: n / 997)

  defp make(:numbers, size),
    do: for(n <- make(:integers, size), do: Enum.at([n, n / 100], rem(n, 2)))

  defp make(:rows, size), do: Enum.chunk_every(make(:integers, size), round(:math.sqrt(size)))
  defp make(:pairs, size), do: Enum.zip(draws(size, 4, 3 * size), make(:integers, size))
  defp make(:keys, size), do: for({key, _} <- Enum.take_every(make(:pairs, size), 2), do: key)

  defp make(name, size) when name in [:map, :same_map], do: Map.new(make(:pairs, size))
  defp make(:other_map, size), do: Map.new(draws(size, 5, 3 * size), &{&1, 1})
  defp make(:word_map, size), do: Map.new(make(:words, size), &{&1, 1})
  defp make(:set, size), do: MapSet.new(Map.keys(make(:map, size)))
  defp make(:other_set, size), do: MapSet.new(Map.keys(make(:other_map, size)))
  defp make(:negative_set, size), do: MapSet.new(1..size, &(-&1))

  defp make(:keywords, size) do
    [first: 0] ++ for(n <- draws(size - 2, 6, 20), do: {:"k#{n}", n}) ++ [last: 0]
  end

  defp make(:people, size) do
    for {name, n} <- Enum.zip(make(:words, size), make(:integers, size)) do
      %{name: name, age: rem(n, 90), score: n / 8, address: %{city: "Lyon", floor: rem(n, 9)}}
    end
  end

  defp make(:words, size), do: for(n <- draws(size, 7, size), do: word(n))
  defp make(:padded_words, size), do: for(word <- make(:words, size), do: "  #{word}\n")
  defp make(:numerals, size), do: Enum.map(make(:integers, size), &Integer.to_string/1)
  defp make(:decimals, size), do: for(n <- make(:integers, size), do: Float.to_string(n / 100))

  defp make(:characters, size),
    do: Enum.take(to_charlist(Enum.join(make(:words, size), " ")), size)

  defp make(:text, size), do: to_string(make(:characters, size))
  defp make(:hex, size), do: Base.encode16(make(:text, size))
  defp make(:base64, size), do: Base.encode64(make(:text, size))

  defp make(:unicode, size) do
    others = %{?a => ?ä, ?e => ?é, ?k => ?к, ?m => ?М, ?z => ?字}
    for char <- make(:characters, size), into: "", do: <<Map.get(others, char, char)::utf8>>
  end

  defp make(:sentences, size) do
    for n <- draws(size, 8, 60), do: make(Enum.at([:text, :unicode], rem(n, 2)), n + 1) <> "\"\n"
  end

  defp make(:json_of_numbers, size), do: json(make(:numbers, size))
  defp make(:json_of_people, size), do: json(make(:people, size))
  defp make(:json_of_text, size), do: json(make(:sentences, size))

  @spec draws(non_neg_integer, pos_integer, pos_integer) :: [non_neg_integer]
  defp draws(count, seed, limit) do
    next = &rem(&1 * 48_271, 2_147_483_647)
    Stream.iterate(next.(seed * 7919), next) |> Enum.take(count) |> Enum.map(&rem(&1, limit))
  end

  @spec word(non_neg_integer) :: String.t()
  defp word(n) do
    digits = Integer.digits(:erlang.phash2(n, Integer.pow(26, 2 + rem(n, 5))) + 26, 26)
    for digit <- digits, into: "", do: <<?a + digit>>
  end

  @spec json(term) :: binary
  defp json(term), do: IO.iodata_to_binary(apply(:json, :encode, [term]))
end
