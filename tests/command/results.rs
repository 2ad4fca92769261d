//! What a run writes, and that its options change no answer.

use serde_json::json;

use crate::Folder;

const LLOYD: &str = "run kmeans data=data.csv init=init.csv";

fn four_points() -> Folder {
    Folder::with(&[("data.csv", "x\n0\n2\n3\n10\n"), ("init.csv", "0\n2\n")])
}

fn grid(side: usize) -> Vec<f32> {
    (0..side * side).flat_map(|cell| [cell / side, cell % side].map(|at| at as f32 * 0.1)).collect()
}

#[test]
fn arrays_go_to_files_and_scalars_to_the_report() {
    let folder = four_points();
    let printed = folder.run(&format!("{LLOYD} max_iter=1 --out out --report report.json"));
    assert_eq!(printed, "cost = 33.0\n");
    assert_eq!(folder.files_in("out"), ["centers.csv", "labels.csv"]);
    assert_eq!(folder.read("out/centers.csv"), "x1\n0.0\n5.0\n");
    assert_eq!(folder.read("out/labels.csv"), "labels\n0\n0\n1\n1\n");

    let report: serde_json::Value = folder.read("report.json").parse().unwrap();
    assert_eq!(report["results"], json!({ "cost": 33.0 }));
    assert_eq!((&report["iterations"], &report["stopped"]), (&json!(1), &json!("limit")));
    assert_eq!(report["relations"]["nearest"]["pairs"], 16);
    assert!(["read", "solve", "write"].iter().all(|phase| report["seconds"][phase].is_f64()));
}

#[test]
fn a_relation_is_one_csv_file_or_three_arrays() {
    let folder = four_points();
    let radius = "run radius queries=data.csv targets=init.csv r=1";
    folder.run(&format!("{radius} --out text"));
    assert_eq!(
        folder.read("text/neighbors.csv"),
        "query,target,distance\n0,0,0.0\n1,1,0.0\n2,1,1.0\n3,,\n"
    );
    folder.run(&format!("{radius} --out arrays --format npy"));
    let parts = ["distance", "offsets", "target"].map(|part| format!("neighbors.{part}.npy"));
    assert_eq!(folder.files_in("arrays"), parts);
}

#[test]
fn a_saved_result_can_be_the_next_input() {
    let folder = four_points();
    let first = folder.report(&format!("{LLOYD} --save centers=found.npy --save cost=cost.csv"));
    let again = folder.report("run kmeans data=data.csv init=found.npy");
    assert_eq!(again["results"], first["results"]);
    assert_eq!((&again["iterations"], &again["stopped"]), (&json!(1), &json!("until")));
    assert_eq!(folder.read("cost.csv"), format!("cost\n{}\n", first["results"]["cost"]));
}

#[test]
fn points_can_come_from_a_pipe_and_from_chosen_columns() {
    let folder = Folder::with(&[("table.csv", "x,mass\n0,3\n4,1\n")]);
    let command =
        "run weighted_kmeans data=- weights=table.csv k=1 --columns weights=mass --save centers=-";
    assert_eq!(folder.pipe(command, "0\n4\n").stdout, b"x1\n1.0\n");
}

#[test]
fn the_columns_of_two_files_are_matched_by_name() {
    let folder = Folder::with(&[("a.csv", "x,y\n1,5\n"), ("b.csv", "y,x\n5,1\n")]);
    assert_eq!(folder.run("run hausdorff a=a.csv b=b.csv --out out"), "distance = 0.0\n");
    let chosen = folder.report("run hausdorff a=a.csv b=b.csv --columns b=y,x");
    assert_eq!(chosen["results"]["distance"], 32f64.sqrt());
}

#[test]
fn an_empty_cluster_is_noted_on_standard_error() {
    let folder = Folder::with(&[("data.csv", "0\n1\n10\n12\n"), ("init.csv", "0.5\n10.5\n500\n")]);
    let output = folder.pipe(&format!("{LLOYD} --save centers=-"), "");
    assert_eq!(output.stdout, b"x1\n0.5\n11.0\n500.0\n");
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("note: a row of `centers` had an empty group")
    );
}

#[test]
fn only_inputs_that_are_all_f32_compute_in_f32() {
    let folder = four_points();
    folder.write_f32("narrow.npy", &[0.1, 0.2], 1);
    assert_eq!(folder.report("run knn queries=narrow.npy targets=narrow.npy")["float"], "f32");
    assert_eq!(folder.report("run knn queries=narrow.npy targets=data.csv")["float"], "f64");
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let folder = Folder::with(&[]);
    folder.write_f32("grid.npy", &grid(100), 2);
    let run = |threads: usize| {
        let cost =
            folder.run(&format!("run kmeans data=grid.npy k=7 --threads {threads} --out out"));
        [cost, folder.read("out/centers.csv"), folder.read("out/labels.csv")]
    };
    let alone = run(1);
    assert!([2, 3, 8].into_iter().all(|threads| run(threads) == alone));
}

#[test]
fn the_plan_changes_no_byte() {
    let folder = Folder::with(&[]);
    folder.write_f32("grid.npy", &grid(60), 2);
    let run =
        |plan| folder.run(&format!("run knn_graph data=grid.npy --plan {plan} --save neighbors=-"));
    assert!(run("auto") == run("dense") && run("paper") == run("dense"));
    let report = folder.report("run knn_graph data=grid.npy --plan dense");
    assert_eq!(report["relations"]["neighbors"]["plan"], "dense");
}

#[test]
fn counts_need_no_room_for_the_pairs() {
    let folder = Folder::with(&[]);
    let mut random = fastrand::Rng::with_seed(1);
    folder.write_f32("square.npy", &Vec::from_iter((0..100_000).map(|_| random.f32())), 2);
    let counts =
        folder.run("run neighbor_counts data=square.npy r=2 --memory 64MB --save counts=-");
    assert!(counts == format!("counts\n{}", "49999\n".repeat(50_000)));
}

#[test]
fn a_cell_is_a_side_or_sides_or_a_file_of_vectors() {
    let folder = Folder::with(&[("x.csv", "0,0\n9,0\n0,9\n"), ("slab.txt", "10 0\n")]);
    let pairs = |cell: &str| {
        let command =
            format!("run periodic_pairs positions=x.csv cutoff=1 lattice={cell} --verify");
        folder.run(&format!("{command} --save shifts=-"))
    };
    assert_eq!(pairs("10"), "x1,x2\n-1.0,0.0\n0.0,-1.0\n1.0,0.0\n0.0,1.0\n");
    assert_eq!(pairs("10,inf"), "x1,x2\n-1.0,0.0\n1.0,0.0\n");
    assert_eq!(pairs("slab.txt"), pairs("10,inf"));

    folder.write("flat.txt", "1 1\n2 2\n");
    for (cell, cause) in [
        ("0", "`lattice`: a side of a cell must be above 0"),
        ("1,2,3", "the cell has 3 dimensions, but the points have 2"),
        ("flat.txt", "flat.txt: the cell is flat"),
    ] {
        folder
            .refuses(&format!("run periodic_pairs positions=x.csv cutoff=1 lattice={cell}"), cause);
    }
}

#[test]
fn a_pose_that_is_written_reads_back_as_a_guess() {
    let folder = Folder::with(&[("a.csv", "0,0\n8,0\n0,4\n"), ("b.csv", "1,0\n9,0\n1,4\n")]);
    let icp = "run icp source=a.csv model=b.csv";
    for file in ["pose.csv", "pose.npy"] {
        folder.run(&format!("{icp} --save pose={file}"));
        let report = folder.report(&format!("{icp} guess={file} max_distance=0.1"));
        assert_eq!(
            (&report["iterations"], &report["results"]["inliers"]),
            (&json!(1), &json!(1.0))
        );
    }
    folder.refuses(&format!("{icp} guess=a.csv"), "a.csv: a transform is a 3 × 3 or 4 × 4 matrix");
}
