# class: numeric
# Solves Black-Scholes for the volatility of each quoted option; returns volatilities and deltas.
defmodule Bench.ImpliedVolatility do
  @rate 0.03
  @tolerance 1.0e-8

  def input(:small), do: quotes(20)
  def input(:large), do: quotes(20_000)
  def input(:huge), do: quotes(200_000)

  def run(quotes) do
    for {option, price} <- quotes do
      case solve(option, price, 0.5, 50) do
        {:ok, sigma} -> {sigma, delta(option, sigma)}
        :error -> nil
      end
    end
  end

  defp solve(_option, _price, _sigma, 0), do: :error

  defp solve(option, price, sigma, tries) do
    error = price(option, sigma) - price
    vega = vega(option, sigma)

    cond do
      abs(error) < @tolerance -> {:ok, sigma}
      vega < @tolerance -> :error
      true -> solve(option, price, max(sigma - error / vega, 0.01), tries - 1)
    end
  end

  defp price(%{kind: kind, spot: spot, strike: strike, years: years} = option, sigma) do
    d1 = d1(option, sigma)
    d2 = d1 - sigma * :math.sqrt(years)
    discounted = strike * :math.exp(-@rate * years)

    case kind do
      :call -> spot * cdf(d1) - discounted * cdf(d2)
      :put -> discounted * cdf(-d2) - spot * cdf(-d1)
    end
  end

  defp vega(option, sigma), do: option.spot * pdf(d1(option, sigma)) * :math.sqrt(option.years)

  defp delta(%{kind: :call} = option, sigma), do: cdf(d1(option, sigma))
  defp delta(%{kind: :put} = option, sigma), do: cdf(d1(option, sigma)) - 1

  defp d1(%{spot: spot, strike: strike, years: years}, sigma) do
    (:math.log(spot / strike) + (@rate + sigma ** 2 / 2) * years) / (sigma * :math.sqrt(years))
  end

  defp pdf(x), do: :math.exp(-x * x / 2) / :math.sqrt(2 * :math.pi())

  defp cdf(x) when x < 0, do: 1 - cdf(-x)

  defp cdf(x) do
    t = 1 / (1 + 0.2316419 * x)
    tail = 1.781477937 + t * (-1.821255978 + t * 1.330274429)
    1 - pdf(x) * t * (0.319381530 + t * (-0.356563782 + t * tail))
  end

  defp quotes(count) do
    for i <- 1..count do
      option = %{
        kind: if(rem(i, 3) == 0, do: :put, else: :call),
        spot: 100 + rem(i * 7, 13) / 4,
        strike: 80 + 5 * rem(i, 9),
        years: (30 + rem(i * 37, 700)) / 365
      }

      {option, Float.round(price(option, 0.15 + rem(i * 11, 40) / 100), 2)}
    end
  end
end
