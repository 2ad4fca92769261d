//! Runs on several real processes, over this machine's loopback.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::Folder;

/// Clumps with copies and ties, as CSV.
fn clumps(seed: u64, rows: usize, dim: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut row = || {
        let clump = f64::from(random.u8(..6));
        let cells = (0..dim).map(|axis| {
            (clump * (7 + 3 * axis) as f64 % 17.0 + f64::from(random.u8(..40)) / 10.0).to_string()
        });
        cells.collect::<Vec<_>>().join(",") + "\n"
    };
    (0..rows).map(|_| row()).collect()
}

fn folder() -> Folder {
    Folder::with(&[
        ("a.csv", &clumps(1, 2500, 2)),
        ("b.csv", &clumps(2, 700, 2)),
        ("two.csv", "1,2\n3,4\n"),
    ])
}

/// The parts of a result as one file, under one header.
fn joined(folder: &Folder, out: &str, name: &str, processes: usize) -> String {
    let files = folder.files_in(out);
    if files.contains(&format!("{name}.csv")) {
        return folder.read(&format!("{out}/{name}.csv"));
    }
    let part = |rank| folder.read(&format!("{out}/{name}.part-{rank}-of-{processes}.csv"));
    (1..processes).fold(part(0), |all, rank| all + part(rank).split_once('\n').unwrap().1)
}

fn assert_same_bytes(folder: &Folder, job: &str) {
    let scalars = folder.run(&format!("run {job} --out one"));
    for processes in [2, 3] {
        let out = format!("on{processes}");
        assert_eq!(
            folder.run(&format!("run {job} --out {out} --processes {processes}")),
            scalars,
            "{job}"
        );
        for file in folder.files_in("one") {
            let together = joined(folder, &out, file.trim_end_matches(".csv"), processes);
            assert!(
                together == folder.read(&format!("one/{file}")),
                "{job}: {file} differs on {processes}"
            );
        }
    }
    for out in ["one", "on2", "on3"] {
        _ = std::fs::remove_dir_all(folder.0.path().join(out));
    }
}

#[test]
fn searches_give_the_bytes_of_one_process() {
    let folder = folder();
    for job in [
        "knn_graph data=a.csv k=5",
        "knn_graph data=two.csv k=5",
        "knn queries=b.csv targets=a.csv k=3",
        "knn queries=b.csv targets=two.csv k=3",
        "knn queries=b.csv targets=a.csv k=3 --distance haversine",
        "knn queries=b.csv targets=a.csv k=3 --distance manhattan",
        "radius queries=b.csv targets=a.csv r=0.5",
        "farthest queries=b.csv targets=a.csv k=2",
        "neighbor_counts data=a.csv r=1.5",
    ] {
        assert_same_bytes(&folder, job);
    }
}

#[test]
fn kmeans_gives_the_bytes_of_one_process() {
    let folder = folder();
    for job in [
        "kmeans data=a.csv k=40 seed=3",
        "kmeans data=a.csv init=two.csv",
        "kmeans data=two.csv k=2",
    ] {
        assert_same_bytes(&folder, job);
    }
}

#[test]
fn reductions_of_every_kind_give_the_bytes_of_one_process() {
    let folder = folder();
    let spec = "problem sums(a: points, b: points, w: column) {
        query a; target b; distance euclidean;
        relation near = closest(3); relation all = within(1);
        return spread = max(near.distance, by: near.query), load = count(near.target, by: near.target),
            pull = sum(w[all.query] * all.distance, by: all.query), total = sum(all.distance), pairs = count(all),
            middle = mean(b[near.target] - a[near.query], by: near.query), asker = near.query, center = mean(a);
    }";
    folder.write("sums.top", spec);
    folder.write("w.csv", clumps(3, 2500, 1));
    assert_same_bytes(&folder, "sums.top a=a.csv b=b.csv w=w.csv");
}

fn numbers(csv: &str) -> Vec<Vec<f64>> {
    csv.lines()
        .skip(1)
        .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect()
}

#[test]
fn icp_finds_the_pose_of_one_process() {
    let model = clumps(4, 1500, 3);
    let moved = |point: &Vec<f64>| {
        format!(
            "{},{},{}\n",
            point[0] + 0.01 * point[1],
            point[1] - 0.01 * point[0],
            point[2] + 0.03
        )
    };
    let folder = Folder::with(&[
        ("model.csv", &model),
        ("scan.csv", &numbers(&model).iter().map(moved).collect::<String>()),
    ]);
    let pose = |more: &str| {
        numbers(&folder.run(&format!(
            "run icp source=scan.csv model=model.csv max_distance=1 --save pose=-{more}"
        )))
        .concat()
    };
    let one = pose("");
    for more in [" --processes 2", " --processes 3"] {
        assert!(
            one.iter().zip(pose(more)).all(|(one, other)| (one - other).abs() < 1e-9),
            "{more}"
        );
    }
}

#[test]
fn merged_summaries_keep_their_certificate() {
    let folder = folder();
    folder.write("long.csv", format!("x,y\n{}", clumps(5, 30_000, 2)));
    for (file, processes) in [("long.csv", 2), ("long.csv", 3), ("two.csv", 3)] {
        let results = &folder
            .report(&format!("run kmedian data={file} k=2 --out out --processes {processes}"))["results"];
        let [centers, weights] =
            ["centers", "weights"].map(|name| numbers(&folder.read(&format!("out/{name}.csv"))));
        let data =
            numbers(&format!("{}{}", if file == "two.csv" { "\n" } else { "" }, folder.read(file)));
        let nearest = |point: &Vec<f64>| {
            centers
                .iter()
                .map(|at| (at[0] - point[0]).hypot(at[1] - point[1]))
                .fold(f64::MAX, f64::min)
        };
        let (cost, error) =
            (data.iter().map(nearest).sum::<f64>(), results["error"].as_f64().unwrap());
        assert_eq!(weights.concat().iter().sum::<f64>(), data.len() as f64);
        assert!(
            (results["cost"].as_f64().unwrap() - cost).abs() <= error + 1e-9 * cost
                && error <= 0.1 * cost
        );
    }
}

#[test]
fn a_query_seldom_leaves_its_region() {
    let traffic = &folder().report("run knn_graph data=a.csv k=3 --processes 3")["cluster"];
    assert!(traffic["processes_per_query"].as_f64().unwrap() < 1.3, "{traffic}");
    assert!(traffic["bytes_sent"].as_u64().unwrap() > 2500 * 16 / 2);
}

#[test]
fn what_cannot_be_distributed_says_why_before_it_starts() {
    let folder = folder();
    folder.write("hosts", "# the first\r\nlocalhost:1\r\nlocalhost\r\n");
    folder.refuses("run mean_shift data=a.csv --processes 2", "cannot run on a cluster");
    folder.refuses("run dbscan data=a.csv --hosts missing --rank 0", "cannot run on a cluster");
    folder.refuses("run kmeans data=- --processes 2", "cannot use standard input");
    folder.refuses(
        "run kmeans data=a.csv --processes 2 --save labels=-",
        "`labels`, which is sharded",
    );
    folder.refuses(
        "run kmeans data=a.csv --hosts hosts --rank 0",
        "hosts, line 3: expected HOST:PORT",
    );
}

#[test]
fn a_bad_row_in_one_shard_ends_all_with_one_error() {
    let folder = Folder::with(&[("bad.csv", &(clumps(1, 2500, 2) + "1,oops\n"))]);
    let output = folder.pipe("run knn_graph data=bad.csv --out out --processes 3", "");
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("line 2501") && message.matches("error").count() == 1, "{message}");
    assert!(!output.status.success() && folder.files_in("out").is_empty());
}

/// Starts some ranks of three on a job that never ends by itself.
fn start(folder: &Folder, ranks: &[usize], patience: u32) -> Vec<Child> {
    let ports = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    folder.write("hosts", ports.map(|port| format!("{}\n", port.local_addr().unwrap())).concat());
    folder.write("endless.top", folder.run("new kmeans").replace("until moved(centers) == 0;", ""));
    let job = format!(
        "run endless.top data=a.csv max_iter=1e15 --out out --hosts hosts --patience {patience} --rank"
    );
    let start = |rank: &usize| {
        let mut topc = Command::new(env!("CARGO_BIN_EXE_topc"));
        topc.args(job.split(' ')).arg(rank.to_string()).current_dir(folder.0.path());
        topc.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    ranks.iter().map(start).collect()
}

fn assert_all_fail(folder: &Folder, children: Vec<Child>, causes: &[&str]) {
    for child in children {
        let output = child.wait_with_output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{message}");
        assert!(
            message.lines().count() == 1 && causes.iter().all(|cause| message.contains(cause)),
            "{message}"
        );
    }
    assert!(folder.files_in("out").is_empty());
}

/// Waits until a process has all its connections, which is when it has started timely's threads.
#[cfg(target_os = "linux")]
fn await_work(child: &Child) {
    let name = |task: std::fs::DirEntry| {
        std::fs::read_to_string(task.path().join("comm")).unwrap_or_default()
    };
    let threads =
        || std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().flatten().map(name);
    let started = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        threads().any(|name| name.starts_with("timely:work"))
    });
    assert!(started, "the processes never connected");
}

#[test]
fn a_process_that_never_comes_ends_the_others() {
    let folder = folder();
    assert_all_fail(
        &folder,
        start(&folder, &[0, 2], 1),
        &["process 1 (127.0.0.1:", "did not join within 1 s"],
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_that_is_killed_ends_the_others() {
    let folder = folder();
    let mut children = start(&folder, &[0, 1, 2], 30);
    children.iter().for_each(await_work);
    let mut victim = children.remove(1);
    victim.kill().unwrap();
    victim.wait().unwrap();
    assert_all_fail(&folder, children, &["process 1 (127.0.0.1:", "has gone"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_process_that_is_stopped_ends_the_others() {
    let folder = folder();
    let mut children = start(&folder, &[0, 1, 2], 4);
    children.iter().for_each(await_work);
    let mut victim = children.remove(2);
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -STOP {}", victim.id())])
            .status()
            .unwrap()
            .success()
    );
    assert_all_fail(&folder, children, &["process 2 (127.0.0.1:", "has been silent for 4 s"]);
    victim.kill().unwrap();
    victim.wait().unwrap();
}
