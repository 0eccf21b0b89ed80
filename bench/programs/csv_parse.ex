# class: binary
# Parses RFC 4180 CSV, with quoted fields and CRLF line ends; returns rows of binaries.
defmodule Bench.CsvParse do
  @cities {"Stockholm", "São Paulo", ~s("Portland, Oregon"), "Kraków", "Nairobi", "東京"}
  @comments {"", "delivered on time", ~s("customer said ""never again"", then reordered"), "",
             ~s("first line\r\nsecond line"), "left with the neighbour at number 12"}

  def input(:small), do: table(50)
  def input(:large), do: table(25_000)
  def input(:huge), do: table(250_000)

  def run(csv), do: rows(csv, [])

  defp rows("", rows), do: Enum.reverse(rows)

  defp rows(csv, rows) do
    {row, rest} = row(csv, [])
    rows(rest, [row | rows])
  end

  defp row(csv, fields) do
    case field(csv) do
      {field, <<?,, rest::binary>>} -> row(rest, [field | fields])
      {field, <<"\r\n", rest::binary>>} -> {Enum.reverse([field | fields]), rest}
      {field, <<?\n, rest::binary>>} -> {Enum.reverse([field | fields]), rest}
      {field, ""} -> {Enum.reverse([field | fields]), ""}
      _ -> raise ArgumentError, "expected a separator after field #{length(fields) + 1}"
    end
  end

  defp field(<<?", rest::binary>>), do: quoted(rest, rest, 0, [])
  defp field(csv), do: bare(csv, csv, 0)

  defp bare(<<byte, rest::binary>>, start, size) when byte not in [?,, ?\r, ?\n],
    do: bare(rest, start, size + 1)

  defp bare(rest, start, size), do: {binary_part(start, 0, size), rest}

  defp quoted(<<?", ?", rest::binary>>, start, size, acc),
    do: quoted(rest, rest, 0, [acc, binary_part(start, 0, size + 1)])

  defp quoted(<<?", rest::binary>>, start, size, acc),
    do: {IO.iodata_to_binary([acc, binary_part(start, 0, size)]), rest}

  defp quoted(<<_, rest::binary>>, start, size, acc), do: quoted(rest, start, size + 1, acc)
  defp quoted("", _start, _size, _acc), do: raise(ArgumentError, "unterminated quoted field")

  defp table(count) do
    lines =
      Stream.iterate(50_021, &rem(&1 * 48_271, 2_147_483_647))
      |> Stream.chunk_every(3)
      |> Enum.take(count)
      |> Enum.map(&line/1)

    IO.iodata_to_binary(["id,date,email,city,quantity,amount,comment\r\n" | lines])
  end

  defp line([a, b, c]) do
    date = Date.add(~D[2020-01-01], rem(b, 1500))
    amount = "#{rem(b, 5000)}.#{10 + rem(c, 90)}"

    "#{a},#{date},user#{rem(c, 99_991)}@example.com,#{pick(@cities, a)}," <>
      "#{rem(c, 20)},#{amount},#{pick(@comments, c)}\r\n"
  end

  defp pick(choices, n), do: elem(choices, rem(n, tuple_size(choices)))
end
