//! A temporary directory with an awkward name, and commands that run in it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

pub const WOOHOO: &str = "-module(m).
-export([woohoo/1, other/0]).
woohoo(1) -> woo;
woohoo(2) -> 1;
woohoo(A) -> A + 2.
other() -> ok.
";

pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::Builder::new().prefix("eirc 'é' ").tempdir().unwrap());
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command =
            Command::new(if program == "eirc" { env!("CARGO_BIN_EXE_eirc") } else { program });
        command.args(args).current_dir(&self.0).env("LC_ALL", "C.UTF-8");
        command
    }

    pub fn run(&self, program: &str, args: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(program, args).output().unwrap();
        let text = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert!(status.success(), "{program} {args:?}: {text}");
        text
    }

    /// Runs matches, which must hold without a word from the VM.
    pub fn check(&self, directory: &str, code: &str) {
        let code = format!("{code}, logger_std_h:filesync(default), halt().");
        assert_eq!(self.run("erl", &["-noshell", "-pa", directory, "-eval", &code]), "");
    }

    pub fn contents(&self, directory: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = fs::read_dir(self.path(directory)).unwrap().map(|entry| entry.unwrap().path());
        let mut all: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect();
        all.sort();
        all
    }
}

pub fn native(module: &str, functions: &str) -> String {
    format!("#{{native := [{functions}], beam := []}} = {module}:'__niffy__'()")
}

pub fn refusal(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let text = String::from_utf8(stderr).unwrap();
    assert_eq!((status.code(), stdout.len()), (Some(1), 0), "{text}");
    assert!(text.starts_with("error: ") && text.matches("error: ").count() == 1, "{text}");
    text
}
