//! Each mistake gets a message that names its cause, and leaves no output behind.

use crate::Folder;

fn folder() -> Folder {
    Folder::with(&[("x.csv", "0,0\n1,1\n2,2\n"), ("line.csv", "1\n2\n")])
}

#[test]
fn mistakes_in_parameters() {
    let folder = folder();
    for (arguments, cause) in [
        ("k=2", "`kmeans` needs `data=FILE`"),
        ("date=x.csv", "no parameter is called `date`; did you mean `data`?"),
        ("data=x.csv clusters=2", "there are `data`, `k`, `max_iter`, `seed`, `init`"),
        ("data=x.csv k=2 k=3", "`k` is given twice"),
        ("x.csv", "expected NAME=VALUE"),
        ("data=x.csv k=2.5", "`k` must be a whole number"),
        ("data=x.csv k=99999999999999999999", "below 2^53"),
        ("data=x.csv k=-1", "k must be 0 or more"),
        ("data=x.csv k=4", "kmeans.top:7:"),
        ("data=x.csv k=1e12", "kmeans.top:7:"),
        ("data=x.csv k=2 max_iter=-1", "the number of rounds must be 0 or more"),
        ("data=x.csv init=line.csv", "the queries have 2 coordinates but the targets have 1"),
        ("data=- init=-", "only one parameter can read standard input"),
        ("data=absent.csv", "absent.csv"),
    ] {
        folder.refuses(&format!("run kmeans {arguments}"), cause);
    }
    folder.refuses("run radius queries=x.csv targets=x.csv r=nan", "`r` must be a number");
    folder.refuses(
        "run weighted_kmeans data=x.csv weights=x.csv",
        "pick one with --columns weights=",
    );
}

#[test]
fn mistakes_in_options() {
    let folder = folder();
    for (options, cause) in [
        ("--plan fastest", "there is no plan `fastest`"),
        ("--threads 0", "--threads"),
        ("--memory lots", "not a unit of memory"),
        ("--format npy", "--out"),
        ("--save center=c.csv", "did you mean `centers`?"),
        ("--save centers=c.txt", "must end in one of `.csv`, `.npy`"),
        ("--save centers=c.csv --save labels=c.csv", "two outputs go to `c.csv`"),
        ("--columns k=1", "--columns needs a file for `k`"),
        ("--distance euclidian", "did you mean `euclidean`?"),
        ("--distance levenshtein", "`levenshtein` measures strings"),
    ] {
        folder.refuses(&format!("run kmeans data=x.csv k=2 {options}"), cause);
    }
}

#[test]
fn a_cell_that_is_no_finite_number_is_named_by_file_line_and_column() {
    for cell in ["NaN", "inf", "1e999", ""] {
        let folder = Folder::with(&[("bad.csv", &format!("x,y\n0,0\n1,{cell}\n2,2\n"))]);
        folder.refuses("run knn_graph data=bad.csv", "bad.csv, line 3, column 2");
    }
}

#[test]
fn coordinates_out_of_range_never_tie() {
    for targets in ["2e200\n1e200\n", "2e-200\n1e-200\n"] {
        let folder = Folder::with(&[("origin.csv", "0\n"), ("targets.csv", targets)]);
        folder.refuses("run knn queries=origin.csv targets=targets.csv k=1", "out of range");
    }
}

#[test]
fn specs_that_cannot_be_read() {
    let folder = folder();
    folder.refuses("check kmean", "did you mean `kmeans`?");
    folder.refuses("new kmean", "did you mean `kmeans`?");
    folder.refuses("check absent.top", "cannot read absent.top");
    folder.refuses("check x.csv", "expected `problem`, `fn` or `metric`");

    let spec = folder.run("new knn");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    folder.write("saved.top", utf16(&format!("\u{feff}{spec}")));
    assert_eq!(folder.run("check saved.top"), "");
    for bytes in [utf16(&spec), b"// caf\xe9\n".to_vec()] {
        folder.write("saved.top", bytes);
        folder.refuses("check saved.top", "save the file as UTF-8");
    }
    folder.write("huge.top", spec + &" ".repeat(1 << 20));
    folder.refuses("check huge.top", "a spec has at most 262144 bytes");
}

#[test]
fn a_failure_leaves_no_output() {
    let folder = folder();
    folder.refuses("run kmeans data=x.csv k=4 --out out", "kmeans.top");
    folder.refuses("run kmeans data=x.csv k=2 --out out --report absent/report.json", "absent");
    assert_eq!(folder.files_in("out"), [""; 0]);

    folder.write("kept.rs", "kept");
    folder.write("broken.top", "problem p(");
    folder.refuses("compile broken.top -o kept.rs", "broken.top:1:");
    assert_eq!(folder.read("kept.rs"), "kept");
}
