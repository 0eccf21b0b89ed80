# class: numeric
# Windows an audio signal and takes an FFT of each frame; returns the frames' levels in decibels.
defmodule Bench.Spectrogram do
  def input(:small), do: {signal(64), 32}
  def input(:large), do: {signal(49_152), 512}
  def input(:huge), do: {signal(491_520), 512}

  def run({samples, size}) do
    window = for i <- 0..(size - 1), do: 0.5 - 0.5 * :math.cos(2 * :math.pi() * i / (size - 1))

    for frame <- Enum.chunk_every(samples, size, div(size, 2), :discard) do
      frame
      |> Enum.zip_with(window, fn sample, weight -> {sample * weight, 0.0} end)
      |> fft(size)
      |> Enum.take(div(size, 2))
      |> Enum.map(fn {re, im} -> 10 * :math.log10(re * re + im * im + 1.0e-12) end)
    end
  end

  defp fft([x], 1), do: [x]

  defp fft(xs, n) do
    {evens, odds} = deinterleave(xs)
    half = div(n, 2)
    angle = -2 * :math.pi() / n
    step = {:math.cos(angle), :math.sin(angle)}
    butterflies(fft(evens, half), fft(odds, half), {1.0, 0.0}, step, [], [])
  end

  defp deinterleave([]), do: {[], []}

  defp deinterleave([even, odd | rest]) do
    {evens, odds} = deinterleave(rest)
    {[even | evens], [odd | odds]}
  end

  defp butterflies([], [], _twiddle, _step, low, high), do: Enum.reverse(low, Enum.reverse(high))

  defp butterflies([e | evens], [o | odds], twiddle, step, low, high) do
    t = mul(twiddle, o)
    butterflies(evens, odds, mul(twiddle, step), step, [add(e, t) | low], [sub(e, t) | high])
  end

  defp add({a, b}, {c, d}), do: {a + c, b + d}
  defp sub({a, b}, {c, d}), do: {a - c, b - d}
  defp mul({a, b}, {c, d}), do: {a * c - b * d, a * d + b * c}

  defp signal(count) do
    for i <- 1..count, do: :math.sin(i * 0.0627) + 0.3 * :math.sin(i * i * 1.0e-5)
  end
end
