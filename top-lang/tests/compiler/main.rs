//! The compiler from the outside. A new file in `fail/` is a new snapshot.

mod limits;

use std::fs;

use top_lang::flow::Category;
use top_lang::program::{Action, Program};
use top_lang::{Source, compile, library, to_rust};

fn source(text: &str) -> Source {
    Source { name: "spec.top".to_owned(), text: text.to_owned() }
}

/// Each spec of a folder, with the name of its snapshot.
fn specs_in(folder: &str) -> impl Iterator<Item = (String, Source)> {
    fs::read_dir(format!("tests/compiler/{folder}")).unwrap().map(move |entry| {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().display();
        let spec = Source { name: format!("{stem}.top"), ..Source::read(&path).unwrap() };
        (format!("{folder}_{stem}"), spec)
    })
}

fn explain(program: &Program) -> String {
    program.explain(&program[program.entry]).join("\n")
}

#[test]
fn errors_name_their_place_cause_and_fix() {
    for (name, spec) in specs_in("fail") {
        insta::assert_snapshot!(name, compile(spec, None).unwrap_err());
    }
}

#[test]
fn a_condition_is_split_into_its_cheapest_parts() {
    let parts = |test: &str| {
        let spec = format!(
            "problem p(x: points, w: column, s: strings, on: bool) {{
                query x; target x; distance euclidean; constraint where {test};
                relation near = closest(1); return near;
            }}"
        );
        let program = compile(source(&spec), None).unwrap();
        let conditions = program[program.entry].tuple.as_ref().unwrap().conditions();
        conditions.map(|part| format!("{:?}", part.kind)).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(parts("w[query] && query > 3 && (on || w[target] > 0)"), "Mask(Query) Mask(Target)");
    assert_eq!(parts("lowercase(s[target]) == s[query] && s[query] != \"\""), "Equal Mask(Query)");
    assert_eq!(parts("floor(w[query]) == target % 2 && query < target && on"), "Equal Where");
    assert_eq!(parts("w[query] || w[target]"), "Where");
    assert_eq!(parts("w[query] == w[query] * w[target]"), "Where");
}

#[test]
fn only_plain_euclidean_sums_take_half_the_pairs() {
    for (tuple, is_radial) in [
        ("distance euclidean;", true),
        ("distance manhattan;", false),
        ("distance euclidean; constraint where query < target;", false),
    ] {
        let spec = format!(
            "problem p(x: points) {{
                query x; target x; {tuple} relation near = within(1);
                repeat 2 {{ update x = x + sum(near.delta * near.distance, by: near.query); }}
                return x;
            }}"
        );
        let code = to_rust(source(&spec), "::top_runtime").unwrap();
        assert_eq!(code.contains("reduce_deltas"), is_radial, "{code}");
    }
}

#[test]
fn dbscan_stores_no_pairs_within_its_radius() {
    let code = to_rust(library::find("dbscan").unwrap(), "::top_runtime").unwrap();
    assert_eq!(code.matches(".pairs()").count(), 1, "only each point's closest core point: {code}");
}

#[test]
fn emitted_code_reads_well() {
    let on_points = ["knn", "kmeans", "mean_shift", "farthest_point_sampling", "hausdorff", "icp"];
    for name in
        on_points.into_iter().chain(["nbody", "stores", "custom_metric", "route", "kmedian"])
    {
        let code = to_rust(library::find(name).unwrap(), "::top_runtime").unwrap();
        insta::assert_snapshot!(format!("emitted_{name}"), code);
    }
}

/// A problem with two sets, a relation `near` that depends on `r`, and this body.
fn spec_with(body: &str) -> Source {
    let head = "problem p(q: points, t: points, w: column, r: float) {
        query q; target t; distance euclidean; relation near = within(r);";
    source(&format!("{head}\n{body}\n}}"))
}

fn with_body(body: &str) -> Program {
    compile(spec_with(body), None).unwrap()
}

#[test]
fn the_loops_decide_the_category() {
    let read = "let n = count(near);";
    for (body, category) in [
        (format!("update t = q; {read}"), Category::Fixed),
        (format!("repeat 2 {{ {read} r = r + 1; }}"), Category::Fixed),
        (format!("repeat 2 {{ update t = q; }} {read}"), Category::Fixed),
        (format!("repeat 2 {{ repeat 2 {{ {read} }} update t = q; }}"), Category::TargetMoves),
        ("repeat 2 { update q = t; until count(near) > 0; }".to_owned(), Category::QueryMoves),
        (format!("repeat 2 {{ update q = t; {read} update t = q; }}"), Category::BothMove),
    ] {
        let program = with_body(&format!("{body} return r;"));
        assert_eq!(program[program.entry].relations()[0].facts.category, category, "{body}");
    }
}

/// The statements of a body as letters, in which `S` is a search that stores pairs.
fn searches(body: &str) -> String {
    fn letters(block: &[top_lang::program::Statement]) -> String {
        let letter = |statement: &top_lang::program::Statement| match &statement.action {
            Action::Search(_) => "S".to_owned(),
            Action::Repeat(body) => format!("({})", letters(body)),
            _ => ".".to_owned(),
        };
        block.iter().map(letter).collect()
    }
    let program = with_body(body);
    letters(&program[program.entry].body)
}

#[test]
fn a_search_goes_only_where_a_read_may_be_stale() {
    assert_eq!(searches("let a = near; let b = near; return near;"), "S...");
    assert_eq!(searches("let a = near; r = 2; return near;"), "S..S.");
    assert_eq!(searches("let a = near; w = 2 * w; return near;"), "S...");
    assert_eq!(
        searches("let a = near; repeat 2 { update q = t; a = near; } return near;"),
        "S.(.S.)."
    );
    assert_eq!(searches("repeat 2 { let a = near; update q = t; } return near;"), "(S..)S.");
}

#[test]
fn counts_and_sums_over_a_radius_store_no_pairs() {
    for value in [
        "count(near)",
        "count(near, by: near.query)",
        "count(near, by: near.target, weights: w[near.query])",
        "count(near.distance > 1)",
        "sum(near.distance[near.target > 3])",
        "sum(near.delta / near.distance ^ 3, by: near.query)",
        "sum(dot(q[near.query], t[near.target]))",
        "sum((near.distance - mean(near.distance)) ^ 2)",
        "mean(q[near.query], by: near.target, else: 0)",
        "sum(if r > 1 { near.distance } else { w[near.query] })",
    ] {
        assert_eq!(searches(&format!("return value = {value};")), ".", "{value}");
    }
    assert_eq!(searches("return value = max(near.distance);"), "S.");
}

#[test]
fn a_search_is_shared_until_its_relation_changes() {
    let read = "w = count(near, by: near.query) / 2;";
    for (body, shared) in [
        (read.to_owned(), 0),
        (format!("{read} {read} {read}"), 2),
        ("r = count(near) + sum(near.distance);".to_owned(), 1),
        (format!("{read} update t = q; {read}"), 0),
        (format!("r = sum(near.distance); {read}"), 0),
        (format!("{read} repeat 2 {{ {read} {read} update t = q; }}"), 1),
    ] {
        let code = to_rust(spec_with(&format!("{body} return w;")), "::top_runtime").unwrap();
        assert_eq!(code.matches("array::shared(").count(), shared, "{body}");
    }
}

#[test]
fn pairs_outlive_a_round_only_if_something_later_reads_them() {
    let read = "w = near.distance;";
    for (body, outlive) in [
        (format!("repeat 2 {{ {read} update t = q; }} {read}"), false),
        (format!("{read} repeat 2 {{ {read} }}"), false),
        (format!("{read} repeat 2 {{ update t = q; {read} }} {read}"), true),
    ] {
        let code = to_rust(spec_with(&format!("{body} return r;")), "::top_runtime").unwrap();
        assert_eq!(code.contains("let mut near;"), outlive, "{body}");
    }
}

#[test]
fn sums_over_particles_take_a_root_only_for_what_is_no_even_power() {
    for (term, route, has_root) in [
        ("near.delta * near.distance ^ -8", "reduce_deltas", false),
        ("-r * near.delta / (near.distance * near.distance)", "reduce_deltas", false),
        ("(r / near.distance) ^ 12", "reduce_radial", false),
        ("near.delta / near.distance ^ 3", "reduce_deltas", true),
        ("near.delta * w[near.target]", "reduce_pairs", false),
        ("near.delta * near.delta", "reduce_pairs", false),
        ("int(1 / (r - near.distance))", "reduce_pairs", false),
    ] {
        let spec = format!(
            "problem p(x: points, w: column, r: float) {{
                query x; target x; distance euclidean; relation near = within(r);
                repeat 2 {{ update x = x + sum({term}, by: near.query); }}
                return x;
            }}"
        );
        let code = to_rust(source(&spec), "::top_runtime").unwrap();
        assert!(code.contains(route) && !code.contains("powf"), "{code}");
        assert_eq!(code.contains("sqrt"), has_root, "{code}");
    }
}

#[test]
fn a_spec_means_the_same_however_it_was_saved() {
    let text = library::find("kmeans").unwrap().text;
    let code = |text: &str| to_rust(source(text), "::top_runtime").unwrap();
    for saved in
        [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace("    ", "\t\u{a0}")]
    {
        assert_eq!(code(&saved), code(&text));
    }
}

#[test]
fn a_replaced_distance_is_checked_like_the_spec_s_own() {
    let with = |distance| compile(library::find("knn").unwrap(), Some(source(distance)));
    assert!(explain(&with("minkowski(3)").unwrap()).contains("distance   minkowski(3)"));
    assert!(with("euclidian").unwrap_err().to_string().contains("did you mean `euclidean`?"));
    assert!(with("levenshtein").unwrap_err().to_string().contains("measures strings"));
}

#[test]
fn the_entry_is_the_problem_named_like_the_file_or_else_the_last() {
    let entry = |name: &str| {
        let text = "problem a() { return x = 1; } problem b() { return x = 2; }".to_owned();
        let program = compile(Source { name: name.to_owned(), text }, None).unwrap();
        program[program.entry].name.clone()
    };
    assert_eq!([entry("specs/a.top"), entry("other.top")], ["a", "b"]);
}
