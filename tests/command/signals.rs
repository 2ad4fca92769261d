//! Runs that are cut short.
#![cfg(unix)]

use std::io::Read;
use std::process::{Command, Stdio};

use crate::Folder;

fn topc(folder: &Folder, command: &str) -> Command {
    let mut topc = Command::new(env!("CARGO_BIN_EXE_topc"));
    topc.args(command.split(' ')).current_dir(folder.0.path());
    topc.stdout(Stdio::piped()).stderr(Stdio::piped());
    topc
}

fn folder() -> Folder {
    let folder = Folder::with(&[]);
    folder.write_f32("line.npy", &Vec::from_iter((0..20_000u16).map(f32::from)), 1);
    folder
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = folder();
    let mut child =
        topc(&folder, "run knn_graph data=line.npy --save neighbors=-").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 5]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn an_interrupted_run_leaves_no_file() {
    let folder = folder();
    // A report to a pipe that nobody opens holds the run just before its files are renamed.
    assert!(Command::new("mkfifo").arg(folder.0.path().join("pipe")).status().unwrap().success());
    let command = topc(&folder, "run knn_graph data=line.npy --out out --report pipe");
    // The handler is set only where no signal is ignored, which a test runner may have changed.
    let mut with_signals = Command::new("perl");
    with_signals.args(["-e", "$SIG{$_} = 'DEFAULT' for qw(INT TERM HUP); exec @ARGV"]);
    with_signals.arg(command.get_program()).args(command.get_args()).current_dir(folder.0.path());
    let mut child = with_signals.spawn().unwrap();
    while folder.files_in("out").is_empty() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(folder.files_in("out"), [""; 0]);
}
