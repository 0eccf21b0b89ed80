# class: structure
# Finds every placement of n queens by backtracking over lists; returns all the solutions.
defmodule Bench.Nqueens do
  def input(:small), do: 7
  def input(:large), do: 12
  def input(:huge), do: 13

  def run(n), do: place(Enum.to_list(1..n), [])

  defp place([], queens), do: [Enum.reverse(queens)]

  defp place(free, queens) do
    for column <- free,
        safe?(column, queens, 1),
        solution <- place(List.delete(free, column), [column | queens]),
        do: solution
  end

  defp safe?(_column, [], _distance), do: true

  defp safe?(column, [queen | queens], distance) do
    abs(column - queen) != distance and safe?(column, queens, distance + 1)
  end
end
