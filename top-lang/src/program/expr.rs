//! Checked expressions. Helper functions are already expanded in them.

use super::{
    Element, Formula, Op, ProblemId, Reduce, Reduction, RelationId, Rows, Step, Type, VarId,
};
use crate::builtins::Function;
use crate::source::Span;

/// An operation on the values of other expressions. Evaluating one changes nothing.
#[derive(Clone, Debug)]
pub struct Expr {
    /// The operation.
    pub kind: Kind,
    /// Its operands, as `kind` describes them.
    pub operands: Vec<Expr>,
    /// The type of its value.
    pub ty: Type,
    /// Where it is written.
    pub span: Span,
}

/// The operations. Those that name no operands have none.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// An optional argument that was not given.
    Absent,
    /// A scalar literal. A bool is 0 or 1.
    Literal(f64),
    /// One string.
    Text(String),
    /// The value of a variable.
    Var(VarId),
    /// A table with no rows.
    EmptyTable,
    /// The pairs that the last [`Search`](super::Action::Search) of a relation stored.
    Pairs(RelationId),
    /// A field of the pairs in the operand.
    Field(Field),
    /// A field of pairs that pass by in blocks, inside a [`Streamed`](super::Route::Streamed) sum or a `where`.
    Streamed(Field),
    /// Each row's group in a relation of a set to itself, found with no stored pairs.
    Components(RelationId),
    /// The shortest path of each pair of a relation in a graph.
    Paths(RelationId),
    /// The coordinates of one of the two points, inside a `metric`.
    Coordinates(Side),
    /// One step of the proof of a `metric`.
    Norms(Rule),
    /// Arithmetic on the operands, value by value. Rewriting gathers these into formulas.
    Op(Op),
    /// Arithmetic with the operands as inputs, value by value.
    Formula(Formula),
    /// The second operand if the scalar in the first holds, or else the third. Only that one runs.
    If,
    /// The operand, as the expression's type holds it: an int becomes a float.
    Convert,
    /// A library function of the operands.
    Function(Function),
    /// A reduction of `[values, weights, by, groups, fallback]`; all but the first may be absent.
    Reduce(Reduce),
    /// The results of a problem, with an operand for each parameter.
    Call(ProblemId),
    /// The result, table column or part of a coreset at this position in the operand.
    Member(usize),
    /// The column of this name in the file that the operand came from.
    Attribute(String),
}

/// The ways to make a metric. Each but the first takes one as its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The p-norm of the difference, of `[p, weights]`. The weights may be absent.
    Norm,
    /// `d * c`
    Times,
    /// `d + e`
    Plus,
    /// `max(d, e)`
    Max,
    /// `sqrt(d)`
    Sqrt,
    /// `d ^ p`
    Pow,
    /// `min(d, c)`
    Min,
    /// `d / (1 + d)`
    Bounded,
    /// `ln_1p(d)`
    Ln1p,
}

/// Queries or targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Q.
    Query,
    /// T.
    Target,
}

/// A column of a relation's pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The row number of the query or the target.
    Row(Side),
    /// The distance.
    Distance,
    /// Its square, inside a [`Radial`](super::Route::Radial) sum or one of deltas.
    Square,
    /// In a periodic space, the query minus the target's image. In open space that is arithmetic.
    Delta,
    /// In a periodic space, the lattice vectors from the target to its image.
    Shift,
    /// The shortest path in a graph.
    Path,
}

impl Kind {
    /// Whether each row of its value depends on that row of its operands alone.
    pub(crate) fn is_row_by_row(&self) -> bool {
        use Kind::*;
        matches!(self, Op(_) | Formula(_) | If | Convert | Function(self::Function::Dot))
    }
}

impl Expr {
    pub(crate) fn new(kind: Kind, operands: Vec<Expr>, ty: Type, span: Span) -> Self {
        Self { kind, operands, ty, span }
    }

    pub(crate) fn leaf(kind: Kind, ty: Type, span: Span) -> Self {
        Self::new(kind, Vec::new(), ty, span)
    }

    pub(crate) fn absent(span: Span) -> Self {
        Self::leaf(Kind::Absent, Type::Unknown, span)
    }

    pub(crate) fn float(value: f64, span: Span) -> Self {
        Self::leaf(Kind::Literal(value), Type::FLOAT, span)
    }

    /// An operation on scalars and columns, which gives a `scalar` for each of their rows.
    pub(crate) fn operation(op: Op, operands: Vec<Expr>, scalar: Type) -> Self {
        let rows = operands.iter().find_map(|operand| operand.ty.rows()).unwrap_or(Rows::One);
        let span = operands[0].span;
        Self::new(Kind::Op(op), operands, scalar.with_rows(rows), span)
    }

    /// The expression, unless it stands for an absent argument.
    pub fn given(&self) -> Option<&Self> {
        (self.kind != Kind::Absent).then_some(self)
    }

    /// The operands of an operation that has exactly `N`.
    pub fn parts<const N: usize>(&self) -> &[Expr; N] {
        self.operands[..].try_into().expect("each kind has a fixed number of operands")
    }

    /// The variable that it is, if it is one.
    pub fn variable(&self) -> Option<VarId> {
        if let Kind::Var(var) = self.kind { Some(var) } else { None }
    }

    /// Whether it is int arithmetic, whose value must be checked.
    pub fn may_overflow(&self) -> bool {
        let op = match &self.kind {
            Kind::Op(op) => op,
            Kind::Formula(Formula { steps }) if let Some(Step::Apply(op, _)) = steps.last() => op,
            _ => return false,
        };
        op.may_overflow() && self.ty.element().is_some_and(Element::is_int)
    }

    /// Whether the runtime gives its value as a lazy array, rather than as a stored value.
    pub fn is_lazy(&self) -> bool {
        match &self.kind {
            _ if matches!(self.ty, Type::Items(..)) => false,
            Kind::Field(_) | Kind::Streamed(_) | Kind::Coordinates(_) | Kind::Components(_) => true,
            Kind::Reduce(reduce) => reduce.reduction != Reduction::Medoid,
            Kind::Function(Function::RowNumbers | Function::Codes | Function::Across(_)) => true,
            Kind::Function(function) => function.on_arrays().is_some(),
            Kind::Formula(_) => !self.ty.is_scalar(),
            Kind::Convert => matches!(self.ty, Type::Column(..)),
            Kind::If => !self.ty.is_scalar() && self.operands[1..].iter().any(Self::is_lazy),
            Kind::Member(_) => matches!(self.operands[0].ty, Type::Table(_)),
            _ => false,
        }
    }

    /// The type of the items that it measures with the problem's distance, if it does.
    pub fn measured(&self) -> Option<Type> {
        match (&self.kind, &self.ty) {
            (Kind::Function(Function::Coreset), _) => Some(Type::POINTS),
            (Kind::Function(Function::KmedianSeeds), ty)
            | (Kind::Reduce(Reduce { reduction: Reduction::Medoid, .. }), ty)
            | (Kind::Reduce(Reduce { reduction: Reduction::Median, .. }), ty @ Type::Points(_)) => {
                Some(ty.with_rows(Rows::Counted))
            }
            _ => None,
        }
    }

    /// Whether `test` holds for it or for any of its parts.
    pub(crate) fn has(&self, test: impl Fn(&Expr) -> bool + Copy) -> bool {
        test(self) || self.operands.iter().any(|operand| operand.has(test))
    }

    pub(crate) fn reads(&self, var: VarId) -> bool {
        self.has(|part| part.kind == Kind::Var(var))
    }

    /// Whether it depends on the pairs that pass by.
    pub(crate) fn is_streamed(&self) -> bool {
        self.has(|part| {
            matches!(
                part.kind,
                Kind::Streamed(_) | Kind::Coordinates(_) | Kind::Function(Function::Gaps)
            )
        })
    }

    /// A library function of it alone.
    pub(crate) fn inside(self, function: Function, ty: Type) -> Self {
        let span = self.span;
        Self::new(Kind::Function(function), vec![self], ty, span)
    }

    /// The numbers 0, 1, 2 and so on, for each of its rows.
    pub(crate) fn row_numbers(&self) -> Self {
        if matches!(self.kind, Kind::Function(Function::Lowercase | Function::Trim)) {
            return self.operands[0].row_numbers();
        }
        let ty = Type::INT.with_rows(self.ty.rows().unwrap_or(Rows::One));
        self.clone().inside(Function::RowNumbers, ty)
    }

    /// The same rows, which a run checks to be as many as those of `set`.
    pub(crate) fn tied_to(self, set: &Self) -> Self {
        let set = if set.ty.element().is_some() { set.clone() } else { set.row_numbers() };
        if self == set {
            return self;
        }
        let (ty, span) = (self.ty.clone(), self.span);
        Self::new(Kind::Function(Function::Tie), vec![self, set], ty, span)
    }

    /// The same value, computed at once and borrowing nothing, so that a space can keep it.
    pub(crate) fn stored(self) -> Self {
        let ty = self.ty.clone();
        if ty.is_scalar() && !self.is_lazy() { self } else { self.inside(Function::Stored, ty) }
    }

    /// The relation and the field, if it is `relation.field`.
    pub(crate) fn as_field(&self) -> Option<(RelationId, Field)> {
        match (&self.kind, self.operands.first().map(|pairs| &pairs.kind)) {
            (Kind::Field(field), Some(Kind::Pairs(relation))) => Some((*relation, *field)),
            _ => None,
        }
    }

    /// The variable and what follows it, if it is `concat(variable, more)` and has the variable's type.
    pub(crate) fn as_growth(&self) -> Option<(VarId, &Self)> {
        match (&self.kind, &self.operands[..]) {
            (Kind::Function(Function::Concat), [list, more]) if list.ty.accepts(&self.ty) => {
                Some((list.variable()?, more))
            }
            _ => None,
        }
    }

    /// Calls `visit` on its parts, then on itself.
    pub(crate) fn visit(&self, visit: &mut impl FnMut(&Expr)) {
        self.operands.iter().for_each(|operand| operand.visit(visit));
        visit(self);
    }

    /// Calls `rewrite` on its parts, then on itself.
    pub(crate) fn rewrite(&mut self, rewrite: &mut impl FnMut(&mut Expr)) {
        self.operands.iter_mut().for_each(|operand| operand.rewrite(rewrite));
        rewrite(self);
    }

    pub(crate) fn depth(&self) -> usize {
        1 + self.operands.iter().map(Self::depth).max().unwrap_or(0)
    }

    pub(crate) fn size(&self) -> usize {
        1 + self.operands.iter().map(Self::size).sum::<usize>()
    }
}

/// Equal expressions have equal values, wherever in a statement they are written.
impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.ty == other.ty && self.operands == other.operands
    }
}
