//! A spec beyond a limit is refused, and one at the limit compiles, on a test thread's small stack.

use top_lang::{limits, to_rust};

use crate::source;

fn outcome(text: &str) -> Result<String, String> {
    to_rust(source(text), "::top_runtime").map_err(|error| error.to_string())
}

fn returning(value: &str) -> String {
    format!("problem p(x: column) {{ return y = {value}; }}")
}

fn nested(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

fn assert_refused(text: &str, cause: &str) {
    let error = outcome(text).unwrap_err();
    assert!(error.contains(cause), "`{cause}` is not in: {error:.300}");
}

#[test]
fn nesting_compiles_up_to_the_limit_and_is_refused_beyond() {
    let shapes: [fn(usize) -> String; 8] = [
        |depth| returning(&nested("(", "x", ")", depth)),
        |depth| returning(&nested("-", "x", "", depth)),
        |depth| returning(&nested("x ^ ", "x", "", depth)),
        |depth| returning(&nested("", "x", " + 1", depth)),
        |depth| returning(&nested("", "x", "[x > 0]", depth)),
        |depth| returning(&nested("concat(", "x", ")", depth)),
        |depth| returning(&nested("if true { 1 } else ", "{ 2 }", "", depth)),
        |depth| {
            format!("problem p() {{ {} return y = 1; }}", nested("repeat 1 { ", "", "}", depth))
        },
    ];
    for shape in shapes {
        outcome(&shape(limits::DEPTH - 5)).unwrap();
        assert_refused(&shape(limits::DEPTH + 1), "levels deep");
        assert_refused(&shape(20_000), "levels deep");
    }
}

/// Helpers `f0` to `f{count}`, each of which has `body` with `f` standing for the one before it.
fn helpers(count: usize, body: &str) -> String {
    let helper =
        |n: usize| format!("fn f{}(x) = {};\n", n + 1, body.replace('f', &format!("f{n}")));
    let helpers: String = (0..count).map(helper).collect();
    format!("fn f0(x) = x * x;\n{helpers}{}", returning(&format!("f{count}(x)")))
}

#[test]
fn helpers_cannot_blow_up() {
    assert_refused(&helpers(40, "f(x) + f(x + 1)"), "operations");
    assert_refused(&helpers(40, "f(f(x))"), "operations");
    assert_refused(&helpers(1_000, "f(x)"), "levels deep");
}

#[test]
fn picking_from_strings_cannot_blow_up() {
    let value = nested("concat(", "x", ")[0]", 25);
    assert_refused(&format!("problem p(x: strings) {{ return y = {value}; }}"), "operations");
}

#[test]
fn chains_of_calls_are_bounded() {
    let chain = |length: usize| {
        let caller = |n: usize| format!("problem p{n}() {{ return y = p{}().y; }}\n", n + 1);
        format!(
            "{}problem p{length}() {{ return y = 1; }}",
            (1..length).map(caller).collect::<String>()
        )
    };
    outcome(&chain(limits::CALL_DEPTH)).unwrap();
    assert_refused(&chain(limits::CALL_DEPTH + 1), "calls deep");
    assert_refused(&chain(1_000), "deep");
}

#[test]
fn numbers_names_and_lists_are_bounded() {
    assert_refused(&returning("9007199254740992"), "an int is at most");
    assert_refused(&returning("1e999"), "too large for a float");
    assert_refused(&returning(&"x".repeat(limits::NAME_BYTES + 1)), "a name has at most");
    assert_refused(
        &returning(&format!("concat({})", "x, ".repeat(limits::LIST + 1))),
        "a list has at most",
    );
}

#[test]
fn only_the_first_errors_are_shown() {
    let text = format!("problem p() {{\n{} return y = 1; }}", "let a = b;\n".repeat(1_000));
    assert_eq!(outcome(&text).unwrap_err().matches("error:").count(), limits::ERRORS);
}
