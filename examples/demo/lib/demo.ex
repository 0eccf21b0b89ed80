defmodule Demo do
  @moduledoc "Counts the points of a grid that lie in the Mandelbrot set, as BEAM code and natively."

  use Niffy

  @spec inside(pos_integer()) :: non_neg_integer()
  @niffy true
  def inside(size) do
    for row <- 1..size, column <- 1..size, reduce: 0 do
      count ->
        x = 3.0 * column / size - 2.0
        y = 3.0 * row / size - 1.5
        if bounded?(x, y, 0.0, 0.0, 200), do: count + 1, else: count
    end
  end

  @spec bounded?(float(), float(), float(), float(), non_neg_integer()) :: boolean()
  defp bounded?(_x, _y, _re, _im, 0), do: true
  defp bounded?(_x, _y, re, im, _steps) when re * re + im * im > 4.0, do: false

  defp bounded?(x, y, re, im, steps),
    do: bounded?(x, y, re * re - im * im + x, 2.0 * re * im + y, steps - 1)

  @spec main() :: :ok
  def main do
    IO.puts("#{inside(300)} of #{300 * 300} points are in the Mandelbrot set")
    Niffy.compare(&Demo.inside/1, [300])
    :ok
  end
end
