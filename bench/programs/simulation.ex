# class: idiomatic
# Ticks a fleet of delivery drones, each a struct with a state machine; returns the fleet.
defmodule Bench.Simulation do
  defmodule Drone do
    @enforce_keys [:id, :speed, :route]
    defstruct [
      :id,
      :speed,
      :route,
      x: 0.0,
      y: 0.0,
      state: :delivering,
      battery: 100,
      wait: 0,
      stats: %{deliveries: 0, charges: 0, distance: 0.0}
    ]
  end

  @low_battery 25

  def input(:small), do: {fleet(3), 120}
  def input(:large), do: {fleet(800), 500}
  def input(:huge), do: {fleet(8_000), 500}

  def run({fleet, ticks}) do
    Enum.reduce(1..ticks, fleet, fn _tick, fleet -> Enum.map(fleet, &tick/1) end)
  end

  defp tick(%Drone{state: :delivering, battery: battery} = drone) when battery < @low_battery do
    %{drone | state: :returning}
  end

  defp tick(%Drone{state: :delivering, route: [stop | rest]} = drone) do
    case fly(drone, stop) do
      {:arrived, drone} -> %{drone | state: :unloading, wait: 3, route: rest ++ [stop]}
      {:flying, drone} -> drone
    end
  end

  defp tick(%Drone{state: :unloading, wait: 0} = drone) do
    update_in(%{drone | state: :delivering}, [Access.key!(:stats), :deliveries], &(&1 + 1))
  end

  defp tick(%Drone{state: :unloading} = drone), do: %{drone | wait: drone.wait - 1}

  defp tick(%Drone{state: :returning} = drone) do
    case fly(drone, {0.0, 0.0}) do
      {:arrived, drone} ->
        %{drone | state: :charging, stats: Map.update!(drone.stats, :charges, &(&1 + 1))}

      {:flying, drone} ->
        drone
    end
  end

  defp tick(%Drone{state: :charging, battery: 100} = drone), do: %{drone | state: :delivering}
  defp tick(%Drone{state: :charging} = drone), do: %{drone | battery: min(drone.battery + 8, 100)}

  defp fly(%Drone{speed: speed} = drone, {x, y}) do
    dx = x - drone.x
    dy = y - drone.y
    distance = :math.sqrt(dx * dx + dy * dy)

    if distance <= speed do
      {:arrived, move(drone, x, y, distance)}
    else
      share = speed / distance
      {:flying, move(drone, drone.x + dx * share, drone.y + dy * share, speed)}
    end
  end

  defp move(drone, x, y, distance) do
    drone = %{drone | x: x, y: y, battery: drone.battery - 1}
    update_in(drone.stats.distance, &(&1 + distance))
  end

  defp fleet(count) do
    Stream.iterate(10_007, &rem(&1 * 48_271, 2_147_483_647))
    |> Stream.chunk_every(13)
    |> Enum.take(count)
    |> Enum.with_index(fn [n | draws], id ->
      route = for [a, b] <- Enum.chunk_every(draws, 2), do: {coordinate(a), coordinate(b)}
      %Drone{id: id, speed: 3.0 + rem(n, 30) / 10, route: route}
    end)
  end

  defp coordinate(n), do: rem(n, 1000) / 10 - 50.0
end
