//! Everyday library calls from tagged functions, timed beside the JIT. The cases are in bench/sweep.

use crate::otp::Releases;
use crate::project::{self, Profile};
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Sweep {
    #[command(flatten)]
    releases: Releases,
    /// The numbers of elements
    #[arg(long, value_delimiter = ',', default_value = "10,1000,100000")]
    #[arg(value_parser = clap::value_parser!(u32).range(4..))]
    sizes: Vec<u32>,
    /// Only the cases whose names contain one of these, such as Enum.sort or :json
    names: Vec<String>,
}

impl Sweep {
    /// On the newest of the releases.
    pub fn run(&self) -> Result<()> {
        let otp = self.releases.find()?.pop().context("there is no OTP")?;
        let mut elixir = otp.command("elixir");
        // A scheduler that spins as it waits would count as CPU time.
        elixir.args(["--erl", "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none"]);
        elixir.arg("bench/sweep/sweep.exs").arg(project::eirc(Profile::Release)?);
        let sizes: Vec<String> = self.sizes.iter().map(u32::to_string).collect();
        project::run(elixir.arg(otp.scratch("sweep")).arg(sizes.join(",")).args(&self.names))
    }
}
