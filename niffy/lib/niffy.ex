defmodule Niffy do
  @moduledoc """
  Compiles the functions that you tag to native code.

      defmodule Demo do
        use Niffy

        @niffy true
        def fib(n) when n < 2, do: n
        def fib(n), do: fib(n - 1) + fib(n - 2)
      end

  A tagged function gives the same values, exceptions and side effects as before. What it calls, in
  this module or any other, is compiled with it, so tag only the function where the work starts.

  ## Tags

  A tag goes before the first clause of a `def` or `defp`, and covers all its clauses and default
  arguments.

    * `@niffy true` runs the function on the caller's scheduler, where it yields as BEAM code does.
    * `@niffy schedule: :dirty_cpu` runs it on a dirty CPU scheduler.
    * `@niffy false` does nothing, which lets a condition decide.

  ## Seeing what happened

    * `Demo.__niffy__()` tells which functions are native in this VM, and why any is not.
    * `compare/3` measures a function against its BEAM version.
    * `mix niffy.explain` lists the calls that go back into the VM.

  ## Environment

    * `NIFFY=off` gives plain BEAM code, when compiling or when running.
    * `NIFFY_EIRC` names a compiler to use, in place of building one with cargo.
    * `NIFFY_BACKEND` is `llvm` or `cranelift`.
    * `NIFFY_FLAGS` holds more options for eirc, such as `--cpu native`.
  """

  @doc false
  @spec __using__(keyword()) :: Macro.t()
  defmacro __using__(options) do
    if options != [], do: Niffy.Tags.refuse(__CALLER__, "use Niffy takes no options")

    quote do
      Module.register_attribute(__MODULE__, :niffy, [])
      Module.register_attribute(__MODULE__, :niffy_tags, accumulate: true, persist: true)
      @compile {:core_transform, :niffy_transform}
      @compile {:debug_info, true}
      @on_definition Niffy.Tags
      @before_compile Niffy
    end
  end

  @doc false
  @spec __before_compile__(Macro.Env.t()) :: Macro.t()
  defmacro __before_compile__(env) do
    tagged? = Niffy.Tags.finish(env)

    if Niffy.Project.compiling?(),
      do: Niffy.Project.enrol(env, tagged?),
      else: Module.put_attribute(env.module, :after_compile, Niffy.Script)

    if tagged?, do: status_function(env.module)
  end

  # The core transform replaces this, unless niffy is off. It is here so that Elixir's checker knows the
  # function, and opaque so that no checker takes this answer for the only one.
  @spec status_function(module()) :: Macro.t()
  defp status_function(module) do
    tags = Module.get_attribute(module, :niffy_tags)
    beam = for {{name, arity}, _} <- Enum.sort(tags), uniq: true, do: {name, arity, :off}
    status = :erlang.term_to_binary(%{native: [], beam: beam})

    quote generated: true, line: 0 do
      @doc false
      def __niffy__, do: :erlang.binary_to_term(unquote(status))
    end
  end

  @doc """
  Runs a tagged function natively and as BEAM code, checks that they agree, and prints the speed-up
  and the lines that call into the VM.

      Niffy.compare(&Demo.fib/1, [30])

  The function runs many times, so it should have no side effects. If the two versions disagree, or
  the function is not native, this raises.

  ## Options

    * `:time` - about how many milliseconds to spend on each version. The default is 250.
    * `:print` - whether to print the report. The default is `true`.
  """
  @spec compare(function(), [term()], time: pos_integer(), print: boolean()) :: %{
          speedup: float(),
          native_ns: float(),
          beam_ns: float(),
          trips: non_neg_integer()
        }
  def compare(fun, args, options \\ []) when is_function(fun, length(args)) do
    Niffy.Compare.run(fun, args, Keyword.validate!(options, time: 250, print: true))
  end
end
