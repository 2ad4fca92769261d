use quote::quote;

use super::*;
use crate::flow::Category::{self, *};

/// The category of each relation in `body`.
fn categories(body: TokenStream) -> Vec<Category> {
    let function = parse_quote!(fn f(&mut self, mut q: P, mut t: P, lent: &mut P) { #body });
    relation::relations(&Trace::of(&function)).iter().map(|found| found.category).collect()
}

macro_rules! assert_categories {
    ($($expected:tt $body:block)*) => {$(
        assert_eq!(categories(quote!($body)), $expected, "{}", stringify!($body));
    )*};
}

fn expansion(arguments: TokenStream, item: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(top_problem(arguments, item)).unwrap())
}

#[test]
fn finds_all_five_categories() {
    assert_categories! {
        [Fixed] { loop { closest(&q, &t, s, 1); } }
        [TargetMoves] { loop { closest(&q, &t, s, 1); t.update(x); } }
        [QueryMoves] { loop { farthest(&q, &t, s, 1); q.update(x); } }
        [BothMove] { loop { within(&q, &t, s, r); q.update(x); t.update(x); } }
        [SelfMoves] { loop { top::beyond::<f32>(&q, &q, s, r); q.update(x); } }
    }
}

#[test]
fn only_a_loop_that_searches_and_updates_is_iterative() {
    assert_categories! {
        [Fixed] { closest(&q, &t, s, 1); t.update(x); closest(&q, &t, s, 1); }
        [Fixed] { loop { t.update(x); } loop { closest(&q, &t, s, 1); } }
        [Fixed] { for _ in closest(&q, &t, s, 1) { t.update(x); } }
        [Fixed] { loop { closest(&q, &t, s, t.len()); other.update(x); } }
        [TargetMoves] { while closest(&q, &t, s, 1)?.count()? > 0 { t.update(x); } }
        [TargetMoves] { loop { t.update(x); for _ in 0..n { closest(&q, &t, s, 1); } } }
        [TargetMoves] { loop { match closest(&q, &t, s, 1) { Ok(_) => t.update(x)?, _ => return } } }
        [TargetMoves] { loop { if a { closest(&q, &t, s, 1); } else if b { break } else { t = x } } }
    }
}

#[test]
fn sees_every_spelling_of_a_change() {
    assert_categories! {
        [TargetMoves] { loop { closest(&q, &t, s, 1); t = x; } }
        [TargetMoves] { loop { closest(&q, &t, s, 1); t.as_mut_slice()[0] += 1.0; } }
        [TargetMoves] { loop { closest(&q, &t, s, 1); nudge(&mut t, &q); } }
        [TargetMoves] { loop { closest(&q, lent, s, 1); nudge(lent); } }
        [TargetMoves] { loop { closest(&q, &*lent, s, 1); *lent = x; } }
        [Fixed] { loop { closest(&q, lent, s, 1); show(&*lent); } }
        [BothMove] { loop { closest(&q, &t, s, 1); swap(&mut q, &mut t); } }
        [BothMove] { loop { closest(&q, &t, s, 1); (q, t) = (t, q); } }
    }
}

#[test]
fn follows_fields_and_borrows() {
    assert_categories! {
        [TargetMoves] { loop { closest(&self.q, &self.t, s, 1); self.t.update(x); } }
        [TargetMoves] { loop { closest(&q, &self.t, s, 1); self.step(); } }
        [TargetMoves] { loop { closest(&sets[0], &sets[1], s, 1); sets[1] = x; } }
        [TargetMoves] { loop { let view = t.view(); closest(&q, &view, s, 1); t.update(x); } }
        [TargetMoves] { let set = &mut t; loop { closest(&q, set, s, 1); nudge(set); } }
        [Fixed] { loop { closest(&q, &make(), s, 1); t.update(x); } }
    }
}

#[test]
fn tells_shadowed_variables_apart() {
    assert_categories! {
        [Fixed] { loop { closest(&q, &t, s, 1); let mut t = t.clone(); t.update(x); } }
        [Fixed] { loop { closest(&q, &t, s, 1); for t in &mut all { t.update(x); } } }
        [Fixed] { loop { closest(&q, &t, s, 1); if let Some(t) = o { t.update(x); } } }
        [Fixed] { loop { closest(&q, &t, s, 1); match o { Some(t) if t.update(x) => {} } } }
        [TargetMoves] { loop { closest(&q, &t, s, 1); { let t = make(); } t.update(x); } }
        [TargetMoves] { loop { closest(&q, &t, s, 1); if let Some(t) = o {} else { t = x } } }
        [TargetMoves] { loop { closest(&q, &t, s, 1); let t = t.update(x); } }
    }
}

#[test]
fn equal_calls_share_a_relation() {
    assert_categories! {
        [TargetMoves] { closest(&q, &t, s, 1); loop { t = x; closest(&q, &t, s, 1); } }
        [Fixed, TargetMoves] { closest(&q, &t, s, 2); loop { t = x; closest(&q, &t, s, 1); } }
        [TargetMoves, QueryMoves] { loop { closest(&q, &t, s, 1); closest(&t, &q, s, 1); t = x; } }
    }
}

#[test]
fn leaves_closures_macros_and_constants_alone() {
    let body = quote! {
        let later = move || closest(&q, &t, s, 1);
        let future = async { closest(&q, &t, s, 1) };
        println!("{:?}", closest(&q, &t, s, 1));
        let sized: [u8; closest(1, 2)] = [const { closest(1, 2) }; closest(1, 2)];
        fn inner() { closest(&q, &t, s, 1); }
        tree.closest(&q, &t);
    };
    assert_eq!(categories(body), []);
}

#[test]
fn expands_nested_searches_under_a_renamed_runtime() {
    let item = quote! {
        fn f(q: &P, t: &P) -> Result<u64> {
            #[cfg(feature = "check")]
            closest(q, t, s, 1);
            closest(q, t, s, within(q, q, s, 1.0)?.count()?)?.count()
        }
    };
    insta::assert_snapshot!(expansion(quote!(crate = top), item));
}

#[test]
fn an_error_points_at_its_cause_and_keeps_the_item() {
    let in_closure = "fn f() { all.map(|r| within(q, t, s, r)) }";
    for (arguments, item, place, cause) in [
        ("", "fn idle() {}", "idle", "found no search in `idle`; outside closures and macros"),
        ("", in_closure, "within", "leaves searches in closures and `async` blocks as they are"),
        ("iterative", "fn f() {}", "iterative", "unknown argument; the only one is `crate = path`"),
        ("crate = \"top\"", "fn f() {}", "\"top\"", "expected identifier"),
        ("", "pub struct Model;", "struct", "needs a function with a body"),
        ("", "fn fit(&self);", ";", "needs a function with a body"),
        ("", "const fn f() {}", "const", "a `const fn` cannot search; remove `const`"),
    ] {
        let [arguments, item] = [arguments, item].map(|text| text.parse::<TokenStream>().unwrap());
        let expanded = top_problem(arguments, item.clone());
        let text = expanded.to_string();
        assert!(text.contains("compile_error") && text.contains(cause), "{text}");
        assert!(text.ends_with(&item.to_string()), "{text}");
        let at = expanded.into_iter().next().unwrap().span();
        assert_eq!(at.source_text().as_deref(), Some(place));
    }
}
