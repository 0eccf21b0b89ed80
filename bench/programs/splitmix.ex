# class: numeric
# Draws SplitMix64 values and folds them into a 64-bit xorshift-multiply digest.
defmodule Bench.Splitmix do
  import Bitwise

  @mask 0xFFFFFFFFFFFFFFFF
  @gamma 0x9E3779B97F4A7C15

  def input(:small), do: {1_234_567, 150}
  def input(:large), do: {1_234_567, 200_000}
  def input(:huge), do: {1_234_567, 2_000_000}

  def run({seed, count}), do: draw(seed, count, 0, 0)

  defp draw(_state, 0, last, digest), do: {last, digest}

  defp draw(state, count, _last, digest) do
    {value, state} = next(state)
    draw(state, count - 1, value, scramble(bxor(digest, value)))
  end

  defp next(state) do
    state = band(state + @gamma, @mask)
    z = band(bxor(state, state >>> 30) * 0xBF58476D1CE4E5B9, @mask)
    z = band(bxor(z, z >>> 27) * 0x94D049BB133111EB, @mask)
    {bxor(z, z >>> 31), state}
  end

  defp scramble(x) do
    x = bxor(x, x >>> 12)
    x = bxor(x, band(x <<< 25, @mask))
    x = bxor(x, x >>> 27)
    band(x * 0x2545F4914F6CDD1D, @mask)
  end
end
