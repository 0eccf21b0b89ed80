# class: idiomatic
# Recommends products from what is bought together, by cosine similarity; returns each user's best.
defmodule Bench.Recommender do
  def input(:small), do: purchases(6)
  def input(:large), do: purchases(2_000)
  def input(:huge), do: purchases(20_000)

  def run(purchases) do
    baskets =
      purchases
      |> Enum.reject(& &1.returned)
      |> Enum.group_by(& &1.user, & &1.sku)
      |> Map.new(fn {user, skus} -> {user, Enum.uniq(skus)} end)

    buyers = baskets |> Map.values() |> List.flatten() |> Enum.frequencies()

    together =
      for {_user, skus} <- baskets, a <- skus, b <- skus, a != b, reduce: %{} do
        acc -> update_in(acc, [Access.key(a, %{}), Access.key(b, 0)], &(&1 + 1))
      end

    similar =
      for {a, counts} <- together, into: %{} do
        scores = Enum.map(counts, fn {b, n} -> {b, n / :math.sqrt(buyers[a] * buyers[b])} end)
        {a, scores |> best(8) |> Map.new()}
      end

    Map.new(baskets, fn {user, skus} -> {user, recommend(skus, similar)} end)
  end

  defp recommend(skus, similar) do
    skus
    |> Enum.map(&Map.get(similar, &1, %{}))
    |> Enum.reduce(&Map.merge(&1, &2, fn _sku, x, y -> x + y end))
    |> Map.drop(skus)
    |> best(3)
  end

  defp best(scores, count) do
    scores |> Enum.sort_by(fn {sku, score} -> {score, sku} end, :desc) |> Enum.take(count)
  end

  defp purchases(users) do
    for user <- 1..users, i <- 1..(2 + rem(user, 7)) do
      range = 4 + :erlang.phash2({user, i, :range}, div(users, 2) + 8)
      sku = "SKU-#{:erlang.phash2({user, i}, range)}"
      %{user: user, sku: sku, returned: rem(user + i, 13) == 0}
    end
  end
end
