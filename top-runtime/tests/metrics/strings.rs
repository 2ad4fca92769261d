//! The Levenshtein distance.

use fastrand::Rng;
use top_runtime::{Levenshtein, Relation, Strings};

use crate::oracle::{check, check_bounds, table};

fn naive(a: &str, b: &str) -> usize {
    let mut row: Vec<_> = (0..=b.chars().count()).collect();
    for a in a.chars() {
        let mut diagonal = row[0];
        row[0] += 1;
        for (at, b) in b.chars().enumerate() {
            let best = (diagonal + usize::from(a != b)).min(row[at] + 1).min(row[at + 1] + 1);
            diagonal = std::mem::replace(&mut row[at + 1], best);
        }
    }
    row[row.len() - 1]
}

#[test]
fn every_plan_agrees_with_the_table_of_edits() {
    let cases = [
        ("ab", 6, 700),
        ("abcdefghijklmnop", 12, 1300),
        ("aábßÿ漢字🙂 Á", 40, 200),
        ("ACGT", 200, 60),
    ];
    for (seed, (alphabet, longest, len)) in (0..).zip(cases) {
        let (random, letters) = (&mut Rng::with_seed(seed), alphabet.chars().collect::<Vec<_>>());
        let mut words = |len: usize| -> Strings {
            let word = |_| {
                (0..random.usize(..=longest))
                    .map(|_| letters[random.usize(..letters.len())])
                    .collect::<String>()
            };
            (0..len).map(word).collect()
        };
        let (others, targets) = (words(30), words(len));
        let (queries, space) =
            if seed == 2 { (&targets, Levenshtein.distinct()) } else { (&others, Levenshtein) };
        let relation =
            |keep| Relation::<f64, _>::new(queries, &targets, &space, keep).unwrap().erased();
        let table = table(relation);
        for (query, list) in queries.iter().zip(&table).take(12) {
            for &(target, found) in list {
                assert_eq!(
                    found,
                    naive(query, &targets[target as usize]) as f64,
                    "{query} to {target}"
                );
            }
        }
        check(alphabet, &table, random, relation);
        check_bounds(alphabet, &table, relation);
    }
}

#[test]
fn an_update_reports_its_most_edits() {
    let mut words = Strings::from_iter(["kitten", "a"]);
    assert_eq!(words.update(Strings::from_iter(["sitting", "a"])), 3.0);
    let stamp = words.stamp();
    assert_eq!((words.update(Strings::from_iter(["sitting", "a"])), words.stamp()), (0.0, stamp));
    assert_eq!(words.update(Strings::from_iter(["a"])), f64::INFINITY);
}
