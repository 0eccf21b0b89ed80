defmodule Niffy.MixProject do
  use Mix.Project

  @spec project() :: keyword()
  def project do
    [
      app: :niffy,
      version: "0.1.0",
      elixir: "~> 1.14",
      description: "Compiles tagged Elixir and Erlang functions to native code",
      elixirc_paths: if(Mix.env() == :test, do: ["lib", "test/support"], else: ["lib"]),
      package: [
        licenses: ["Apache-2.0"],
        links: %{},
        build_tools: ["mix", "rebar3"],
        files: ~w(lib src native mix.exs rebar.config README.md LICENSE)
      ]
    ]
  end

  # Compiled modules need nothing of niffy, so a release does not get OTP's compiler on its account.
  @spec application() :: keyword()
  def application, do: []
end
