//! The VM that compiles Erlang for us and finds modules. `niffy_server` is the other end.

use crate::cache::Cache;
use crate::etf::{Term, tuple};
use anyhow::{Context, Result, anyhow, bail};
use std::env;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/erlang_sources.rs"));

/// Moves our two pipes to descriptors 3 and 4, where nothing that the VM prints can get into them.
const START: &str = r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#;

pub struct Otp {
    requests: Box<dyn Write>,
    replies: Box<dyn Read>,
    /// None when the VM started us.
    helper: Option<Child>,
}

impl Otp {
    pub fn hosted() -> Otp {
        Otp { requests: Box::new(io::stdout()), replies: Box::new(io::stdin()), helper: None }
    }

    pub fn start(cache: &Cache) -> Result<Otp> {
        let erl = find_erl().context(
            "cannot find `erl` on PATH\n  eirc needs the Erlang/OTP release that will run the code",
        )?;
        let sources: Vec<_> = SOURCES.iter().map(|(name, text)| (*name, text.as_bytes())).collect();
        let mut helper = Command::new("/bin/sh")
            .args(["-c", START, "sh"])
            .arg(erl)
            .args(["+fnu", "+Bd", "+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none"])
            .args(["+hms", "200000", "-noinput", "-boot", "no_dot_erlang"])
            .args(["-eval", include_str!("boot.eval"), "-extra"])
            .arg(cache.directory("erlang", &sources)?)
            .env("ERL_CRASH_DUMP_SECONDS", "0")
            // These are for the user's own node: a name in them, say, would clash.
            .env_remove("ERL_FLAGS")
            .env_remove("ERL_AFLAGS")
            .env_remove("ERL_ZFLAGS")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start `erl`")?;
        let pipes = helper.stdin.take().zip(helper.stdout.take());
        let (requests, replies) = pipes.context("cannot talk to `erl`")?;
        Ok(Otp { requests: Box::new(requests), replies: Box::new(replies), helper: Some(helper) })
    }

    /// Lets the VM work while we do. The next `receive` gives the answer.
    pub fn send(&mut self, request: &Term) -> Result<()> {
        let bytes = request.encode();
        let length = u32::try_from(bytes.len()).context("the module is too large")?;
        let packet = [&length.to_be_bytes(), bytes.as_slice()].concat();
        self.requests.write_all(&packet).and_then(|()| self.requests.flush()).map_err(stopped)
    }

    pub fn receive(&mut self) -> Result<Term> {
        let mut length = [0; 4];
        self.replies.read_exact(&mut length).map_err(stopped)?;
        let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
        self.replies.read_exact(&mut bytes).map_err(stopped)?;
        let reply = Term::decode(&bytes).ok_or_else(unexpected)?;
        if let ("crash", [_, Term::Binary(text)]) = (reply.tag(), reply.elements()) {
            bail!("niffy failed, which is a bug of ours: {}", String::from_utf8_lossy(text));
        }
        Ok(reply)
    }

    pub fn ask(&mut self, request: &Term) -> Result<Term> {
        self.send(request)?;
        self.receive()
    }

    /// Writes to the user's standard output, which is the VM's if it started us.
    pub fn print(&mut self, text: &str) -> Result<()> {
        if self.helper.is_none() {
            return self.ask(&tuple!("print", Term::binary(text))).map(drop);
        }
        match io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to standard output"),
        }
    }
}

impl Drop for Otp {
    fn drop(&mut self) {
        // It writes nothing, and may be deep in a compilation that is no longer wanted.
        if let Some(helper) = &mut self.helper {
            let _ = helper.kill().and_then(|()| helper.wait());
        }
    }
}

fn find_erl() -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join("erl")).find(|erl| erl.is_file())
}

fn stopped(_: io::Error) -> anyhow::Error {
    anyhow!("the Erlang VM stopped; eirc needs OTP 25 to 29, with the compiler application")
}

pub fn unexpected() -> anyhow::Error {
    anyhow!("eirc does not understand niffy's answer; they must be of the same version")
}

pub fn path(path: &Path) -> Result<Term> {
    path.to_str().with_context(|| format!("the path {} is not UTF-8", path.display()))?;
    Ok(Term::binary(path.as_os_str().as_bytes()))
}

pub fn paths<P: AsRef<Path>>(all: impl IntoIterator<Item = P>) -> Result<Term> {
    all.into_iter().map(|each| path(each.as_ref())).collect()
}
