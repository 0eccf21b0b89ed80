# class: binary
# Turns an RGB image grey and applies the Sobel operator; returns the edges as a PGM image.
defmodule Bench.EdgeDetect do
  def input(:small), do: image(24, 16)
  def input(:large), do: image(640, 360)
  def input(:huge), do: image(640, 3_600)

  def run(%{width: width, height: height, pixels: pixels}) do
    grey = for <<r, g, b <- pixels>>, into: <<>>, do: <<div(299 * r + 587 * g + 114 * b, 1000)>>

    edges =
      for y <- 1..(height - 2), x <- 1..(width - 2), into: <<>> do
        <<nw, n, ne>> = binary_part(grey, (y - 1) * width + x - 1, 3)
        <<w, _, e>> = binary_part(grey, y * width + x - 1, 3)
        <<sw, s, se>> = binary_part(grey, (y + 1) * width + x - 1, 3)
        gx = ne + 2 * e + se - nw - 2 * w - sw
        gy = sw + 2 * s + se - nw - 2 * n - ne
        <<min(255, round(:math.sqrt(gx * gx + gy * gy)))>>
      end

    "P5\n#{width - 2} #{height - 2}\n255\n" <> edges
  end

  defp image(width, height) do
    pixels =
      for y <- 1..height, x <- 1..width, into: <<>> do
        tile = rem(div(x, 11) + div(y, 7), 3) * 70
        <<tile + rem(x * y, 23), x + y, tile + :erlang.phash2({x, y}, 40)>>
      end

    %{width: width, height: height, pixels: pixels}
  end
end
