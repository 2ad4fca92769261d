//! Random metrics of the family that the compiler proves.

use fastrand::Rng;

/// A spec with the closest pairs, and all distances, under the metric `formula`.
pub fn spec(formula: &str) -> String {
    format!(
        "metric m(a, b, w, c, p) = {formula};
problem search(x: points, w: column, c: float = 0.75, p: float = 2.5) {{
    query x; target x; distance m(w, c, p);
    relation near = closest(4); relation all = within(inf);
    return near, all.distance;
}}"
    )
}

/// A formula over the points `a` and `b`, the weights `w`, `c` in (0, 1) and `p` above 1.
pub fn metric(random: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return norm(random);
    }
    let (below, other) = (random.u32(..depth), random.u32(..depth));
    let (d, e) = (metric(random, below), metric(random, other));
    let forms = [
        "D + E",
        "max(D, E)",
        "3 * D",
        "D * c",
        "D / p",
        "sqrt(D)",
        "cbrt(D)",
        "D ^ 0.8",
        "D ^ c",
        "min(D, 40)",
        "min(p, D)",
        "D / (1 + D)",
        "D / (D + p)",
        "ln_1p(D)",
        "ln(1 + D)",
    ];
    let form = forms[random.usize(..forms.len())];
    form.replace('D', &format!("({d})")).replace('E', &format!("({e})"))
}

fn norm(random: &mut Rng) -> String {
    let mut any = |forms: &[&'static str]| forms[random.usize(..forms.len())];
    let form = any(&[
        "sum(Wabs(G))",
        "max(Wabs(G))",
        "sum(abs(G), weights: w)",
        "sqrt(sum(W(G) ^ 2))",
        "sqrt(c * sum((G) * (G)))",
        "cbrt(sum(Wabs(G) ^ 3))",
        "sum(Wabs(G) ^ 1.5) ^ (1 / 1.5)",
        "sum(Wabs(G) ^ p) ^ (1 / p)",
        "sum(W(G) ^ 4) ^ 0.2",
    ]);
    let gap = any(&["a - b", "b - a", "(a - b) / w", "-2 * (a - b)"]);
    form.replace('G', gap).replace('W', any(&["", "w * ", "2 * ", "c * w * "]))
}
