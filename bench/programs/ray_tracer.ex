# class: idiomatic
# Ray-traces struct shapes behind a protocol, with shadows and reflections; returns a PPM image.
defmodule Bench.RayTracer do
  defmodule Vec do
    defstruct [:x, :y, :z]

    def new(x, y, z), do: %Vec{x: x, y: y, z: z}
    def add(a, b), do: new(a.x + b.x, a.y + b.y, a.z + b.z)
    def sub(a, b), do: new(a.x - b.x, a.y - b.y, a.z - b.z)
    def scale(a, k), do: new(a.x * k, a.y * k, a.z * k)
    def dot(a, b), do: a.x * b.x + a.y * b.y + a.z * b.z
    def normalize(a), do: scale(a, 1.0 / :math.sqrt(dot(a, a)))
  end

  defprotocol Shape do
    @doc "The signed distance along the ray to the surface, or `nil` if the ray misses it."
    def intersect(shape, origin, direction)

    @doc "The unit normal at a point of the surface."
    def normal(shape, point)
  end

  defmodule Sphere do
    defstruct [:center, :radius, :color, :reflectivity]

    defimpl Shape do
      def intersect(%{center: center, radius: radius}, origin, direction) do
        offset = Vec.sub(center, origin)
        along = Vec.dot(offset, direction)
        discriminant = along * along - Vec.dot(offset, offset) + radius * radius
        if discriminant >= 0, do: along - :math.sqrt(discriminant)
      end

      def normal(%{center: center}, point), do: point |> Vec.sub(center) |> Vec.normalize()
    end
  end

  defmodule Plane do
    defstruct [:point, :normal, :color, :reflectivity]

    defimpl Shape do
      def intersect(%{point: point, normal: normal}, origin, direction) do
        slope = Vec.dot(normal, direction)
        if abs(slope) > 1.0e-9, do: Vec.dot(Vec.sub(point, origin), normal) / slope
      end

      def normal(%{normal: normal}, _point), do: normal
    end
  end

  @epsilon 1.0e-6
  @ambient 0.1
  @bounces 3

  def input(:small), do: {scene(), 4, 3}
  def input(:large), do: {scene(), 128, 96}
  def input(:huge), do: {scene(), 405, 304}

  def run({scene, width, height}) do
    for row <- 0..(height - 1), column <- 0..(width - 1), into: "P6 #{width} #{height} 255\n" do
      u = (column + 0.5 - width / 2) / height
      v = (height / 2 - row - 0.5) / height
      color = trace(scene, scene.camera, Vec.normalize(Vec.new(u, v, 1.0)), @bounces)
      <<channel(color.x), channel(color.y), channel(color.z)>>
    end
  end

  defp trace(scene, origin, direction, bounces) do
    hits = for shape <- scene.shapes, t = distance(shape, origin, direction), do: {t, shape}

    case Enum.min_by(hits, &elem(&1, 0), fn -> nil end) do
      nil ->
        scene.sky

      {t, shape} ->
        shade(scene, shape, Vec.add(origin, Vec.scale(direction, t)), direction, bounces)
    end
  end

  defp distance(shape, origin, direction) do
    t = Shape.intersect(shape, origin, direction)
    if t && t > @epsilon, do: t
  end

  defp shade(scene, shape, point, direction, bounces) do
    normal = Shape.normal(shape, point)
    light = Enum.reduce(scene.lights, @ambient, &(&2 + illumination(scene, &1, point, normal)))
    color = Vec.scale(shape.color, light)

    if bounces > 0 and shape.reflectivity > 0 do
      mirrored = Vec.sub(direction, Vec.scale(normal, 2.0 * Vec.dot(direction, normal)))
      reflection = trace(scene, point, mirrored, bounces - 1)

      Vec.add(
        Vec.scale(color, 1.0 - shape.reflectivity),
        Vec.scale(reflection, shape.reflectivity)
      )
    else
      color
    end
  end

  defp illumination(scene, %{direction: direction, intensity: intensity}, point, normal) do
    facing = Vec.dot(normal, direction)

    if facing <= 0 or Enum.any?(scene.shapes, &distance(&1, point, direction)) do
      0.0
    else
      facing * intensity
    end
  end

  defp channel(value), do: round(255 * :math.sqrt(min(value, 1.0)))

  defp scene do
    spheres =
      Stream.iterate(55_001, &rem(&1 * 48_271, 2_147_483_647))
      |> Stream.map(&(rem(&1, 1000) / 1000))
      |> Stream.chunk_every(5)
      |> Enum.take(8)
      |> Enum.with_index(fn [size, depth, r, g, b], index ->
        radius = 0.5 + 0.5 * size

        %Sphere{
          center: Vec.new(index * 1.2 - 4.2, radius, 5.0 + 3.0 * rem(index, 2) + 2.0 * depth),
          radius: radius,
          color: Vec.new(r, g, b),
          reflectivity: rem(index, 3) * 0.3
        }
      end)

    floor = %Plane{
      point: Vec.new(0.0, 0.0, 0.0),
      normal: Vec.new(0.0, 1.0, 0.0),
      color: Vec.new(0.6, 0.6, 0.6),
      reflectivity: 0.2
    }

    %{
      camera: Vec.new(0.0, 1.8, -1.0),
      sky: Vec.new(0.4, 0.6, 0.9),
      shapes: [floor | spheres],
      lights: [
        %{direction: Vec.normalize(Vec.new(-1.0, 2.0, -1.0)), intensity: 0.7},
        %{direction: Vec.normalize(Vec.new(2.0, 1.0, -0.5)), intensity: 0.3}
      ]
    }
  end
end
