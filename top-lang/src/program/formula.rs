//! Arithmetic as a flat list of operations on `f64`. A bool is 0 or 1.

/// The operations of one arithmetic expression. The last step is its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// Each step refers only to earlier ones, no two are equal, and the inputs come in order.
    pub steps: Vec<Step>,
}

/// One value of a [`Formula`].
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The operand at this position.
    Input(usize),
    /// A number.
    Constant(f64),
    /// An operation on the steps at these positions.
    Apply(Op, Vec<usize>),
}

/// An operation on single values.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the operators need no words")]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    /// The remainder that is never negative.
    Rem,
    Pow,
    Neg,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
    Not,
    /// The second value if the first holds, or else the third.
    Select,
    Math(Math),
}

impl Op {
    /// Whether its value is a bool.
    pub(crate) fn is_test(self) -> bool {
        use Op::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge | And | Or | Not)
    }

    /// Whether it can give an int that is too large, or none at all.
    pub(crate) fn may_overflow(self) -> bool {
        matches!(self, Op::Add | Op::Sub | Op::Mul | Op::Rem) || self == Op::Math(Math::TRUNC)
    }
}

/// A method of `f64`: the emitter prints its name, and the evaluator calls it.
#[derive(Clone, Copy, Debug)]
pub struct Math {
    /// The method's name.
    pub method: &'static str,
    /// The method. One that takes a single number ignores the second.
    pub apply: fn(f64, f64) -> f64,
}

impl Math {
    /// The square root, which unlike the others is one vector instruction.
    pub const SQRT: Self = Self { method: "sqrt", apply: |x, _| x.sqrt() };
    pub(crate) const ABS: Self = Self { method: "abs", apply: |x, _| x.abs() };
    pub(crate) const TRUNC: Self = Self { method: "trunc", apply: |x, _| x.trunc() };
}

impl PartialEq for Math {
    fn eq(&self, other: &Self) -> bool {
        self.method == other.method
    }
}
