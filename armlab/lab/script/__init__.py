"""A document as a Python script that gives the same results."""

from armlab.lab.script.writer import abridged, script_of, script_of_graph

__all__ = ["abridged", "script_of", "script_of_graph"]
