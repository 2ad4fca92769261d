//! Self-describing specs. A new file in `run/` is a new test, and each of `examples/*.top` has its
//! cases in `built-in/`. Every case runs in f32 and f64: evaluated under the dense plan, evaluated
//! under each policy, and as emitted Rust. All of these must agree exactly.
//!
//! | Line | Meaning |
//! |---|---|
//! | `// case TITLE` | Starts a case. Lines ahead of the first belong to every case. |
//! | `// given NAME = JSON` | An argument. `{"clumps": 500}` is that many seeded points, and a graph is `[from, to, weight]` arcs. |
//! | `// expect NAME = JSON` | A result. A relation is `[target, distance]` pairs for each query. |
//! | `// fails TEXT` | The run is an error with this text in it. |
//! | `// notes TEXT` | The report has a note with this text in it. |
//! | `// loops JSON` | For each loop, its iterations and whether `until` ended it. |
//! | `// only f32` | The one float type to run in. |
//! | `// rounding` | The spec has radial sums, so plans need agree only up to rounding. |

#![cfg(test)]

mod case;
mod check;
mod convert;
mod family;
mod metrics;

include!(concat!(env!("OUT_DIR"), "/tests.rs"));

#[test]
fn every_example_is_a_built_in_spec() {
    let files = std::fs::read_dir("../../examples").unwrap().map(|entry| entry.unwrap().path());
    let specs = files.filter(|path| path.extension().is_some_and(|extension| extension == "top"));
    let mut names: Vec<_> = specs.map(|path| path.file_stem().unwrap().to_owned()).collect();
    names.sort();
    assert_eq!(names, top_lang::library::names().collect::<Vec<_>>());
}

#[test]
fn every_built_in_is_called_by_some_spec() {
    use top_lang::builtins::{FUNCTIONS, RELATIONS};

    let files = std::fs::read_dir("run").unwrap().map(|entry| entry.unwrap().path());
    let specs: String = files.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let functions = FUNCTIONS.iter().map(|function| function.name);
    for name in functions.chain(RELATIONS.iter().map(|relation| relation.name)) {
        let is_called = [' ', '('].iter().any(|before| specs.contains(&format!("{before}{name}(")));
        assert!(is_called, "no spec in run/ calls `{name}`");
    }
}

mod included {
    top_runtime::include_top!("../../../examples/knn.top");

    mod renamed {
        use top_runtime as engine;

        engine::include_top!(
            "../../../examples/radius.top",
            crate = crate::included::renamed::engine
        );
    }

    #[test]
    fn include_top_compiles_a_file_in_place() -> top_runtime::Result<()> {
        let queries = top_runtime::Points::from(&[[0.0f32, 0.0]][..]);
        let targets = top_runtime::Points::from(&[[6.0, 8.0], [3.0, 4.0]][..]);
        assert_eq!(knn(&queries, &targets, Some(1))?.neighbors.of(0), (&[1][..], &[5.0][..]));
        assert_eq!(renamed::radius(&queries, &targets, 10.0)?.neighbors.target(), [0, 1]);
        Ok(())
    }
}
