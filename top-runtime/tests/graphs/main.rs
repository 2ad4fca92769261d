//! Shortest paths against a naive loop, under every plan.

mod pitfalls;
mod planner;
mod properties;
mod support;
