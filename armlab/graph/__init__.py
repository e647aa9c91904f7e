"""Graphs of operators, and the primitives that operators are written in."""
