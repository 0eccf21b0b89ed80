# class: binary
# Decodes a JSON API response into maps, lists, strings and numbers; returns the document.
defmodule Bench.JsonDecode do
  @names {"Ada Lovelace", "José Martí", "Grace Hopper", "山田太郎", "Agner Erlang", "Zoë Müller"}
  @bios {
    "Writes compilers by day and reads about them by night.",
    ~S(Says \"let it crash\" and means it.\nAvailable on weekdays.),
    ~S(Caf\u00e9 owner \ud83d\ude00, keeps notes in C:\\notes),
    "Maintains several open source libraries for parsing and validating data.",
    ""
  }

  def input(:small), do: document(8)
  def input(:large), do: document(5_000)
  def input(:huge), do: document(50_000)

  def run(json) do
    {value, rest} = value(json)

    case skip_space(rest) do
      "" -> {:ok, value}
      rest -> throw({:unexpected, rest})
    end
  catch
    {:unexpected, rest} -> {:error, byte_size(json) - byte_size(rest)}
  end

  defguardp is_space(byte) when byte in [?\s, ?\n, ?\r, ?\t]

  defp value(<<byte, rest::binary>>) when is_space(byte), do: value(rest)
  defp value(<<?", rest::binary>>), do: string(rest, rest, 0, [])
  defp value(<<?{, rest::binary>>), do: object(skip_space(rest))
  defp value(<<?[, rest::binary>>), do: array(skip_space(rest))
  defp value(<<"true", rest::binary>>), do: {true, rest}
  defp value(<<"false", rest::binary>>), do: {false, rest}
  defp value(<<"null", rest::binary>>), do: {nil, rest}
  defp value(<<?-, d, rest::binary>> = json) when d in ?0..?9, do: integer(rest, json, 2)
  defp value(<<d, rest::binary>> = json) when d in ?0..?9, do: integer(rest, json, 1)
  defp value(rest), do: throw({:unexpected, rest})

  defp object(<<?}, rest::binary>>), do: {%{}, rest}
  defp object(json), do: members(json, [])

  defp members(<<?", rest::binary>>, pairs) do
    {key, rest} = string(rest, rest, 0, [])
    {value, rest} = rest |> colon() |> value()
    pairs = [{key, value} | pairs]

    case skip_space(rest) do
      <<?,, rest::binary>> -> members(skip_space(rest), pairs)
      <<?}, rest::binary>> -> {pairs |> Enum.reverse() |> Map.new(), rest}
      rest -> throw({:unexpected, rest})
    end
  end

  defp members(rest, _pairs), do: throw({:unexpected, rest})

  defp colon(<<?:, rest::binary>>), do: rest
  defp colon(<<byte, rest::binary>>) when is_space(byte), do: colon(rest)
  defp colon(rest), do: throw({:unexpected, rest})

  defp array(<<?], rest::binary>>), do: {[], rest}
  defp array(json), do: elements(json, [])

  defp elements(json, values) do
    {value, rest} = value(json)

    case skip_space(rest) do
      <<?,, rest::binary>> -> elements(rest, [value | values])
      <<?], rest::binary>> -> {Enum.reverse([value | values]), rest}
      rest -> throw({:unexpected, rest})
    end
  end

  defp string(<<?", rest::binary>>, start, size, []), do: {binary_part(start, 0, size), rest}

  defp string(<<?", rest::binary>>, start, size, acc),
    do: {IO.iodata_to_binary([acc, binary_part(start, 0, size)]), rest}

  defp string(<<?\\, rest::binary>>, start, size, acc) do
    {char, rest} = escape(rest)
    string(rest, rest, 0, [acc, binary_part(start, 0, size), <<char::utf8>>])
  end

  defp string(<<byte, rest::binary>>, start, size, acc) when byte >= 0x20,
    do: string(rest, start, size + 1, acc)

  defp string(rest, _start, _size, _acc), do: throw({:unexpected, rest})

  defp escape(<<byte, rest::binary>>) when byte in [?", ?\\, ?/], do: {byte, rest}
  defp escape(<<?b, rest::binary>>), do: {?\b, rest}
  defp escape(<<?f, rest::binary>>), do: {?\f, rest}
  defp escape(<<?n, rest::binary>>), do: {?\n, rest}
  defp escape(<<?r, rest::binary>>), do: {?\r, rest}
  defp escape(<<?t, rest::binary>>), do: {?\t, rest}

  defp escape(<<?u, hex::binary-size(4), rest::binary>>) do
    case {String.to_integer(hex, 16), rest} do
      {high, <<"\\u", hex::binary-size(4), rest::binary>>} when high in 0xD800..0xDBFF ->
        {0x10000 + (high - 0xD800) * 0x400 + (String.to_integer(hex, 16) - 0xDC00), rest}

      char_and_rest ->
        char_and_rest
    end
  end

  defp escape(rest), do: throw({:unexpected, rest})

  defp integer(<<d, rest::binary>>, start, size) when d in ?0..?9,
    do: integer(rest, start, size + 1)

  defp integer(<<?., d, rest::binary>>, start, size) when d in ?0..?9,
    do: fraction(rest, start, size + 2)

  defp integer(<<e, rest::binary>>, start, size) when e in [?e, ?E],
    do: exponent(rest, binary_part(start, 0, size) <> ".0")

  defp integer(rest, start, size), do: {String.to_integer(binary_part(start, 0, size)), rest}

  defp fraction(<<d, rest::binary>>, start, size) when d in ?0..?9,
    do: fraction(rest, start, size + 1)

  defp fraction(<<e, rest::binary>>, start, size) when e in [?e, ?E],
    do: exponent(rest, binary_part(start, 0, size))

  defp fraction(rest, start, size), do: {String.to_float(binary_part(start, 0, size)), rest}

  defp exponent(json, mantissa) do
    case Integer.parse(json) do
      {power, rest} -> {String.to_float("#{mantissa}e#{power}"), rest}
      :error -> throw({:unexpected, json})
    end
  end

  defp skip_space(<<byte, rest::binary>>) when is_space(byte), do: skip_space(rest)
  defp skip_space(rest), do: rest

  defp document(count) do
    users =
      Stream.iterate(90_001, &rem(&1 * 48_271, 2_147_483_647))
      |> Stream.chunk_every(4)
      |> Enum.take(count)
      |> Enum.map_join(",\n", &user/1)

    ~s({"count": #{count}, "next": null, "tolerance": 1e-3, "users": [\n#{users}]}\n)
  end

  defp user([a, b, c, d]) do
    scores = Enum.map_join(0..rem(d, 8)//1, ", ", &(rem(div(c, &1 + 1), 1000) - 100))

    """
    {"id": #{a}, "name": "#{pick(@names, b)}", "email": "user#{rem(a, 99_991)}@example.com",
     "active": #{rem(c, 3) > 0}, "manager": null, "balance": #{rem(d, 9000)}.#{rem(c, 100)},
     "location": {"lat": #{rem(b, 180) - 90}.#{rem(c, 999_983)}, "lng": #{rem(c, 360) - 180}.#{rem(d, 999_983)}},
     "tags": ["team-#{rem(b, 40)}", "tier-#{rem(d, 4)}"], "scores": [#{scores}], "settings": {},
     "bio": "#{pick(@bios, d)}"}\
    """
  end

  defp pick(choices, n), do: elem(choices, rem(n, tuple_size(choices)))
end
