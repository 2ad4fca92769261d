//! An item type and a metric of one's own. Run it with `cargo run --example own_metric`.

use std::collections::BTreeSet;

use top_runtime::{
    Items, Metric, Options, Result, Space, closest, find_counterexample, top_problem,
};

/// A dish.
pub struct Recipe {
    /// The numbers of what goes into it.
    pub ingredients: BTreeSet<u32>,
    /// How long it takes.
    pub minutes: u32,
}

/// The ingredients that only one of two recipes has, and one more for each ten minutes between them.
pub struct Effort;

impl Metric<Recipe> for Effort {
    fn distance(&self, a: &Recipe, b: &Recipe) -> f64 {
        let differing = a.ingredients.symmetric_difference(&b.ingredients).count();
        differing as f64 + f64::from(a.minutes.abs_diff(b.minutes)) / 10.0
    }
}

/// For each recipe, the row of the most similar other one.
#[top_problem]
pub fn most_similar(recipes: &Items<Recipe>) -> Result<Vec<u32>> {
    Ok(closest(recipes, recipes, &Space::of(Effort).distinct(), 1)?.pairs()?.target().to_vec())
}

/// Variations on forty dishes.
pub fn cookbook(len: u32) -> Items<Recipe> {
    let recipe = |row: u32| {
        let (dish, extra) = (row % 40, 1000 + row % 7);
        let ingredients = (3 * dish..3 * dish + 8).chain([extra]).collect();
        Recipe { ingredients, minutes: 5 * dish + row % 23 }
    };
    Items::from((0..len).map(recipe).collect::<Vec<_>>())
}

fn main() -> Result<()> {
    let recipes = cookbook(4000);
    if let Some(fault) = find_counterexample(&Effort, recipes.as_slice()) {
        println!("not a metric: {fault}");
        return Ok(());
    }
    let (similar, report) = Options::default().run(|| most_similar(&recipes))?;
    println!("recipe 0 is most like recipe {}", similar?[0]);
    println!("{:.1}% of distances pruned", 100.0 * report.relations[0].pruned());
    Ok(())
}
