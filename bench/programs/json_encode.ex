# class: binary
# Encodes a list of orders (maps, lists, strings, numbers, atoms) as JSON; returns iodata.
defmodule Bench.JsonEncode do
  @customers {"Ada Lovelace", "José Martí", "Grace Hopper", "山田太郎", "Conan \"Red\" O'Hara"}
  @notes {nil, "Leave at the front desk, please.", "Ring twice.\nBeware of the dog!", nil,
          "Invoice to C:\\accounts\\due\tref \x01"}
  @statuses {:pending, :paid, :shipped, :cancelled}

  def input(:small), do: document(25)
  def input(:large), do: document(16_000)
  def input(:huge), do: document(160_000)

  def run(document), do: encode(document)

  defp encode(nil), do: "null"
  defp encode(true), do: "true"
  defp encode(false), do: "false"
  defp encode(atom) when is_atom(atom), do: string(Atom.to_string(atom))
  defp encode(text) when is_binary(text), do: string(text)
  defp encode(integer) when is_integer(integer), do: Integer.to_string(integer)
  defp encode(float) when is_float(float), do: :erlang.float_to_binary(float, [:short])
  defp encode([]), do: "[]"
  defp encode([first | rest]), do: [?[, encode(first) | elements(rest)]

  defp encode(map) when is_map(map) do
    case Map.to_list(map) do
      [] -> "{}"
      [{key, value} | rest] -> [?{, encode(key), ?:, encode(value) | members(rest)]
    end
  end

  defp elements([]), do: [?]]
  defp elements([value | rest]), do: [?,, encode(value) | elements(rest)]

  defp members([]), do: [?}]
  defp members([{key, value} | rest]), do: [?,, encode(key), ?:, encode(value) | members(rest)]

  defp string(text), do: [?", escape(text, text, 0, 0), ?"]

  defp escape(<<byte, rest::binary>>, text, from, size) when byte < 0x20 or byte in [?", ?\\] do
    [binary_part(text, from, size), escaped(byte) | escape(rest, text, from + size + 1, 0)]
  end

  defp escape(<<_, rest::binary>>, text, from, size), do: escape(rest, text, from, size + 1)
  defp escape(<<>>, text, 0, _size), do: text
  defp escape(<<>>, text, from, size), do: binary_part(text, from, size)

  defp escaped(?"), do: "\\\""
  defp escaped(?\\), do: "\\\\"
  defp escaped(?\n), do: "\\n"
  defp escaped(?\r), do: "\\r"
  defp escaped(?\t), do: "\\t"
  defp escaped(byte) when byte < 0x10, do: ["\\u000", Integer.to_string(byte, 16)]
  defp escaped(byte), do: ["\\u00", Integer.to_string(byte, 16)]

  defp document(count) do
    orders =
      Stream.iterate(70_001, &rem(&1 * 48_271, 2_147_483_647))
      |> Stream.chunk_every(6)
      |> Enum.take(count)
      |> Enum.map(&order/1)

    %{"count" => count, "filters" => %{}, "orders" => orders}
  end

  defp order([a, b, c | items]) do
    %{
      "id" => a,
      "status" => pick(@statuses, b),
      "gift" => rem(c, 7) == 0,
      "note" => pick(@notes, c),
      "customer" => %{"name" => pick(@customers, b), "email" => "c#{rem(a, 9973)}@example.com"},
      "items" => items |> Enum.take(rem(a, 4)) |> Enum.map(&item/1)
    }
  end

  defp item(n) do
    %{
      "sku" => "SKU-#{rem(n, 99_991)}",
      "quantity" => rem(n, 9) + 1,
      "price" => rem(n, 19_997) / 100
    }
  end

  defp pick(choices, n), do: elem(choices, rem(n, tuple_size(choices)))
end
