//! The manual's specs are checked and its commands are run. Its Rust is run as doctests.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::Folder;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The sample data, and small stand-ins for the files that the manual takes a user to have.
fn folder() -> Folder {
    let blobs = include_str!("../../examples/data/blobs.csv");
    let lattice: Vec<_> = (0..64u8)
        .flat_map(|at| [at % 4, at / 4 % 4, at / 16])
        .map(|at| 1.5 * f32::from(at))
        .collect();
    let atoms: String =
        lattice.chunks(3).map(|at| format!("{},{},{}\n", at[0], at[1], at[2])).collect();
    let folder = Folder::with(&[
        ("points.csv", blobs),
        ("monday.csv", blobs),
        ("atoms.csv", &atoms),
        ("v.csv", &"0,0,0\n".repeat(64)),
        ("cell.csv", "6,0,0\n0,6,0\n0,0,6\n"),
        ("roads.gr", "p sp 20 2\na 1 17 5\na 2 17 7\n"),
        ("from.csv", "1\n"),
        ("to.csv", "17\n"),
        ("homes.txt", "1\n2\n"),
    ]);
    ["scan.npy", "map.npy", "fcc.npy"].iter().for_each(|name| folder.write_f32(name, &lattice, 3));
    folder.write_f32("v.npy", &[0.0; 192], 3);
    folder.run("run kmeans data=points.csv --plot photo.png");
    fs::create_dir_all(folder.0.path().join("examples/data")).unwrap();
    for file in fs::read_dir(Path::new(ROOT).join("examples/data")).unwrap().flatten() {
        folder.write(
            &format!("examples/data/{}", file.file_name().display()),
            fs::read(file.path()).unwrap(),
        );
    }
    folder
}

#[test]
fn every_spec_checks_and_every_command_succeeds() {
    let (folder, mut tried) = (folder(), 0);
    let pages =
        fs::read_dir(Path::new(ROOT).join("docs")).unwrap().flatten().map(|page| page.path());
    for page in pages.filter(|page| page.is_file()).chain([Path::new(ROOT).join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        for (kind, block) in
            text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
        {
            let script = block.replace("cargo run --release -- ", "topc ");
            if kind == "top" {
                let name = block
                    .lines()
                    .next()
                    .and_then(|line| line.strip_prefix("// "))
                    .unwrap_or("spec.top");
                folder.write(name, block);
                folder.run(&format!("check {name}"));
            } else if kind == "sh" && script.contains("topc ") && !script.contains("bench/") {
                let script = format!("topc() {{ \"$TOPC\" \"$@\"; }}\n{script}");
                let mut shell = Command::new("bash");
                shell
                    .args(["-eo", "pipefail", "-c", &script])
                    .env("TOPC", env!("CARGO_BIN_EXE_topc"));
                let output = shell.current_dir(folder.0.path()).output().unwrap();
                assert!(
                    output.status.success(),
                    "{}:\n{block}{}",
                    page.display(),
                    String::from_utf8_lossy(&output.stderr)
                );
            } else {
                continue;
            }
            tried += 1;
        }
    }
    assert!(tried >= 20, "only {tried} snippets were found");
}
