//! The table of everything that a spec can call without declaring it.

use crate::program::{Constraint, Math, Reduction, Rows, Search, Type};

/// A built-in name, how it is called, and what it stands for.
#[derive(Debug)]
pub struct Builtin<M> {
    /// Its name in a spec.
    pub name: &'static str,
    /// The name and type of each parameter.
    pub parameters: Parameters,
    /// How many of the first parameters need an argument.
    pub required: usize,
    /// What it stands for.
    pub meaning: M,
}

/// What a call in an expression stands for.
#[derive(Debug)]
pub enum Meaning {
    /// Arithmetic on each value, and the type that it gives.
    Math(Math, Gives),
    /// A reduction over rows.
    Reduce(Reduction),
    /// A library function, and its type unless that follows from its arguments.
    Function(Function, Type),
}

/// The type of a math function's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    /// A float.
    Float,
    /// An int.
    Int,
    /// An int if all its arguments are.
    Same,
}

/// The library functions, and the ones that other syntax stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// `a[rows]`
    Select,
    /// `a[mask]`
    Filter,
    /// The first operand, which must have as many rows as the second.
    Tie,
    /// The first operand, which on a cluster comes from a shard of the second.
    Beside,
    /// The number of rows of a variable.
    Len,
    /// `dot(a, b)`
    Dot,
    /// For each streamed pair, its row of the query set minus that of the target set.
    Gaps,
    /// `concat(a, ...)`
    Concat,
    /// `kmeans_seeds(data, k, seed, weights)`
    KmeansSeeds,
    /// `moved(set)`
    Moved,
    /// `identity(like)`
    Identity,
    /// `rigid_fit(from, onto, weights, normals)`
    RigidFit,
    /// `transform * points`
    Apply,
    /// `transform * transform`
    Compose,
    /// `cell * factor`
    Scale,
    /// `kmedian_seeds(data, k, seed, weights)`
    KmedianSeeds,
    /// `coreset(data, k, eps, seed)`
    Coreset,
    /// `components(pairs)`. Rewriting moves it into the search.
    Components,
    /// `lowercase(text)`
    Lowercase,
    /// `trim(text)`
    Trim,
    /// The items of the first operand that have the row numbers in the second.
    Take,
    /// The numbers of the rows of the operand.
    RowNumbers,
    /// For each string of the first operand, the first row of the second that equals it, or -1.
    Codes,
    /// The operand, computed at once.
    Stored,
    /// In a `metric`: a reduction of each pair's coordinates.
    Across(Reduction),
    /// In a `metric`: one of each pair's coordinates.
    Coordinate,
    /// In a `metric`: each pair's value, for each of its coordinates.
    Spread,
    /// In a `metric`: a column with a row for each coordinate, for each pair.
    PerCoordinate,
}

impl Function {
    /// Its name in `top_runtime::array`, if it takes lazy arrays and gives one.
    pub fn on_arrays(self) -> Option<&'static str> {
        match self {
            Self::Select => Some("select"),
            Self::Filter => Some("filter"),
            Self::Tie => Some("tie"),
            Self::Beside => Some("beside"),
            Self::Dot => Some("dot"),
            Self::Gaps => Some("gaps"),
            Self::Concat => Some("concat"),
            Self::Stored => Some("stored"),
            Self::Coordinate => Some("coordinate"),
            Self::Spread => Some("spread"),
            Self::PerCoordinate => Some("per_coordinate"),
            _ => None,
        }
    }
}

/// A built-in distance.
pub type Distance = Builtin<Measure>;

/// What a distance applies to.
#[derive(Debug)]
pub struct Measure {
    /// The type of the sets.
    pub sets: Type,
    /// The path in the runtime of its `Space`, or of the function of its parameters that gives it.
    pub space: &'static str,
}

type Parameters = &'static [(&'static str, Type)];

/// Whatever the rule for the built-in's meaning allows.
const ANY: Type = Type::Unknown;

const fn builtin<M>(name: &'static str, parameters: Parameters, meaning: M) -> Builtin<M> {
    Builtin { name, parameters, required: parameters.len(), meaning }
}

impl<M> Builtin<M> {
    const fn requiring(mut self, required: usize) -> Self {
        self.required = required;
        self
    }
}

macro_rules! math {
    ($name:ident($x:ident) = $method:ident -> $gives:ident) => {
        math!($name, &[(stringify!($x), ANY)], $method, |x, _| f64::$method(x), $gives)
    };
    ($name:ident($x:ident, $y:ident) = $method:ident -> $gives:ident) => {
        math!($name, &[(stringify!($x), ANY), (stringify!($y), ANY)], $method, f64::$method, $gives)
    };
    ($name:ident, $parameters:expr, $method:ident, $apply:expr, $gives:ident) => {{
        let math = Math { method: stringify!($method), apply: $apply };
        builtin(stringify!($name), $parameters, Meaning::Math(math, Gives::$gives))
    }};
}

const fn reduction(name: &'static str, reduction: Reduction) -> Builtin<Meaning> {
    let parameters =
        &[("values", ANY), ("by", ANY), ("weights", ANY), ("else", ANY), ("groups", Type::INT)];
    builtin(name, parameters, Meaning::Reduce(reduction)).requiring(1)
}

const fn function(
    name: &'static str,
    parameters: Parameters,
    function: Function,
    ty: Type,
) -> Builtin<Meaning> {
    builtin(name, parameters, Meaning::Function(function, ty))
}

const SEEDING: Parameters =
    &[("data", Type::POINTS), ("k", Type::INT), ("seed", Type::INT), ("weights", Type::COLUMN)];

const ANY_SEEDING: Parameters =
    &[("data", ANY), ("k", Type::INT), ("seed", Type::INT), ("weights", Type::COLUMN)];

const SUMMARY: Parameters =
    &[("data", Type::Stream), ("k", Type::INT), ("eps", Type::FLOAT), ("seed", Type::INT)];

const FITTING: Parameters = &[
    ("from", Type::POINTS),
    ("onto", Type::POINTS),
    ("weights", Type::COLUMN),
    ("normals", Type::POINTS),
];

/// What an expression can call. `min` and `max` reduce one argument, and compare two.
pub static FUNCTIONS: &[Builtin<Meaning>] = &[
    reduction("sum", Reduction::Sum),
    reduction("mean", Reduction::Mean),
    reduction("count", Reduction::Count),
    reduction("min", Reduction::Min),
    reduction("max", Reduction::Max),
    reduction("argmin", Reduction::Argmin),
    reduction("argmax", Reduction::Argmax),
    reduction("median", Reduction::Median),
    reduction("medoid", Reduction::Medoid),
    reduction("mode", Reduction::Mode),
    reduction("normal", Reduction::Normal),
    math!(min(a, b) = min -> Same),
    math!(max(a, b) = max -> Same),
    math!(abs(x) = abs -> Same),
    math!(floor(x) = floor -> Same),
    math!(ceil(x) = ceil -> Same),
    math!(round(x) = round -> Same),
    math!(int(x) = trunc -> Int),
    math!(sqrt(x) = sqrt -> Float),
    math!(cbrt(x) = cbrt -> Float),
    math!(exp(x) = exp -> Float),
    math!(exp_m1(x) = exp_m1 -> Float),
    math!(ln(x) = ln -> Float),
    math!(ln_1p(x) = ln_1p -> Float),
    math!(log2(x) = log2 -> Float),
    math!(log10(x) = log10 -> Float),
    math!(sin(x) = sin -> Float),
    math!(cos(x) = cos -> Float),
    math!(tan(x) = tan -> Float),
    math!(asin(x) = asin -> Float),
    math!(acos(x) = acos -> Float),
    math!(atan(x) = atan -> Float),
    math!(tanh(x) = tanh -> Float),
    math!(atan2(y, x) = atan2 -> Float),
    math!(hypot(a, b) = hypot -> Float),
    function("dot", &[("a", Type::POINTS), ("b", Type::POINTS)], Function::Dot, Type::COLUMN),
    function("concat", &[], Function::Concat, Type::Unknown),
    function("moved", &[("set", ANY)], Function::Moved, Type::FLOAT),
    function("kmeans_seeds", SEEDING, Function::KmeansSeeds, Type::POINTS).requiring(3),
    function("kmedian_seeds", ANY_SEEDING, Function::KmedianSeeds, Type::Unknown).requiring(3),
    function("identity", &[("like", Type::POINTS)], Function::Identity, Type::Transform),
    function("rigid_fit", FITTING, Function::RigidFit, Type::Transform).requiring(2),
    function(
        "components",
        &[("pairs", Type::Pairs(Rows::Counted))],
        Function::Components,
        Type::Unknown,
    ),
    function("coreset", SUMMARY, Function::Coreset, Type::Coreset),
    function("lowercase", &[("text", Type::STRINGS)], Function::Lowercase, Type::Unknown),
    function("trim", &[("text", Type::STRINGS)], Function::Trim, Type::Unknown),
];

/// What `relation` can name. With `within:`, `closest` is [`Search::ClosestWithin`].
pub static RELATIONS: &[Builtin<Search>] = &[
    builtin("closest", &[("k", Type::INT), ("within", Type::FLOAT)], Search::Closest).requiring(1),
    builtin("farthest", &[("k", Type::INT)], Search::Farthest),
    builtin("within", &[("r", Type::FLOAT)], Search::Within),
    builtin("beyond", &[("r", Type::FLOAT)], Search::Beyond),
    builtin("lower_bound", &[], Search::LowerBound),
    builtin("upper_bound", &[], Search::UpperBound),
];

/// What `constraint` can name, besides `memory <=` and `where`.
pub static CONSTRAINTS: &[Builtin<Constraint>] = &[
    builtin("distinct", &[], Constraint::Distinct),
    builtin("paired", &[], Constraint::Paired),
    builtin("periodic", &[("cell", Type::Cell)], Constraint::Periodic),
];

const fn on_points(space: &'static str) -> Measure {
    Measure { sets: Type::POINTS, space }
}

/// What `distance` can name, besides a declared `metric`.
pub static DISTANCES: &[Distance] = &[
    builtin("euclidean", &[], on_points("Euclidean")),
    builtin("manhattan", &[], on_points("Manhattan")),
    builtin("chebyshev", &[], on_points("Chebyshev")),
    builtin("minkowski", &[("p", Type::FLOAT)], on_points("minkowski")),
    builtin("squared_euclidean", &[], on_points("SquaredEuclidean")),
    builtin("cosine", &[], on_points("Cosine")),
    builtin("haversine", &[], on_points("Haversine")),
    builtin("hamming", &[], on_points("Hamming")),
    builtin("jaccard", &[], on_points("Jaccard")),
    builtin("levenshtein", &[], Measure { sets: Type::STRINGS, space: "Levenshtein" }),
    builtin(
        "path_length",
        &[("graph", Type::Graph)],
        Measure { sets: Type::NODES, space: "graph::path_length" },
    ),
];
