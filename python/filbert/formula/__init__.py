"""Formulas: their grammar, their expressions, and the matrices that they stand for.

Columns are coded and named as formulaic does, and its transforms and contrasts do the work. Text is
never given to `eval`: expressions are interpreted from an allow-list.
"""

from filbert.formula.expansion import Expansion
from filbert.formula.grammar import parse_formula, parse_terms

__all__ = ["Expansion", "parse_formula", "parse_terms"]
