# class: idiomatic
# Casts and validates submitted forms in a changeset pipeline; returns each user or the errors.
defmodule Bench.SignupForms do
  defmodule User do
    defstruct [:name, :email, :age, :born, :plan, newsletter: false, interests: []]
  end

  defmodule Changeset do
    defstruct changes: %{}, errors: []
  end

  @types [
    name: :string,
    email: :string,
    age: :integer,
    born: :date,
    plan: {:enum, [:free, :team, :business]},
    newsletter: :boolean,
    interests: {:list, :string}
  ]

  def input(:small), do: forms(10)
  def input(:large), do: forms(10_000)
  def input(:huge), do: forms(100_000)

  def run(forms) do
    for params <- forms do
      params
      |> cast(@types)
      |> require_fields([:name, :email, :plan])
      |> validate(:name, &(String.length(&1) in 2..40), "should be 2 to 40 characters")
      |> validate(:email, &email?/1, "has invalid format")
      |> validate(:age, &(&1 >= 18), "must be at least 18")
      |> apply_changes()
    end
  end

  defp cast(params, types) do
    Enum.reduce(types, %Changeset{}, fn {field, type}, changeset ->
      with value when value not in [nil, ""] <- params[Atom.to_string(field)],
           {:ok, value} <- cast_value(type, value) do
        put_in(changeset.changes[field], value)
      else
        {:error, _} -> add_error(changeset, field, "is invalid")
        _blank -> changeset
      end
    end)
  end

  defp cast_value(:string, value) when is_binary(value), do: {:ok, String.trim(value)}
  defp cast_value(:boolean, value) when value in ~w(true 1 on), do: {:ok, true}
  defp cast_value(:boolean, value) when value in ~w(false 0 off), do: {:ok, false}
  defp cast_value(:date, value), do: Date.from_iso8601(value)

  defp cast_value(:integer, value) do
    case Integer.parse(value) do
      {integer, ""} -> {:ok, integer}
      _ -> {:error, :integer}
    end
  end

  defp cast_value({:enum, atoms}, value) do
    Enum.find_value(atoms, {:error, :enum}, &(to_string(&1) == value && {:ok, &1}))
  end

  defp cast_value({:list, type}, values) when is_list(values) do
    Enum.reduce_while(Enum.reverse(values), {:ok, []}, fn value, {:ok, acc} ->
      case cast_value(type, value) do
        {:ok, value} -> {:cont, {:ok, [value | acc]}}
        error -> {:halt, error}
      end
    end)
  end

  defp cast_value(type, _value), do: {:error, type}

  defp require_fields(changeset, fields) do
    fields
    |> Enum.reject(
      &(Map.has_key?(changeset.changes, &1) or Keyword.has_key?(changeset.errors, &1))
    )
    |> Enum.reduce(changeset, &add_error(&2, &1, "can't be blank"))
  end

  defp validate(changeset, field, valid?, message) do
    case changeset.changes do
      %{^field => value} ->
        if valid?.(value), do: changeset, else: add_error(changeset, field, message)

      _ ->
        changeset
    end
  end

  defp email?(text) do
    case String.split(text, "@") do
      [user, domain] -> user != "" and String.contains?(domain, ".")
      _ -> false
    end
  end

  defp add_error(changeset, field, message),
    do: %{changeset | errors: [{field, message} | changeset.errors]}

  defp apply_changes(%Changeset{errors: [], changes: changes}), do: {:ok, struct(User, changes)}

  defp apply_changes(%Changeset{errors: errors}) do
    {:error, for({field, message} <- Enum.reverse(errors), do: "#{field} #{message}")}
  end

  defp forms(count) do
    for i <- 1..count do
      %{
        "name" =>
          Enum.at(["Maja Lindqvist", " Tomás Ruiz ", "Wei Chen", "Priya Nair"], rem(i, 4)),
        "email" => if(rem(i, 11) == 0, do: "nobody", else: "user#{i}@mail.example"),
        "age" => if(rem(i, 17) == 0, do: "n/a", else: "#{15 + rem(i * 7, 60)}"),
        "born" => "#{1950 + rem(i, 55)}-0#{1 + rem(i, 9)}-#{10 + rem(i, 21)}",
        "plan" => Enum.at(["free", "team", "free", "business", "free", "team", ""], rem(i, 7)),
        "newsletter" => Enum.at(["on", "false", ""], rem(i, 3)),
        "interests" => Enum.take(["cycling", "jazz ", "baking"], rem(i, 4)),
        "_token" => "t#{i}"
      }
    end
  end
end
