//! The Rust twin of `spelling.top`. Run it with `cargo run --example spelling`.

use std::sync::Arc;

use top_runtime::{Levenshtein, Pairs, Result, Strings, closest, top_problem};

/// The `k` dictionary entries closest to each word, by edit distance.
#[top_problem]
pub fn spelling(words: &Strings, dictionary: &Strings, k: usize) -> Result<Arc<Pairs<f64>>> {
    closest(words, dictionary, &Levenshtein, k)?.pairs()
}

fn main() -> Result<()> {
    let words = Strings::from_iter(["recieve", "landmrak"]);
    let dictionary = Strings::from_iter(["landmark", "receive", "recipe", "triangle"]);
    let neighbors = spelling(&words, &dictionary, 2)?;
    for (query, word) in words.iter().enumerate() {
        let (rows, edits) = neighbors.of(query);
        let entries: Vec<_> = rows.iter().map(|&row| &dictionary[row as usize]).collect();
        println!("{word}: {entries:?} at {edits:?}");
    }
    Ok(())
}
