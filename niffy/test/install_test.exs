defmodule InstallTest do
  # Each of these builds eirc for release, which takes minutes: mix test --only install
  use ExUnit.Case
  import Sandbox

  @moduletag :install

  setup do
    root = new(%{"m.erl" => "-module(m). -export([f/1]). f(X) -> X + 1."})
    run!(root, ["git", "clone", "-q", Path.dirname(niffy()), "checkout"])
    # The other crates stay built here. Ours are built from each new checkout.
    target = Path.expand("../target/install", niffy())
    File.mkdir_p!(target)
    %{root: root, checkout: Path.join(root, "checkout"), target: target}
  end

  @spec assert_compiles_alone(Path.t()) :: String.t()
  defp assert_compiles_alone(root) do
    File.rm_rf!(Path.join(root, "checkout"))
    run!(root, [Path.join(root, "bin/eirc"), "m.erl", "-o", "out"], NIFFY_CACHE: new(%{}))
    erl!(root, ["out"], "2 = m:f(1), \#{native := [{f, 1}]} = m:'__niffy__'()")
  end

  test "with no LLVM, a git dependency gives a native call, and builds eirc once", context do
    cache = new(%{})
    File.ln_s!(context.target, Path.join(cache, "target"))
    env = [NIFFY_EIRC: nil, NIFFY_BACKEND: nil, NIFFY_CACHE: cache, PATH: path_with(no_llvm())]
    git = ~s({:niffy, git: #{inspect(context.checkout)}, subdir: "niffy"})

    [first, second] =
      for _ <- 1..2 do
        project = new(%{"mix.exs" => mix_exs(:fresh, git), "lib/a.ex" => tagged("A", "x + 1")})
        run!(project, ~w(mix deps.get), env)
        check!(project, "assert A.run(1) == 2 and native?.(A)", env)
      end

    assert first =~ "code generator is Cranelift" and first =~ "Compiling eir-passes"
    refute second =~ "eirc"
    [eirc] = files(cache, "eirc/*/bin/eirc")
    refute run!(cache, ["ldd", eirc]) =~ "LLVM"
  end

  test "cargo install --git gives an eirc that works with the checkout gone", context do
    url = "file://" <> URI.encode(context.checkout)
    install = ~w(cargo install --locked --root . eirc --git) ++ [url]
    run!(context.root, install, CARGO_TARGET_DIR: context.target)
    assert_compiles_alone(context.root)
  end

  test "the release archive works with the checkout gone, and the Hex package is whole",
       context do
    %{root: root, checkout: checkout, target: target} = context
    output = run!(checkout, ~w(cargo xtask dist), CARGO_TARGET_DIR: target, NIFFY_EIRC: nil)
    [_, archive] = Regex.run(~r/The archive is (.*)/, output)
    run!(root, ["tar", "-xf", archive, "--strip-components=1"])
    assert_compiles_alone(root)
    assert length(files(root, "completions/*")) == 3

    bundled = ~s({:niffy, path: #{inspect(Path.join(root, "niffy"))}})
    project = new(%{"mix.exs" => mix_exs(:fresh, bundled), "lib/a.ex" => tagged("A", "x + 1")})
    env = [NIFFY_EIRC: nil, PATH: Path.join(root, "bin:") <> System.fetch_env!("PATH")]
    refute check!(project, "assert A.run(1) == 2 and native?.(A)", env) =~ "cargo"

    [_, package] = Regex.run(~r/The Hex package is in (.*)/, output)
    for part <- Mix.Project.config()[:package][:files], do: assert(files(package, part) != [])
    run!(Path.join(package, "native"), ~w(cargo tree --locked --package eirc))
  end
end
