defmodule Niffy.Project do
  @moduledoc false
  # Under Mix, a tagged module gets a placeholder for its companion, so that Mix owns the file. When
  # Elixir's compiler is done and every callee is on disk, the real companion takes its place.

  alias Mix.Task.Compiler

  @type result :: {:ok | :noop | :error, [Compiler.Diagnostic.t()]}

  @doc "Where Elixir's compiler is writing modules, if anywhere. It has no public way to tell."
  @spec destination() :: Path.t() | nil
  def destination do
    case Process.get(:elixir_compiler_dest) do
      {path, _} when is_binary(path) -> path
      path when is_binary(path) -> path
      _ -> nil
    end
  end

  @spec compiling?() :: boolean()
  def compiling? do
    destination() != nil and Process.whereis(Mix.ProjectStack) != nil and
      Mix.Project.get() != nil and destination() == Mix.Project.compile_path()
  end

  @spec enrol(Macro.Env.t(), boolean()) :: :ok
  def enrol(env, tagged?) do
    companion = :niffy_unit.companion(env.module)
    if tagged?, do: Module.create(companion, placeholder(env.module), Macro.Env.location(env))
    register()
  end

  @spec placeholder(module()) :: Macro.t()
  defp placeholder(module) do
    quote do
      @moduledoc false
      @compile {:autoload, true}
      @compile {:debug_info, true}
      Module.register_attribute(__MODULE__, :niffy_for, persist: true)
      @niffy_for unquote(module)

      def unquote(:"$stamp")(), do: :placeholder

      def __mix_recompile__? do
        :erlang.apply(Niffy.Project, :recompile?, [unquote(:niffy_transform.is_off())])
      catch
        :error, :undef -> false
      end
    end
  end

  @doc """
  A registration lasts for one run of the compiler. Companions renew it when Mix asks them whether to
  recompile, which it does on every run.
  """
  @spec recompile?(boolean()) :: boolean()
  def recompile?(compiled_off?) do
    register()
    # What was compiled with NIFFY=off has no routing.
    compiled_off? and not :niffy_transform.is_off()
  end

  @spec register() :: :ok
  defp register do
    registered = System.unique_integer([:monotonic])
    Compiler.after_compiler(:elixir, &after_elixir(&1, registered))
  end

  @spec after_elixir(result(), integer()) :: result()
  defp after_elixir({:error, _} = failure, _registered), do: failure

  defp after_elixir({status, diagnostics}, registered) do
    # Every companion registers, and the first to be called does the work of all.
    key = {__MODULE__, Mix.Project.compile_path()}
    last = Process.put(key, System.unique_integer([:monotonic]))

    case if(last == nil or last < registered, do: refresh(), else: []) do
      [] ->
        {status, diagnostics}

      results ->
        errors = for {module, {:error, output}} <- results, do: report(module, output)
        {if(errors == [], do: :ok, else: :error), diagnostics ++ errors}
    end
  end

  @doc "The BEAM files of the tagged modules of the current project, or of an umbrella's applications."
  @spec beams() :: [charlist()]
  def beams do
    directories =
      case Mix.Project.apps_paths() do
        nil ->
          [ebin()]

        apps ->
          for {app, _} <- Enum.sort(apps), do: ~c"#{Mix.Project.build_path()}/lib/#{app}/ebin"
      end

    for directory <- directories,
        {_companion, beam} <- :niffy_build.companions(directory),
        do: beam
  end

  @spec ebin() :: charlist()
  defp ebin, do: to_charlist(Mix.Project.compile_path())

  @spec refresh() :: [{module(), {:ok | :error, binary()}}]
  defp refresh do
    directory = Mix.Project.compile_path()
    inherit = &:niffy_debug_info.inherit(&2, File.read!(Path.join(directory, "#{&1}.beam")))
    announce = &Mix.shell().info("Compiling native code for #{names(&1)}")
    waiting = &Mix.shell().info("Still compiling #{names(&1)}")
    :niffy_build.clean(ebin())

    :niffy_build.refresh(beams(), announce, %{
      dress: &renewing/1,
      finish: inherit,
      waiting: waiting
    })
  end

  @spec names([module()]) :: String.t()
  defp names(modules) when length(modules) > 5, do: "#{length(modules)} modules"
  defp names(modules), do: Enum.map_join(modules, ", ", &inspect/1)

  @spec renewing(map()) :: map()
  defp renewing(manifest) do
    source = [
      ~c"-export(['__mix_recompile__?'/0]).",
      ~c"'__mix_recompile__?'() -> try 'Elixir.Niffy.Project':'recompile?'(false) catch error:undef -> false end."
    ]

    forms =
      for text <- source do
        {:ok, tokens, _} = :erl_scan.string(text)
        {:ok, form} = :erl_parse.parse_form(tokens)
        form
      end

    Map.update!(manifest, :forms, &(&1 ++ forms))
  end

  @spec report(module(), binary()) :: Compiler.Diagnostic.t()
  defp report(module, output) do
    message = "the native build of #{inspect(module)} failed\n#{String.trim_trailing(output)}"
    Mix.shell().error(message)

    %Compiler.Diagnostic{
      compiler_name: "niffy",
      severity: :error,
      message: message,
      file: to_string(module.module_info(:compile)[:source]),
      position: 0
    }
  end
end
