defmodule Sandbox do
  @moduledoc false
  # Projects in temporary directories, and the real tools run on them.

  import ExUnit.Assertions

  @niffy Path.expand("../..", __DIR__)
  @unset for name <-
               ~w(MIX_ENV MIX_BUILD_ROOT MIX_BUILD_PATH NIFFY LLVM_SYS_221_PREFIX LLVM_SYS_191_PREFIX),
             do: {name, nil}

  @spec niffy() :: Path.t()
  def niffy, do: @niffy

  @spec dependency() :: String.t()
  def dependency, do: "{:niffy, path: #{inspect(@niffy)}}"

  @spec new(%{Path.t() => String.t()}) :: Path.t()
  def new(files) do
    name = "niffy test #{System.pid()}-#{System.unique_integer([:positive])}"
    directory = Path.join(System.tmp_dir!(), name)
    File.mkdir!(directory)
    ExUnit.Callbacks.on_exit(fn -> File.rm_rf!(directory) end)
    write(directory, files)
  end

  @spec write(Path.t(), %{Path.t() => String.t()}) :: Path.t()
  def write(directory, files) do
    for {name, text} <- files, path = Path.join(directory, name) do
      File.mkdir_p!(Path.dirname(path))
      File.write!(path, text)
    end

    directory
  end

  @doc "Mix and rebar3 go by times in whole seconds."
  @spec edit(Path.t(), %{Path.t() => String.t()}) :: Path.t()
  def edit(directory, files) do
    Process.sleep(1100)
    write(directory, files)
  end

  @spec mix_exs(atom(), String.t(), String.t()) :: String.t()
  def mix_exs(app, dependencies \\ dependency(), more \\ "") do
    """
    defmodule #{Macro.camelize("#{app}")}.MixProject do
      use Mix.Project
      def project, do: [app: :#{app}, version: "1.0.0", deps: [#{dependencies}], #{more}]
    end
    """
  end

  @doc "The source of a module whose one function, `run(x)`, is tagged."
  @spec tagged(String.t(), String.t()) :: String.t()
  def tagged(module, body),
    do: "defmodule #{module} do\n  use Niffy\n  @niffy true\n  def run(x), do: #{body}\nend\n"

  @spec plain(String.t(), String.t()) :: String.t()
  def plain(module, body), do: "defmodule #{module} do\n  def run(x), do: #{body}\nend\n"

  @spec run(Path.t(), [String.t()], keyword()) :: {String.t(), non_neg_integer()}
  def run(directory, [command | args], env \\ []) do
    env = Map.merge(Map.new(@unset), Map.new(env, fn {name, value} -> {"#{name}", value} end))
    System.cmd(command, args, cd: directory, env: env, stderr_to_stdout: true)
  end

  @spec run!(Path.t(), [String.t()], keyword()) :: String.t()
  def run!(directory, command, env \\ []) do
    {output, status} = run(directory, command, env)
    assert status == 0, "#{Enum.join(command, " ")} failed:\n#{output}"
    output
  end

  @doc "Elixir code that has `assert` and `native?/1`."
  @spec checks(String.t()) :: String.t()
  def checks(code) do
    """
    import ExUnit.Assertions, warn: false
    native? = fn module -> match?(%{native: [_ | _], beam: []}, module.__niffy__()) end
    _ = native?
    #{code}
    if Process.whereis(Logger), do: Logger.flush(), else: :logger_std_h.filesync(:default)
    """
  end

  @spec check!(Path.t(), String.t(), keyword()) :: String.t()
  def check!(directory, code, env \\ []),
    do: run!(directory, ["mix", "run", "-e", checks(code)], env)

  @spec erl!(Path.t(), [String.t()], String.t(), keyword()) :: String.t()
  def erl!(directory, paths, code, env \\ []) do
    finish = "logger_std_h:filesync(default), halt()."
    run!(directory, ["erl", "-noshell", "-pa"] ++ paths ++ ["-eval", "#{code}, #{finish}"], env)
  end

  @doc "Copies these files and directories of `from` into a directory."
  @spec copy(Path.t(), Path.t(), [Path.t()]) :: Path.t()
  def copy(directory, from, parts) do
    File.mkdir_p!(directory)
    for part <- parts, do: File.cp_r!(Path.join(from, part), Path.join(directory, part))
    directory
  end

  @doc "A git repository with niffy in its subdirectory, and these other files."
  @spec repository(%{Path.t() => String.t()}) :: Path.t()
  def repository(files) do
    directory = new(files)
    copy(Path.join(directory, "niffy"), @niffy, ~w(lib src mix.exs rebar.config))
    commit(directory)
  end

  @spec commit(Path.t()) :: Path.t()
  def commit(directory) do
    run!(directory, ~w(git init -q -b main))
    run!(directory, ~w(git add .))
    run!(directory, ~w(git -c user.name=Test -c user.email=test@example.com commit -qm Start))
    directory
  end

  @doc "A PATH on which these shell scripts come first."
  @spec path_with(%{String.t() => String.t()}) :: String.t()
  def path_with(scripts) do
    directory = new(Map.new(scripts, fn {name, text} -> {name, "#!/bin/sh\n#{text}\n"} end))
    for {name, _} <- scripts, do: File.chmod!(Path.join(directory, name), 0o755)
    directory <> ":" <> System.fetch_env!("PATH")
  end

  @doc "Scripts for `path_with/1` that hide every LLVM."
  @spec no_llvm() :: %{String.t() => String.t()}
  def no_llvm, do: Map.new(~w(llvm-config llvm-config-19 llvm-config-22), &{&1, "exit 127"})

  @spec eirc() :: Path.t()
  def eirc, do: :niffy_toolchain.eirc() |> elem(1) |> to_string()

  @spec files(Path.t(), String.t()) :: [Path.t()]
  def files(directory, pattern), do: Path.wildcard(Path.join(directory, pattern))

  @spec count(String.t(), String.t()) :: non_neg_integer()
  def count(text, part), do: length(:binary.matches(text, part))
end
