# class: binary
# Parses a stream of pipelined HTTP/1.1 requests, with their query strings; returns the requests.
defmodule Bench.HttpRequests do
  def input(:small), do: stream(8)
  def input(:large), do: stream(6_000)
  def input(:huge), do: stream(60_000)

  def run(data), do: requests(data, [])

  defp requests("", acc), do: Enum.reverse(acc)

  defp requests(data, acc) do
    {method, rest} = method(data)
    [target, "HTTP/1.1\r\n" <> rest] = :binary.split(rest, " ")
    {headers, rest} = headers(rest, [])
    size = content_length(headers)
    <<body::binary-size(size), rest::binary>> = rest
    {path, query} = target(target)
    request = %{method: method, path: path, query: query, headers: headers, body: body}
    requests(rest, [request | acc])
  end

  for method <- ~w(GET POST PUT PATCH DELETE HEAD OPTIONS) do
    defp method(unquote(method <> " ") <> rest), do: {unquote(method), rest}
  end

  defp headers("\r\n" <> rest, acc), do: {Enum.reverse(acc), rest}

  defp headers(data, acc) do
    {name, rest} = header_name(data, "")
    [value, rest] = :binary.split(rest, "\r\n")
    headers(rest, [{name, String.trim(value)} | acc])
  end

  defp header_name(":" <> rest, name), do: {name, rest}

  defp header_name(<<c, rest::binary>>, name) when c in ?A..?Z,
    do: header_name(rest, <<name::binary, c + 32>>)

  defp header_name(<<c, rest::binary>>, name), do: header_name(rest, <<name::binary, c>>)

  defp content_length(headers) do
    case List.keyfind(headers, "content-length", 0) do
      {_, value} -> String.to_integer(value)
      nil -> 0
    end
  end

  defp target(target) do
    case String.split(target, "?", parts: 2) do
      [path] -> {segments(path), %{}}
      [path, query] -> {segments(path), query |> String.split("&") |> Map.new(&parameter/1)}
    end
  end

  defp segments(path), do: path |> String.split("/", trim: true) |> Enum.map(&unescape(&1, ""))

  defp parameter(pair) do
    [key, value] = String.split(pair, "=", parts: 2)
    {unescape(key, ""), unescape(value, "")}
  end

  defp unescape(<<?%, hex::binary-size(2), rest::binary>>, acc),
    do: unescape(rest, acc <> <<String.to_integer(hex, 16)>>)

  defp unescape("+" <> rest, acc), do: unescape(rest, acc <> " ")
  defp unescape(<<c, rest::binary>>, acc), do: unescape(rest, acc <> <<c>>)
  defp unescape("", acc), do: acc

  defp stream(count), do: Enum.map_join(1..count, &request/1)

  defp request(i) when rem(i, 4) == 0 do
    body = ~s({"item":#{i},"quantity":#{rem(i, 7)}})

    "POST /api/v2/carts/#{i * 31}/items HTTP/1.1\r\n#{common(i)}" <>
      "Content-Type: application/json\r\nContent-Length: #{byte_size(body)}\r\n\r\n#{body}"
  end

  defp request(i) do
    "GET /shop/caf%C3%A9/search?q=dark+roast%20#{i}&page=#{rem(i, 9)}&sort=price HTTP/1.1\r\n" <>
      "#{common(i)}Accept-Encoding: gzip, deflate, br\r\n\r\n"
  end

  defp common(i) do
    "Host: shop.example\r\nUser-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Firefox/128.0\r\n" <>
      "Accept: */*\r\nX-Request-Id: #{Integer.to_string(i * 2_654_435_761, 16)}\r\n"
  end
end
