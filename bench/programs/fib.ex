# class: numeric
# Doubly recursive Fibonacci: function calls and small-integer arithmetic.
defmodule Bench.Fib do
  def input(:small), do: 20
  def input(:large), do: 35
  def input(:huge), do: 40

  def run(n), do: fib(n)

  defp fib(0), do: 0
  defp fib(1), do: 1
  defp fib(n), do: fib(n - 1) + fib(n - 2)
end
