defmodule Mix.Tasks.Niffy.Explain do
  @shortdoc "Shows where tagged functions call into the VM, and why"

  @moduledoc """
  Shows what is native in each tagged function, where it calls into the VM and why, and what to change.

      mix niffy.explain
      mix niffy.explain Demo Demo.Parser

  With no module it covers the whole project. For a module with no tags, it shows what tagging every
  public function would give.
  """

  use Mix.Task

  @requirements ["compile"]

  @impl true
  @spec run([String.t()]) :: :ok
  def run(args) do
    {[], modules} = OptionParser.parse!(args, strict: [])

    beams =
      if modules == [],
        do: Niffy.Project.beams(),
        else: Enum.map(modules, &Niffy.Inspection.beam/1)

    if beams == [], do: Mix.shell().info("No function is tagged with @niffy")
    Enum.each(beams, &Niffy.Inspection.eirc(["--explain"], &1))
  end
end
