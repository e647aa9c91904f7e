"""Seeded models of one operator each, which between them use every option that armlab reads."""

from helpers.operator_cases import elements, irregular, layers, shapes
from helpers.operator_cases.case import CASES, Case
from helpers.operator_cases.sparse import sparse_model

__all__ = ["CASES", "Case", "elements", "irregular", "layers", "shapes", "sparse_model"]
