# A rebar3 runs only on the OTP releases that are near the one it was built with.
works? = fn tool ->
  System.find_executable(tool) != nil and
    elem(System.cmd(tool, ["--version"], stderr_to_stdout: true, cd: System.tmp_dir!()), 1) == 0
end

missing = for tool <- [:rebar3, :dialyzer], not works?.("#{tool}"), do: tool

# The tests tagged :install build eirc from nothing, in many minutes: mix test --only install
# In the rest, nearly all the time goes to the VMs and compilers that they start.
ExUnit.start(
  timeout: :infinity,
  max_cases: System.schedulers_online(),
  exclude: [:install | missing]
)
