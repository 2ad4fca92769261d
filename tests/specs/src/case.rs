//! The cases in a spec's comments.

use serde_json::Value as Json;

#[derive(Clone, Default)]
pub struct Case {
    pub title: String,
    pub given: Vec<(String, Json)>,
    pub expected: Vec<(String, Json)>,
    pub error: Option<String>,
    pub note: Option<String>,
    pub loops: Option<Json>,
    pub only: Option<String>,
    pub rounding: bool,
}

pub fn parse(text: &str) -> Vec<Case> {
    let mut cases = vec![Case::default()];
    for line in text.lines().filter_map(|line| line.strip_prefix("// ")) {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        if word == "case" {
            cases.push(Case { title: rest.to_owned(), ..cases[0].clone() });
        }
        let case = cases.last_mut().unwrap();
        let json =
            |text| serde_json::from_str(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        let named =
            || rest.split_once(" = ").map(|(name, value)| (name.to_owned(), json(value))).unwrap();
        match word {
            "case" => {}
            "given" => case.given.push(named()),
            "expect" => case.expected.push(named()),
            "fails" => case.error = Some(rest.to_owned()),
            "notes" => case.note = Some(rest.to_owned()),
            "loops" => case.loops = Some(json(rest)),
            "rounding" => case.rounding = true,
            "only" => case.only = Some(rest.to_owned()),
            _ => panic!("a `//` comment in a test starts with a known word, not `{word}`"),
        }
    }
    assert!(cases.len() > 1, "a test needs a case");
    cases.split_off(1)
}
