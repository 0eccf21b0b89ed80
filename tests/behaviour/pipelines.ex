defmodule Pipelines do
  @moduledoc "Everyday library code, of which tests/harness/behaviour.erl checks how it runs."

  def fused(n), do: 1..n |> Enum.map(&{&1, &1}) |> Enum.filter(&odd?/1) |> Enum.count()
  defp odd?({n, _}), do: rem(n, 2) == 1

  def stream(list), do: {:ok, doubled(list)}
  defp doubled(list), do: list |> Stream.with_index() |> Stream.map(&:erlang.tuple_size/1)

  def consumed(list), do: list |> stream() |> elem(1) |> Enum.sum()

  def reversed(list), do: Enum.reverse(list)

  def everyday(n) do
    counts = Enum.reduce(1..n, :dict.new(), &:dict.update_counter({:key, rem(&1, 7)}, 1, &2))
    line = :io_lib.format(~c"~s: ~4..0b ~.2f~n", ["total", :dict.size(counts), n / 7])
    words = line |> :lists.flatten() |> :string.trim() |> :string.lexemes(~c" ")
    {String.replace(Enum.join(words), "t", &String.upcase/1), DateTime.from_unix!(n).minute}
  end
end
