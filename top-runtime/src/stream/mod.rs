//! k-median over a stream: coresets, their certificate, and the solver.
