defmodule Demo.MixProject do
  use Mix.Project

  @spec project() :: keyword()
  def project do
    [app: :demo, version: "0.1.0", deps: [{:niffy, path: "../../niffy"}]]
  end
end
