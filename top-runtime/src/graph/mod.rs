//! Directed graphs, and the lengths of their shortest paths.
