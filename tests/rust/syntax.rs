//! The attribute keeps the meaning of the code around a search, and compiles without a warning.

#![deny(warnings)]

use std::task::{Context, Poll, Waker};

use top_runtime::{Category, Error, Euclidean, Float, Points, Policy, Relation, Result};
use top_runtime::{closest, top_problem};

use crate::{clumps, run};

mod own {
    pub fn closest(values: &[i32], to: i32) -> Option<i32> {
        values.iter().copied().min_by_key(|value| value.abs_diff(to))
    }

    pub fn within<T: PartialOrd>(value: T, limit: T) -> top_runtime::Result<T> {
        Ok(if value < limit { value } else { limit })
    }
}

#[test]
fn a_users_own_closest_passes_through() {
    use own::{closest, within};

    #[top_problem]
    fn drain<T: PartialOrd>(mut values: Vec<i32>, a: T, b: T) -> Result<(Vec<i32>, T)> {
        let mut order = Vec::new();
        while let Some(next) = closest(&values, 10) {
            order.push(next);
            values.retain(|&value| value != next);
        }
        Ok((order, within(a, b)?))
    }
    let (result, report) = run(Policy::Auto, || drain(vec![1, 12, 9, 30], "b", "a")).unwrap();
    assert_eq!(result, (vec![9, 12, 1, 30], "a"));
    assert!(report.relations.is_empty());
}

#[test]
fn arguments_are_evaluated_once_and_in_order() {
    fn log<T>(events: &mut String, event: char, value: T) -> T {
        events.push(event);
        value
    }

    #[top_problem]
    fn search(data: &Points<f32>, events: &mut String) -> Result<()> {
        for _ in 0..2 {
            let relation = closest(
                log(events, 'q', data),
                log(events, 't', &clumps(5, 2)),
                log(events, 's', &Euclidean),
                log(events, 'k', 1),
            )?
            .pairs()?;
            assert_eq!(relation.len(), data.len());
        }
        Ok(())
    }
    let mut events = String::new();
    search(&clumps(10, 1), &mut events).unwrap();
    assert_eq!(events, "qtskqtsk");
}

#[test]
fn the_users_names_are_not_captured() {
    #[top_problem]
    fn search(data: &Points<f32>, kernel_1: usize, problem: usize) -> Result<u64> {
        let mut pairs = 0;
        for _ in 0..2 {
            pairs += closest(data, data, &Euclidean, kernel_1 + problem)?.count()?;
            #[cfg(any())]
            closest(data, data, &Euclidean, 9);
        }
        Ok(pairs)
    }
    assert_eq!(search(&clumps(10, 1), 1, 2), Ok(60));
}

#[test]
fn a_relation_or_its_error_may_leave_the_function() {
    #[top_problem]
    fn nearest<'a>(a: &'a Points<f32>, b: &'a Points<f32>) -> Result<Relation<'a, f32>> {
        closest(a, b, &Euclidean, 1)
    }
    let (data, flat) = (clumps(10, 1), Points::from(vec![[0.0, 0.0]]));
    assert_eq!(nearest(&data, &data).unwrap().count(), Ok(10));
    assert_eq!(nearest(&data, &flat).unwrap_err(), Error::Dimensions { queries: 3, targets: 2 });
}

#[test]
fn a_generic_method_is_routed() {
    struct Model<F: Float> {
        data: Points<'static, F>,
        centers: Points<'static, F>,
    }

    impl<F: Float> Model<F> {
        #[top_problem]
        fn fit(&mut self) -> Result<()> {
            for _ in 0..2 {
                let nearest = closest(&self.data, &self.centers, &Euclidean, 1)?;
                self.centers = nearest.mean_by_target(&self.data, &self.centers)?;
            }
            Ok(())
        }
    }
    let data = Points::from(vec![[0.0], [2.0], [3.0], [10.0]]);
    let mut model = Model { data, centers: Points::from(vec![[0.0], [2.0]]) };
    let ((), report) = run(Policy::Auto, || model.fit()).unwrap();
    assert_eq!(model.centers.as_slice(), [1.0, 6.5]);
    assert_eq!(report.relations[0].name, "closest(self.data, self.centers)");
    assert_eq!(report.relations[0].plan.category, Category::TargetMoves);
}

#[test]
fn an_async_function_stays_send() {
    #[top_problem]
    async fn search(data: Points<'static, f32>) -> Result<u64> {
        let mut pairs = 0;
        for k in 1..3 {
            pairs += closest(&data, &data, &Euclidean, std::future::ready(k).await)?.count()?;
        }
        Ok(pairs)
    }
    let mut future: std::pin::Pin<Box<dyn Future<Output = _> + Send>> =
        Box::pin(search(clumps(10, 1)));
    assert_eq!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())), Poll::Ready(Ok(30)));
}

#[test]
fn the_runtime_may_have_another_name() {
    use top_runtime as top;

    #[top::top_problem(crate = top)]
    fn search(data: &Points<f32>) -> Result<u64> {
        top::farthest(data, data, &Euclidean, 2)?.count()
    }
    let (pairs, report) = run(Policy::Auto, || search(&clumps(10, 1))).unwrap();
    assert_eq!((pairs, &*report.relations[0].name), (20, "farthest(data, data)"));
}
