# class: idiomatic
# Matches limit orders by price and time, with gb_trees of queues; returns the trades and depth.
defmodule Bench.OrderBook do
  defmodule Order do
    defstruct [:id, :side, :price, :quantity]
  end

  defmodule Trade do
    defstruct [:maker, :taker, :price, :quantity]
  end

  defstruct buy: :gb_trees.empty(), sell: :gb_trees.empty(), cancelled: MapSet.new(), trades: []

  def input(:small), do: commands(120)
  def input(:large), do: commands(80_000)
  def input(:huge), do: commands(800_000)

  def run(commands) do
    book = Enum.reduce(commands, %__MODULE__{}, &handle/2)
    %{trades: Enum.reverse(book.trades), bids: depth(book.buy), asks: depth(book.sell)}
  end

  defp handle({:cancel, id}, book), do: update_in(book.cancelled, &MapSet.put(&1, id))
  defp handle({:place, order}, book), do: match(book, order)

  defp match(book, %Order{quantity: 0}), do: book

  defp match(book, %Order{} = order) do
    side = opposite(order.side)
    levels = Map.fetch!(book, side)

    with false <- :gb_trees.is_empty(levels),
         {key, queue} <- :gb_trees.smallest(levels),
         {{:value, maker}, queue} <- :queue.out(queue),
         true <- crosses?(order, maker) do
      {book, order, queue} = fill(book, order, maker, queue)

      levels =
        if :queue.is_empty(queue),
          do: :gb_trees.delete(key, levels),
          else: :gb_trees.update(key, queue, levels)

      book |> Map.put(side, levels) |> match(order)
    else
      _ -> Map.update!(book, order.side, &rest(&1, order))
    end
  end

  defp fill(book, order, maker, queue) do
    if maker.id in book.cancelled do
      {update_in(book.cancelled, &MapSet.delete(&1, maker.id)), order, queue}
    else
      quantity = min(order.quantity, maker.quantity)
      trade = %Trade{maker: maker.id, taker: order.id, price: maker.price, quantity: quantity}
      left = maker.quantity - quantity
      queue = if left > 0, do: :queue.in_r(%{maker | quantity: left}, queue), else: queue

      {%{book | trades: [trade | book.trades]}, %{order | quantity: order.quantity - quantity},
       queue}
    end
  end

  defp rest(levels, order) do
    key = if order.side == :buy, do: -order.price, else: order.price

    case :gb_trees.lookup(key, levels) do
      {:value, queue} -> :gb_trees.update(key, :queue.in(order, queue), levels)
      :none -> :gb_trees.insert(key, :queue.from_list([order]), levels)
    end
  end

  defp crosses?(%Order{side: :buy, price: limit}, maker), do: maker.price <= limit
  defp crosses?(%Order{side: :sell, price: limit}, maker), do: maker.price >= limit

  defp opposite(:buy), do: :sell
  defp opposite(:sell), do: :buy

  defp depth(levels) do
    for {key, queue} <- :gb_trees.to_list(levels) do
      {abs(key), queue |> :queue.to_list() |> Enum.map(& &1.quantity) |> Enum.sum()}
    end
  end

  defp commands(count) do
    for id <- 1..count do
      pick = &:erlang.phash2({id, &1}, &1)
      {side, skew} = if pick.(2) == 0, do: {:buy, -5}, else: {:sell, 5}

      order = %Order{
        id: id,
        side: side,
        price: 10_000 + skew + pick.(41),
        quantity: 1 + pick.(200)
      }

      if pick.(10) == 0, do: {:cancel, id - pick.(50)}, else: {:place, order}
    end
  end
end
