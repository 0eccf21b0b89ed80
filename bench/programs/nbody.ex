# class: numeric
# Integrates the orbits of the Sun and the four giant planets; returns energies and final bodies.
defmodule Bench.Nbody do
  @solar_mass 4 * :math.pi() * :math.pi()
  @days_per_year 365.24
  @dt 0.01

  # Position in AU, velocity in AU per day, mass in solar masses.
  @planets [
    {{4.841431442464721, -1.1603200440274284, -0.10362204447112311},
     {0.001660076642744037, 0.007699011184197404, -6.90460016972063e-5}, 9.547919384243266e-4},
    {{8.34336671824458, 4.124798564124305, -0.4035234171143214},
     {-0.002767425107268624, 0.004998528012349172, 2.3041729757376393e-5}, 2.858859806661308e-4},
    {{12.894369562139131, -15.111151401698631, -0.22330757889265573},
     {0.002964601375647612, 0.0023784717395948095, -2.9658956854023756e-5}, 4.366244043351563e-5},
    {{15.379697114850917, -25.919314609987964, 0.17925877295037118},
     {0.0026806777249038932, 0.001628241700382423, -9.515922545197159e-5}, 5.1513890204661145e-5}
  ]

  def input(:small), do: {solar_system(), 25}
  def input(:large), do: {solar_system(), 50_000}
  def input(:huge), do: {solar_system(), 500_000}

  def run({bodies, steps}) do
    final = advance(bodies, steps)
    {energy(bodies), energy(final), final}
  end

  defp advance(bodies, 0), do: bodies
  defp advance(bodies, steps), do: bodies |> step() |> advance(steps - 1)

  defp step([]), do: []

  defp step([body | others]) do
    {{x, y, z, vx, vy, vz, m}, others} = interact(body, others, [])
    [{x + @dt * vx, y + @dt * vy, z + @dt * vz, vx, vy, vz, m} | step(others)]
  end

  defp interact(body, [], done), do: {body, Enum.reverse(done)}

  defp interact({x, y, z, vx, vy, vz, m}, [{x2, y2, z2, vx2, vy2, vz2, m2} | rest], done) do
    dx = x - x2
    dy = y - y2
    dz = z - z2
    squared = dx * dx + dy * dy + dz * dz
    magnitude = @dt / (squared * :math.sqrt(squared))
    pull = m2 * magnitude
    push = m * magnitude

    body = {x, y, z, vx - dx * pull, vy - dy * pull, vz - dz * pull, m}
    other = {x2, y2, z2, vx2 + dx * push, vy2 + dy * push, vz2 + dz * push, m2}
    interact(body, rest, [other | done])
  end

  defp energy([]), do: 0.0

  defp energy([{x, y, z, vx, vy, vz, m} | others]) do
    potential =
      Enum.reduce(others, 0.0, fn {x2, y2, z2, _, _, _, m2}, sum ->
        {dx, dy, dz} = {x - x2, y - y2, z - z2}
        sum + m * m2 / :math.sqrt(dx * dx + dy * dy + dz * dz)
      end)

    0.5 * m * (vx * vx + vy * vy + vz * vz) - potential + energy(others)
  end

  defp solar_system do
    planets =
      for {{x, y, z}, {vx, vy, vz}, m} <- @planets do
        {x, y, z, vx * @days_per_year, vy * @days_per_year, vz * @days_per_year, m * @solar_mass}
      end

    {px, py, pz} =
      Enum.reduce(planets, {0.0, 0.0, 0.0}, fn {_, _, _, vx, vy, vz, m}, {px, py, pz} ->
        {px + vx * m, py + vy * m, pz + vz * m}
      end)

    sun = {0.0, 0.0, 0.0, -px / @solar_mass, -py / @solar_mass, -pz / @solar_mass, @solar_mass}
    [sun | planets]
  end
end
