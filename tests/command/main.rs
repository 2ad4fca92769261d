//! The `topc` command, run as a user runs it.

mod bad_input;
mod cluster;
mod items;
#[cfg(unix)]
mod manual;
mod pictures;
mod results;
mod signals;

use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;
use top_runtime::io::{self, Staged};

/// A folder to run commands in.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn write_f32(&self, name: &str, values: &[f32], dim: usize) {
        let mut files = Staged::new();
        files.add(self.0.path().join(name), name, &io::Output::matrix(values, dim)).unwrap();
        files.commit().unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn files_in(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join(name)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn pipe(&self, command: &str, input: &str) -> Output {
        let mut topc = Command::new(env!("CARGO_BIN_EXE_topc"));
        topc.args(command.split(' ')).current_dir(self.0.path());
        topc.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = topc.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    /// The standard output of a command that must succeed.
    fn run(&self, command: &str) -> String {
        let output = self.pipe(command, "");
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn report(&self, command: &str) -> Json {
        serde_json::from_str(&self.run(&format!("{command} --report -"))).unwrap()
    }

    /// Runs a command that must fail, without a panic or any result, with `cause` in its message.
    fn refuses(&self, command: &str, cause: &str) {
        let output = self.pipe(command, "");
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            matches!(output.status.code(), Some(1 | 2)),
            "{command}: {}: {message}",
            output.status
        );
        assert!(message.contains(cause), "{command}: `{cause}` is not in: {message}");
        assert!(output.stdout.is_empty(), "{command} printed a result");
    }
}

#[test]
fn the_sample_is_clustered_with_a_summary_of_the_work() {
    let folder = Folder::with(&[("blobs.csv", include_str!("../../examples/data/blobs.csv"))]);
    let summary = folder.run("run kmeans data=blobs.csv k=8 --verify");
    for part in
        ["centers: 8 points of 2", "labels: 2000 values", "cost = ", "nearest: plan ", "% pruned"]
    {
        assert!(summary.contains(part), "`{part}` is not in: {summary}");
    }
}

#[test]
fn a_built_in_spec_can_be_printed_edited_checked_and_compiled() {
    let folder = Folder::with(&[("x.csv", "0\n1\n5\n")]);
    folder.write("mine.top", folder.run("new knn_graph").replace("closest", "farthest"));
    assert_eq!(folder.run("check mine.top"), "");
    let pairs = folder.run("run mine.top data=x.csv k=1 --save neighbors=-");
    assert_eq!(pairs, "query,target,distance\n0,2,5.0\n1,2,4.0\n2,0,5.0\n");
    assert_eq!(folder.run("compile mine.top -o mine.rs"), "");
    assert_eq!(folder.read("mine.rs"), folder.run("compile mine.top"));
    assert!(folder.read("mine.rs").contains("pick_landmark_def(Category::Fixed, problem)"));
}

#[test]
fn explain_adds_the_plan_when_it_has_inputs() {
    let folder = Folder::with(&[("x.csv", "0\n1\n5\n")]);
    let analysis = folder.run("explain kmeans");
    assert!(analysis.contains("category 2") && !analysis.contains("plan"), "{analysis}");
    let planned = folder.run("explain kmeans data=x.csv k=2 --plan dense");
    assert!(planned.starts_with(&analysis) && planned.contains("plan dense"), "{planned}");
}
