//! Ids, skipped rows, named columns, and parameters that are not points.

use serde_json::json;

use crate::Folder;

#[test]
fn ids_are_carried_verbatim_into_relations_and_rows() {
    let folder = Folder::with(&[
        ("a.csv", "code,x\n007,0\n=B1,1\n\"c, d\",5\n"),
        ("c.csv", "n,x\nlow,0\nhigh,5\n"),
    ]);
    assert_eq!(
        folder.run("run knn_graph data=a.csv k=1 --id data=code --save neighbors=-"),
        "query,target,distance\n007,'=B1,1.0\n'=B1,007,1.0\n\"c, d\",'=B1,4.0\n"
    );
    folder.run("run kmeans data=a.csv init=c.csv --id data=code --id init=n --out out");
    assert_eq!(folder.read("out/labels.csv"), "code,labels\n007,low\n'=B1,low\n\"c, d\",high\n");
    assert_eq!(folder.read("out/centers.csv"), "n,x1\nlow,0.5\nhigh,5.0\n");
    // As many centers as points are still not those points.
    let centers = folder.run("run kmeans_restarts data=a.csv k=3 --id data=code --out all");
    assert_eq!(centers, "cost = 0.0\n");
    assert!(folder.read("all/centers.csv").starts_with("x1\n"));
    assert!(folder.read("all/labels.csv").starts_with("code,labels\n007,"));
}

#[test]
fn skipped_rows_keep_the_numbers_of_the_others() {
    let folder =
        Folder::with(&[("a.csv", "x,y\n0,0\nnan,1\n1,0\n5,\n5,0\n"), ("w.csv", "1\n9\n3\n9\n0\n")]);
    folder.refuses("run knn_graph data=a.csv", "--skip-bad-rows");
    assert_eq!(
        folder.run("run knn_graph data=a.csv k=1 --skip-bad-rows --save neighbors=-"),
        "query,target,distance\n0,2,1.0\n1,,\n2,0,1.0\n3,,\n4,2,4.0\n"
    );
    let weighted = "run weighted_kmeans data=a.csv weights=w.csv k=1 --skip-bad-rows --out out";
    folder.run(weighted);
    assert_eq!(folder.read("out/centers.csv"), "x1,x2\n0.75,0.0\n");
    assert_eq!(folder.read("out/labels.csv"), "row,labels\n0,0\n2,0\n4,0\n");
    folder.run(&format!("{weighted} --format npy"));
    assert!(folder.files_in("out").contains(&"labels.rows.npy".to_owned()));
}

#[test]
fn paired_files_may_not_lose_different_rows() {
    let spec = "problem p(a: points, b: points) {
        query a; target b; distance euclidean; constraint paired; relation r = closest(1); return r;
    }";
    let folder =
        Folder::with(&[("p.top", spec), ("a.csv", "1\nnan\n5\n"), ("b.csv", "1\n3\nnan\n")]);
    folder.refuses("run p.top a=a.csv b=b.csv --skip-bad-rows", "lost different rows");
    let same = folder.run("run p.top a=a.csv b=a.csv --skip-bad-rows --save r=-");
    assert_eq!(same, "query,target,distance\n0,0,0.0\n1,,\n2,2,0.0\n");
}

#[test]
fn parameters_default_to_named_columns_and_places_are_found_by_name() {
    let spec = "problem near(people: points, shops: points, brand: strings = people.brand,
            chain: strings = shops.chain, open: column = shops.open) {
        query people; target shops; distance haversine;
        constraint where open[target] != 0 && brand[query] == chain[target];
        relation near = closest(1);
        return near, km = round(sum(near.distance));
    }";
    let folder = Folder::with(&[
        ("near.top", spec),
        ("people.csv", "brand,other,lat,lon\n7,8,60,10\n"),
        ("shops.csv", "id,lon,lat,chain,open\n01,10,60,7,no\n02,10,60.1,8,yes\n03,11.5,60,7,yes\n"),
    ]);
    let command = "run near.top people=people.csv shops=shops.csv --id shops=id";
    assert_eq!(folder.run(&format!("{command} --out out")), "km = 83.0\n");
    assert!(folder.read("out/near.csv").contains("\n0,03,83.39"));
    assert_eq!(folder.report(&format!("{command} --columns brand=other"))["results"]["km"], 11.0);
    folder.refuses("run near.top people=shops.csv shops=shops.csv", "no column `brand`");
}

#[test]
fn a_column_of_the_points_own_file_is_no_coordinate() {
    let command =
        "run weighted_kmeans data=- weights=- k=1 --columns weights=mass --save centers=-";
    assert_eq!(Folder::with(&[]).pipe(command, "x,mass\n0,3\n4,1\n").stdout, b"x1\n1.0\n");
}

#[test]
fn words_come_from_a_list_or_a_column() {
    let folder =
        Folder::with(&[("typed.csv", "id,word\n9,Muller\n"), ("known.txt", "Miles\r\nMüller\r\n")]);
    let command = "run spelling words=typed.csv dictionary=known.txt k=1";
    assert!(folder.run(command).contains("\"Muller\": \"Müller\" (1.0)"));
    let named = format!("{command} --id words=id --id dictionary=1 --save neighbors=-");
    assert_eq!(folder.run(&named), "query,target,distance\n9,Müller,1.0\n");
}

#[test]
fn a_stream_takes_weights_and_an_error() {
    let folder =
        Folder::with(&[("x.csv", "x\n0\n9\n30\n"), ("w.csv", "3\n1\n1\n"), ("few.csv", "3\n1\n")]);
    let piped =
        folder.pipe("run kmedian data=- k=1 --weights data=w --report -", "x,w\n0,3\n9,1\n30,1\n");
    let report: serde_json::Value = serde_json::from_slice(&piped.stdout).unwrap();
    assert_eq!(report["results"], json!({ "error": 0.0, "cost": 39.0 }));
    let resumed = folder.report("run kmedian data=x.csv k=1 --weights data=w.csv --error data=0.5");
    assert_eq!(resumed["results"]["cost"], 39.0);
    assert!((0.5..0.6).contains(&resumed["results"]["error"].as_f64().unwrap()));
    folder.refuses("run kmedian data=x.csv k=1 --weights data=few.csv", "fewer weights than rows");
    folder.refuses("run kmeans data=x.csv --weights data=w", "--weights needs a stream for `data`");
}

#[test]
fn help_is_built_from_the_spec() {
    let spec = "/// Counts rows.\nproblem rows(\n/// Any table.\ndata: points, extra: int = 1 + 1) { return n = count(data) + extra; }";
    let folder = Folder::with(&[("rows.top", spec)]);
    let help = folder.run("run rows.top --help");
    for part in
        ["Counts rows.", "topc run rows.top data=FILE [", "Any table.", "[default: 1 + 1]", "--out"]
    {
        assert!(help.contains(part), "`{part}` is not in: {help}");
    }
    assert!(folder.run("run --help").contains("Examples:"));
    let completions = folder.run("completions bash");
    assert!(completions.contains("--skip-bad-rows") && completions.contains("kmeans"));
}

#[test]
fn routes_use_the_ids_of_the_graph() {
    let folder = Folder::with(&[
        ("roads.csv", "from,to,km\nA,B,1.5\nB,=C,2\n"),
        ("homes.csv", "who,at\nAda,=C\n"),
    ]);
    let route = "run route roads=roads.csv origins=A,B destinations=B,A --save trips=-";
    assert_eq!(folder.run(route), "query,target,distance\n0,0,1.5\n1,,\n");
    let depots = "run nearest_depots roads=roads.csv --two-way roads addresses=homes.csv --columns addresses=at --id addresses=who depots=A";
    folder.run(&format!("{depots} --out out"));
    assert_eq!(folder.read("out/nearest.csv"), "query,target,distance\nAda,0,3.5\n");
    assert_eq!(folder.read("out/paths.csv"), "pair,step,node\n0,0,'=C\n0,1,B\n0,2,A\n");
}

#[test]
fn the_summary_of_a_graph_search_counts_nodes_instead_of_distances() {
    let folder = Folder::with(&[("roads.csv", "from,to,km\nA,B,1\nB,C,2\nC,D,3\n")]);
    for plan in ["dense", "labels"] {
        let command = format!("run route roads=roads.csv origins=A destinations=D --plan {plan}");
        let visited = &folder.report(&command)["relations"]["trips"]["vertices"];
        let work = match plan {
            "labels" => "no node visited".to_owned(),
            _ => format!("{visited} nodes visited"),
        };
        let (summary, line) =
            (folder.run(&command), format!("trips: plan {plan}, 1 search, {work}"));
        assert!(summary.lines().any(|own| own == line), "`{line}` is not in: {summary}");
    }
}
