# class: numeric
# Renders the Mandelbrot set as a binary with one byte, the escape time, per pixel.
defmodule Bench.Mandelbrot do
  def input(:small), do: {12, 8, 50}
  def input(:large), do: {270, 180, 255}
  def input(:huge), do: {854, 569, 255}

  def run({width, height, limit}) do
    for row <- 0..(height - 1), column <- 0..(width - 1), into: <<>> do
      cr = 3.0 * column / width - 2.0
      ci = 2.0 * row / height - 1.0
      <<escape_time(0.0, 0.0, cr, ci, 0, limit)>>
    end
  end

  defp escape_time(_zr, _zi, _cr, _ci, limit, limit), do: limit

  defp escape_time(zr, zi, cr, ci, n, limit) do
    zr2 = zr * zr
    zi2 = zi * zi

    if zr2 + zi2 > 4.0 do
      n
    else
      escape_time(zr2 - zi2 + cr, 2.0 * zr * zi + ci, cr, ci, n + 1, limit)
    end
  end
end
