# class: structure
# Builds a k-d tree of shops and finds the three nearest to each customer; returns their ids.
defmodule Bench.KdTree do
  def input(:small), do: {points(40, :shop), points(15, :customer)}
  def input(:large), do: {points(7_000, :shop), points(8_000, :customer)}
  def input(:huge), do: {points(70_000, :shop), points(80_000, :customer)}

  def run({shops, customers}) do
    tree = build(shops, 0)

    for {id, position} <- customers do
      {id, tree |> nearest(position, 3, []) |> Enum.map(&elem(&1, 1))}
    end
  end

  defp build([], _axis), do: nil

  defp build(points, axis) do
    sorted = Enum.sort_by(points, fn {_id, position} -> elem(position, axis) end)
    {left, [median | right]} = Enum.split(sorted, div(length(sorted), 2))
    {median, axis, build(left, 1 - axis), build(right, 1 - axis)}
  end

  defp nearest(nil, _target, _k, best), do: best

  defp nearest({{id, position}, axis, left, right}, target, k, best) do
    gap = elem(target, axis) - elem(position, axis)
    {near, far} = if gap < 0, do: {left, right}, else: {right, left}
    best = near |> nearest(target, k, best) |> keep({distance(position, target), id}, k)

    if length(best) < k or gap * gap < elem(List.last(best), 0) do
      nearest(far, target, k, best)
    else
      best
    end
  end

  defp keep(_best, _candidate, 0), do: []
  defp keep([], candidate, _k), do: [candidate]

  defp keep([head | rest], candidate, k) when head <= candidate,
    do: [head | keep(rest, candidate, k - 1)]

  defp keep(best, candidate, k), do: [candidate | Enum.take(best, k - 1)]

  defp distance({x1, y1}, {x2, y2}), do: (x1 - x2) * (x1 - x2) + (y1 - y2) * (y1 - y2)

  defp points(count, kind) do
    for id <- 1..count do
      {id,
       {:erlang.phash2({kind, id, :x}, 1_000_000) / 1000,
        :erlang.phash2({kind, id, :y}, 1_000_000) / 1000}}
    end
  end
end
