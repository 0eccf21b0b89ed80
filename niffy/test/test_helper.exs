# Nearly all the time goes to the VMs and compilers that the tests start.
missing = for tool <- [:rebar3, :dialyzer], !System.find_executable("#{tool}"), do: tool

# These build eirc from nothing, which takes many minutes: mix test --only install
ExUnit.start(
  timeout: :infinity,
  max_cases: System.schedulers_online(),
  exclude: [:install | missing]
)
