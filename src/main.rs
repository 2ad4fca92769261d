//! The `topc` command.

use std::io::{self, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    match topc::Command::main() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "{error}");
            ExitCode::FAILURE
        }
    }
}
