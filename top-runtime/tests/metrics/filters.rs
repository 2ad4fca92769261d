//! `where`, `paired` and `components`, over several distances.

use fastrand::Rng;
use top_runtime::{
    Cell, Cosine, Euclidean, Haversine, Keep, Manhattan, Options, Points, Relation, Where,
    array::{self, Array, Per, Reduction},
    closest, within,
};

use crate::{
    oracle::{List, check, kept, lists, table},
    support::{Kind, closest as first, set},
};

#[test]
fn conditions_apply_before_the_best_are_taken() {
    for seed in 0..16 {
        let random = &mut Rng::with_seed(seed);
        let space =
            [Euclidean, Manhattan, Haversine, Euclidean.paired()][seed as usize % 4].clone();
        let space = if seed % 3 == 0 { space.distinct() } else { space };
        let data = [Kind::Noise, Kind::Lattice][random.usize(..2)].sample::<f64>(150, 2, random);
        let [asks, open] =
            [(); 2].map(|()| (0..150).map(|_| random.u8(..4) > 0).collect::<Vec<_>>());
        let brand: Vec<_> = (0..150).map(|_| random.u8(..3)).collect();
        let chain: Vec<_> =
            if seed % 2 == 0 { brand.clone() } else { brand.iter().rev().copied().collect() };
        let (rarity, parts) = ([2, 30][random.usize(..2)], seed.max(1));
        let passes = |query: usize, target: usize| (query + 3 * target).is_multiple_of(rarity);
        let mut allowed = Where::all();
        allowed = if parts & 1 > 0 { allowed.queries(&asks).targets(&open) } else { allowed };
        allowed = if parts & 6 > 0 { allowed.equal(&brand, &chain) } else { allowed };
        allowed = if parts & 12 > 0 { allowed.test(passes) } else { allowed };
        let mut expected =
            table(|keep| Relation::new(&data, &data, &space, keep).unwrap().erased());
        for (query, list) in expected.iter_mut().enumerate() {
            list.retain(|&(target, _)| {
                (parts & 1 == 0 || asks[query] && open[target as usize])
                    && (parts & 6 == 0 || brand[query] == chain[target as usize])
                    && (parts & 12 == 0 || passes(query, target as usize))
            });
        }
        let space = space.filter(allowed);
        check(&format!("seed {seed}"), &expected, random, |keep| {
            Relation::new(&data, &data, &space, keep).unwrap().erased()
        });
    }
}

#[test]
fn a_mask_of_the_wrong_length_is_an_error() {
    let data = Points::from(vec![[0.0], [1.0]]);
    let space = Euclidean.filter(Where::all().targets([true]));
    let error = closest(&data, &data, &space, 1).unwrap().pairs().unwrap_err();
    assert_eq!(error.to_string(), "`where` has 1 values for 2 targets");
}

#[test]
fn a_filter_keeps_periodic_images_and_their_deltas() {
    let data = Points::from(vec![[0.25], [0.5], [0.75]]);
    let space = Euclidean.distinct().periodic(&Cell::cube(1.0, 1).unwrap());
    let space =
        space.filter(Where::all().queries([true, false, false]).test(|_, target| target != 1));
    let near = within(&data, &data, &space, 1.0).unwrap();
    assert_eq!(near.pairs().unwrap().target(), [0, 0, 2, 2]);
    assert_eq!(near.deltas().unwrap(), [1.0, -1.0, 0.5, -0.5]);
}

#[test]
fn sums_by_target_respect_a_one_way_filter() {
    let data = Points::from(vec![[0.0], [1.0], [3.0]]);
    let space = Manhattan.filter(Where::all().test(|query, target| query < target));
    let reduce = |reduction| {
        let near = within(&data, &data, &space, 9.0)?;
        array::reduce_pairs(reduction, Array::streamed_distances(), None, near, Per::Target)?
            .finish()?
            .into_column::<f64>()
    };
    assert_eq!(reduce(Reduction::Sum).unwrap(), [0.0, 1.0, 5.0]);
    assert_eq!(reduce(Reduction::Count).unwrap(), [0.0, 1.0, 2.0]);
}

fn flooded(lists: &[List]) -> Vec<u32> {
    let (mut groups, mut changed) = ((0..lists.len() as u32).collect::<Vec<_>>(), true);
    while std::mem::take(&mut changed) {
        for (row, list) in lists.iter().enumerate() {
            for other in list.iter().map(|pair| pair.0 as usize) {
                changed |= groups[row] != groups[other];
                let lower = groups[row].min(groups[other]);
                (groups[row], groups[other]) = (lower, lower);
            }
        }
    }
    groups
}

#[test]
fn components_are_those_of_a_flood() {
    for (seed, kind) in (0..).zip(Kind::ALL) {
        let random = &mut Rng::with_seed(seed);
        let sampled = kind.sample::<f64>(1500, 2, random);
        let space = [Euclidean, Manhattan, Cosine][seed as usize % 3].clone();
        let data = set::<f32>(sampled.as_slice().iter().map(|value| value + 0.5), 2);
        let all = lists(
            &closest(&set::<f32>(data.row(0).iter().map(|&x| x.into()), 2), &data, &space, 1500)
                .unwrap()
                .erased(),
        );
        let radius = |rank: usize| Keep::Within {
            r: kept(&all.as_ref().unwrap()[0], first(rank)).pop().unwrap().1,
        };
        for keep in [first(2), radius(3), radius(120), radius(400)] {
            let relation = || Relation::new(&data, &data, &space, keep).unwrap().erased();
            let verified =
                Options { verify: true, ..Options::default() }.run(|| relation().components());
            assert_eq!(
                verified.unwrap().0.unwrap(),
                flooded(&lists(&relation()).unwrap()),
                "{kind:?} {keep:?}"
            );
        }
    }
}

#[test]
fn components_respect_a_filter() {
    let random = &mut Rng::with_seed(4);
    let data = Kind::Noise.sample::<f64>(1200, 2, random);
    let (kinds, open): (Vec<_>, Vec<_>) =
        (0..1200).map(|_| (random.u8(..9).min(2), random.u8(..5) > 0)).unzip();
    let alike = Where::all().equal(&kinds, &kinds).targets(&open);
    for allowed in [alike.clone().queries(&open), alike] {
        for r in [0.03, 0.4] {
            let near =
                within(&data, &data, &Euclidean.filter(allowed.clone()), r).unwrap().erased();
            assert_eq!(near.components().unwrap(), flooded(&lists(&near).unwrap()));
        }
    }
}

#[test]
fn a_wide_radius_is_not_searched_pair_by_pair() {
    let data = Kind::Clusters.sample::<f64>(60_000, 2, &mut Rng::with_seed(1));
    for space in [Euclidean, Haversine] {
        let r = if space == Euclidean { 0.4 } else { 44.0 };
        let (groups, report) =
            Options::default().run(|| within(&data, &data, &space, r)?.components()).unwrap();
        assert!(groups.unwrap().iter().zip(0..).filter(|(group, row)| *group == row).count() <= 12);
        assert!(report.relations[0].work.distances < 100 * 60_000);
    }
}
