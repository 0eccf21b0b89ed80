# class: binary
# Escapes untrusted UTF-8 text for HTML, replacing invalid bytes with U+FFFD; returns a binary.
defmodule Bench.HtmlEscape do
  @plain ~w(the of and a to in is that for with process message supervisor restarts
            when every node sends its state again before timeout)
  @special ~w(<b> </b> R&D "quoted" it's x<y naïve Привет 日本語 🎉 €20) ++ [<<"caf", 0xE9>>]
  @words List.to_tuple(@plain ++ @plain ++ @plain ++ @special)

  def input(:small), do: text(1_500)
  def input(:large), do: text(1_800_000)
  def input(:huge), do: text(18_000_000)

  def run(text), do: text |> escape(text, 0, 0, []) |> IO.iodata_to_binary()

  for {char, entity} <- [
        {?<, "&lt;"},
        {?>, "&gt;"},
        {?&, "&amp;"},
        {?", "&quot;"},
        {?', "&#39;"}
      ] do
    defp escape(<<unquote(char), rest::binary>>, text, from, size, acc) do
      acc = [acc, binary_part(text, from, size), unquote(entity)]
      escape(rest, text, from + size + 1, 0, acc)
    end
  end

  defp escape(<<byte, rest::binary>>, text, from, size, acc) when byte < 0x80,
    do: escape(rest, text, from, size + 1, acc)

  defp escape(<<char::utf8, rest::binary>>, text, from, size, acc),
    do: escape(rest, text, from, size + width(char), acc)

  defp escape(<<_invalid, rest::binary>>, text, from, size, acc),
    do: escape(rest, text, from + size + 1, 0, [acc, binary_part(text, from, size), "\uFFFD"])

  defp escape(<<>>, text, from, size, acc), do: [acc, binary_part(text, from, size)]

  defp width(char) when char < 0x800, do: 2
  defp width(char) when char < 0x10000, do: 3
  defp width(_char), do: 4

  defp text(count) do
    Stream.iterate(30_011, &rem(&1 * 48_271, 2_147_483_647))
    |> Stream.take(count)
    |> Enum.map_join(" ", &elem(@words, rem(&1, tuple_size(@words))))
  end
end
