//! Graphs and lists of nodes.

use std::path::Path;

use top_runtime::{
    graph::Graph,
    io::{self, Selection, graph},
};

use crate::{npy::npy, select, with_file};

/// The value and the notes of `bytes` as a file, whose name in an error is `data`.
fn load<T>(
    bytes: impl AsRef<[u8]>,
    read: impl FnOnce(&Path) -> Result<(T, Vec<String>), io::Error>,
) -> Result<(T, String), String> {
    let (value, notes) = with_file("data", bytes, read)?;
    Ok((value, notes.join("; ")))
}

fn spelled(graph: &Graph) -> String {
    let arcs = graph.arcs().map(|(from, to, weight)| format!("{from}>{to}:{weight}"));
    arcs.collect::<Vec<_>>().join(" ")
}

fn arcs_of(bytes: impl AsRef<[u8]>, columns: &[&str]) -> Result<(String, String), String> {
    let read = load(bytes, |path| graph::read_graph(path, &select(columns, None), false));
    read.map(|(graph, notes)| (spelled(&graph), notes))
}

#[track_caller]
fn assert_arcs(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(arcs_of(text, &[]).map(|(arcs, _)| arcs).as_deref(), Ok(*expected), "{text}");
    }
}

#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let error = arcs_of(text, &[]).expect_err(text);
        assert!(error.contains(expected), "`{error}` lacks `{expected}`");
    }
}

fn floats(shape: &str, values: &[f64]) -> Vec<u8> {
    let bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    npy("'<f8'", "False", shape, &bytes)
}

#[test]
fn dimacs_keeps_parallel_arcs_loops_and_lone_nodes() {
    let text = "c roads\r\np sp 4 3\r\n\r\na 1 2 9\r\nc more\r\na 1 2 2.5\r\na  2\t2 0";
    let (roads, _) =
        load(text, |path| graph::read_graph(path, &Selection::default(), false)).unwrap();
    assert_eq!((roads.node_count(), &*spelled(&roads)), (4, "1>2:9 1>2:2.5 2>2:0"));
    assert_refused(&[
        ("p sp 2 2\na 1 2 3\n\na 2 1 -1\n", "data, line 4: the weight -1 is negative"),
        ("p sp 2 1\na 1 3 3\n", "line 2: the graph has no node `3`; its nodes are 1 to 2"),
        ("p sp 2 2\na 1 2 3\n", "says that it has 2 arcs, but it has 1"),
        ("p sp 2 1\na 1 2\n", "line 2: the line ends before the weight"),
        ("p sp 2 1\na 1 2 3 4\n", "line 2: the line should end before `4`"),
        ("p sp 2 1\na 1 2 1,234\n", "has a comma"),
        ("p tw 2 1\n1 2\n", "only `sp`"),
        ("p sp 99999999999 0\n", "the limit is 1000000000"),
    ]);
}

#[test]
fn matrix_market_is_sparse_or_dense() {
    let file = |kind: &str, body: &str| format!("%%MatrixMarket matrix {kind}\n% a note\n{body}");
    assert_arcs(&[
        (&file("coordinate real general", "3 3 2\n1 2 0.5\n3 1 0\n"), "1>2:0.5 3>1:0"),
        (&file("coordinate pattern symmetric", "2 2 2\n2 1\n2 2\n"), "2>1:1 1>2:1 2>2:1"),
        (&file("array integer general", "2 2\n-1\n7\n-1\n-1\n"), "2>1:7"),
        (&file("array real symmetric", "2 2\n-1\n7\n-1\n"), "2>1:7 1>2:7"),
    ]);
    assert_refused(&[
        (&file("coordinate real general", "2 2 1\n1 2 -3\n"), "line 4: the weight -3 is negative"),
        (&file("coordinate real general", "2 2 2\n1 2 3\n"), "2 entries, but it has 1"),
        (&file("array real general", "3 2\n"), "square"),
        (&file("coordinate complex general", ""), "line 1: the field is `complex`"),
    ]);
}

#[test]
fn edge_lists_have_any_ids_and_layout() {
    assert_arcs(&[
        ("a,b,9\nb,c,2\n", "a>b:9 b>c:2"),
        (
            "\u{feff}Roads\r\n\r\nweight;Target;source_id\r\n1,5;New York;007\r\n",
            "007>New York:1.5",
        ),
        (",u,v,key,length,name\n0,7.0,9000000001,0,2.5,Main St\n", "7>9000000001:2.5"),
        ("# Directed graph\n# FromNodeId\tToNodeId\n0\t1\n1\t2\n5\t0\n", "0>1:1 1>2:1 5>0:1"),
        ("% asym weighted\n1 2 3\n", "1>2:3"),
        ("1e+05,New\u{a0}York,2\n", "100000>New York:2"),
        ("x\ty\ny\tz\n", "x>y:1 y>z:1"),
        ("c d 1\np q 2\n", "c>d:1 p>q:2"),
        ("here,there,km\n1,2,3\nhere,there,km\n2,1,4\n", "1>2:3 2>1:4"),
        ("source,target,5\ntarget,source,6\n", "source>target:5 target>source:6"),
        ("0,1,2\n1,2,5\n2,0,4\n", "0>1:2 1>2:5 2>0:4"),
        ("from,to,weight\n", ""),
    ]);
    let both = "from,to,length,time\na,b,100,7\n";
    assert_eq!(arcs_of(both, &["to", "from", "TIME"]).unwrap().0, "b>a:7");
    assert_eq!(arcs_of(both, &["1", "2"]).unwrap().0, "a>b:1");
    assert_eq!(
        arcs_of("from,to,km,road\na,b,3,A1\n", &[]).unwrap().1,
        "took `km` as the weight, and left out `road`"
    );
    let (_, notes) = arcs_of("from,to,km\nAyr,b,3\nb,AYR.,1\n", &[]).unwrap();
    assert_eq!(notes, "took `Ayr` and `AYR.` as different nodes");
    let (two_way, _) =
        load("a,b,3\n", |path| graph::read_graph(path, &Selection::default(), true)).unwrap();
    assert_eq!(spelled(&two_way), "a>b:3 b>a:3");
    assert_refused(&[
        (both, "may be any of `length`, `time`"),
        ("from,to,weight\na,b,1\n\nb,c,-1\n", "data, line 4, column 3: the weight -1 is negative"),
        ("1,2,5\n2,3,-1\n1,3,4\n", "line 2, column 3: the weight -1 is negative"),
        ("a,b,1\nb,c,\nc,d,1\n", "line 2, column 3: the field is empty"),
        ("a,b,1\nb,c,nan\n", "not a finite number"),
        ("a,b,1\n,c,1\n", "line 2, column 1: the node's id is empty"),
        (
            "a,b,1\nb,c,1\nWashington, DC,c,1\n",
            "line 3: the table has 3 columns, but this row has 4",
        ),
        ("1.23457E+11,2,3\n", "has lost digits"),
        ("", "the file is empty"),
        ("hello\n", "expected a graph"),
    ]);
}

#[test]
fn a_cost_matrix_is_plain_or_named() {
    assert_arcs(&[
        ("0,2,-1\n-1,0,3\n-1,-1,0\n", "0>0:0 0>1:2 1>1:0 1>2:3 2>2:0"),
        ("-1 1 inf -1\n-1 -1 -1 -1\n-1 -1 -1 4\n-1 -1 -1 -1\n", "0>1:1 2>3:4"),
        (",a,b\na,,5\nb,-1,\n", "a>b:5"),
        ("Costs\nkm,a,b\nb,7,\na,,\n", "b>a:7"),
        ("km,0,1\n0,-1,5\n1,6,-1\n", "0>1:5 1>0:6"),
        ("a,b,c,d\n-1,1,-1,-1\n-1,-1,-1,-1\n-1,-1,-1,-1\n2,-1,-1,-1\n", "a>b:1 d>a:2"),
    ]);
    assert!(arcs_of(",a,b\na,0,0\nb,1,0\n", &[]).unwrap().1.contains("1 zeros off the diagonal"));
    assert_refused(&[
        ("0,1,5\n1,0,3\n2,1,0\n", "may be an edge list or a cost matrix"),
        (",a,b\na,0,x\nb,1,0\n", "line 2, column 3: `x` is not a number"),
        ("0,1,2,3\n1,0,2,3\n", "no square matrix"),
        (",a,b,c\na,0,1,1\nb,1,0,1\n", "3 columns of costs, but 2 rows"),
        ("0,1,2,3\n1,0,2\n1,1,0,1\n1,1,1,0\n", "line 2: expected the 4 costs from node `1`"),
    ]);
}

#[test]
fn arrays_are_edge_lists_or_matrices() {
    let arcs = |shape, values: &[f64]| arcs_of(floats(shape, values), &[]).map(|(arcs, _)| arcs);
    assert_eq!(arcs("(2, 3)", &[5.0, 6.0, 0.5, 6.0, 7.0, 2.0]).unwrap(), "5>6:0.5 6>7:2");
    assert_eq!(arcs("(2, 2)", &[-1.0, 4.0, -1.0, -1.0]).unwrap(), "0>1:4");
    assert_eq!(
        arcs("(2, 3)", &[5.0, 6.0, 0.5, 6.0, 7.0, -2.0]).unwrap_err(),
        "data: row 1: the weight -2 is negative"
    );
    assert!(arcs("(1, 2)", &[5.5, 6.0]).unwrap_err().contains("5.5 is no node id"));
}

#[test]
fn nodes_come_from_lines_columns_and_arrays() {
    let roads = Graph::from_arcs([("source", "New York", 1)]).unwrap();
    let nodes = |bytes: &[u8], columns: &[&str]| {
        let (nodes, _) =
            load(bytes, |path| graph::read_nodes(path, &select(columns, None), Some(&roads)))?;
        Ok::<_, String>(nodes.iter().map(|id| id.to_string()).collect::<Vec<_>>().join("|"))
    };
    for (text, expected) in [
        ("3\n1\n3\n", "3|1|3"),
        ("Knoten\n3\n1.0\n", "3|1"),
        ("node_id\nNew York\nRoute 66\n", "New York|Route 66"),
        ("source\nNew York\n", "source|New York"),
        ("Nwe York\nNew York\n", "Nwe York|New York"),
        ("id,node,lat\n1,17,53.1\n", "17"),
        ("4, 5, 6\n", "4|5|6"),
        ("origins\n", ""),
    ] {
        assert_eq!(nodes(text.as_bytes(), &[]).as_deref(), Ok(expected), "{text}");
    }
    let trips = b"origin,destination\n1,2\n3,4\n";
    assert_eq!(nodes(trips, &["destination"]).unwrap(), "2|4");
    assert!(nodes(trips, &[]).unwrap_err().contains("choose that of the nodes"));
    assert_eq!(nodes(&floats("(2,)", &[8.0, 9.0]), &[]).unwrap(), "8|9");
    assert_eq!(nodes(&floats("(2, 2)", &[1.0, 2.0, 3.0, 4.0]), &["2"]).unwrap(), "2|4");
}
