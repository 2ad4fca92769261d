//! Whatever the macro guesses about a function, the answer is that of the plain function.

use std::cell::RefCell;
use std::sync::Arc;

use top_runtime::{Category, Definition, Error, Euclidean, Pairs, Points, Policy, Result, closest};

use crate::{DENSE, clumps, run};

type Set = Points<'static, f32>;

/// The pairs of every search, in order.
type Log = Vec<Arc<Pairs<f32>>>;

/// Makes a test of each function, which is compiled with and without the attribute. Beside it
/// stands the category that the macro should find.
macro_rules! plain_and_annotated {
    ($($category:ident: fn $name:ident $parameters:tt $body:block)*) => {$(
        #[test]
        fn $name() {
            fn plain $parameters -> Result<Log> $body
            #[top_runtime::top_problem]
            fn annotated $parameters -> Result<Log> $body
            compare(plain, annotated, Category::$category);
        }
    )*};
}

type Function = fn(Set, Set) -> Result<Log>;

fn compare(plain: Function, annotated: Function, category: Category) {
    let call =
        |policy, function: Function| run(policy, || function(clumps(1200, 1), clumps(80, 2)));
    let (expected, _) = call(DENSE, plain).unwrap();
    assert!(expected.iter().any(|pairs| !pairs.is_empty()));

    let (found, report) = call(Policy::Auto, annotated).unwrap();
    assert!(found == expected, "the answers differ");
    let categories: Vec<_> = report.relations.iter().map(|found| found.plan.category).collect();
    assert_eq!(categories, [category], "every search should go through one kernel");

    let forced = Definition::ALL.iter().copied().map(Policy::Forced);
    for policy in forced.chain([Policy::Paper]) {
        match call(policy, annotated) {
            Ok((found, _)) => assert!(found == expected, "the answers differ under {policy:?}"),
            // A forced plan declines the problems that it is not made for.
            Err(Error::Invalid(_)) if policy != Policy::Paper => {}
            Err(error) => panic!("{policy:?}: {error}"),
        }
    }
}

fn nudge(set: &mut Set) {
    set.as_mut_slice().iter_mut().step_by(2).for_each(|value| *value += 1.5);
}

fn nudge_in_secret(set: &RefCell<Set>) {
    nudge(&mut set.borrow_mut());
}

plain_and_annotated! {
    Fixed: fn a_set_is_created_inside_the_loop(data: Set, _: Set) {
        let mut log = Log::new();
        for seed in 0..5 {
            let centers = clumps(80, seed);
            log.push(closest(&data, &centers, &Euclidean, 1)?.pairs()?);
        }
        Ok(log)
    }

    TargetMoves: fn a_set_is_created_and_updated_inside_the_loop(data: Set, _: Set) {
        let mut log = Log::new();
        for seed in 0..3 {
            let mut centers = clumps(80, seed);
            for _ in 0..3 {
                let nearest = closest(&data, &centers, &Euclidean, 1)?;
                log.push(nearest.pairs()?);
                centers = nearest.mean_by_target(&data, &centers)?;
            }
        }
        Ok(log)
    }

    BothMove: fn the_sets_are_swapped(mut a: Set, mut b: Set) {
        let mut log = Log::new();
        while log.len() < 5 {
            log.push(closest(&a, &b, &Euclidean, 1)?.pairs()?);
            std::mem::swap(&mut a, &mut b);
        }
        Ok(log)
    }

    TargetMoves: fn the_targets_are_swapped_for_others(data: Set, mut centers: Set) {
        let (mut log, mut spare) = (Log::new(), clumps(80, 3));
        for _ in 0..5 {
            log.push(closest(&data, &centers, &Euclidean, 1)?.pairs()?);
            (centers, spare) = (spare, centers);
        }
        Ok(log)
    }

    TargetMoves: fn a_callee_changes_the_targets(data: Set, mut centers: Set) {
        let mut log = Log::new();
        loop {
            log.push(closest(&data, &centers, &Euclidean, 1)?.pairs()?);
            if log.len() == 6 {
                return Ok(log);
            }
            nudge(&mut centers);
        }
    }

    Fixed: fn a_callee_changes_the_targets_unseen(data: Set, centers: Set) {
        let (mut log, centers) = (Log::new(), RefCell::new(centers));
        for _ in 0..5 {
            log.push(closest(&data, &centers.borrow(), &Euclidean, 1)?.pairs()?);
            nudge_in_secret(&centers);
        }
        Ok(log)
    }

    TargetMoves: fn a_callee_changes_the_queries_unseen(data: Set, mut centers: Set) {
        let (mut log, data) = (Log::new(), RefCell::new(data));
        for _ in 0..5 {
            nudge_in_secret(&data);
            let data = data.borrow();
            let nearest = closest(&data, &centers, &Euclidean, 1)?;
            log.push(nearest.pairs()?);
            centers = nearest.mean_by_target(&data, &centers)?;
        }
        Ok(log)
    }

    QueryMoves: fn the_queries_move(mut scan: Set, model: Set) {
        let mut log = Log::new();
        for _ in 0..5 {
            nudge(&mut scan);
            log.push(closest(&scan, &model, &Euclidean, 1)?.pairs()?);
        }
        Ok(log)
    }

    SelfMoves: fn one_set_moves_against_itself(mut atoms: Set, _: Set) {
        let mut log = Log::new();
        for _ in 0..3 {
            log.push(top_runtime::within(&atoms, &atoms, &Euclidean.distinct(), 5.0)?.pairs()?);
            nudge(&mut atoms);
        }
        Ok(log)
    }

    TargetMoves: fn k_changes(data: Set, mut centers: Set) {
        let mut log = Log::new();
        for k in [1, 1, 3, 1, 200, 2, 1] {
            log.push(closest(&data, &centers, &Euclidean, k)?.pairs()?);
            nudge(&mut centers);
        }
        Ok(log)
    }

    TargetMoves: fn the_number_of_targets_changes(data: Set, mut centers: Set) {
        let mut log = Log::new();
        for rows in [80, 81, 5, 0, 80, 80] {
            log.push(closest(&data, &centers, &Euclidean, 1)?.pairs()?);
            centers.update(clumps(rows, 4))?;
        }
        Ok(log)
    }

    TargetMoves: fn the_loop_never_runs(data: Set, mut centers: Set) {
        for _ in 0..std::hint::black_box(0) {
            centers = closest(&data, &centers, &Euclidean, 1)?.mean_by_target(&data, &centers)?;
        }
        Ok(Log::from([closest(&data, &centers, &Euclidean, 1)?.pairs()?]))
    }

    TargetMoves: fn searches_are_skipped_and_nested(data: Set, mut centers: Set) {
        let mut log = Log::from([closest(&data, &centers, &Euclidean, 1)?.pairs()?]);
        'rounds: for round in 0..9 {
            for step in 0..3 {
                nudge(&mut centers);
                match (round, step) {
                    (1, _) => continue 'rounds,
                    (3, 1) => break 'rounds,
                    (_, 0) => {}
                    _ => log.push(closest(&data, &centers, &Euclidean, 1)?.pairs()?),
                }
            }
        }
        Ok(log)
    }

    Fixed: fn relations_are_read_out_of_order(data: Set, centers: Set) {
        let (all, mut unread) = ([centers, clumps(80, 3), clumps(9, 4)], Vec::new());
        for centers in &all {
            unread.push(closest(&data, centers, &Euclidean, 2)?);
        }
        unread.iter().rev().chain(&unread).map(|relation| relation.pairs()).collect()
    }
}
