//! On a cluster, a column in a variable is a plain `Vec`. This marks it as a shard again where it is read.

use crate::builtins::Function;
use crate::program::{Expr, Kind, Problem};

pub fn mark_sharded_columns(problem: &mut Problem) {
    let Ok(shards) = problem.share_out() else { return };
    let Some((parameter, _)) =
        problem.parameters.iter().zip(&shards.parameters).find(|(_, is)| **is)
    else {
        return;
    };
    let (var, ty) = (parameter.var, problem[parameter.var].ty.clone());
    let mut mark = |expr: &mut Expr| {
        if expr.variable().is_some_and(|column| shards.columns.contains(&column)) {
            let set = Expr::leaf(Kind::Var(var), ty.clone(), expr.span);
            let (ty, span) = (expr.ty.clone(), expr.span);
            *expr = Expr::new(Kind::Function(Function::Beside), vec![expr.clone(), set], ty, span);
        }
    };
    problem.for_each_root(&mut |root| {
        if root.variable().is_none() {
            root.rewrite(&mut mark);
        }
    });
}
