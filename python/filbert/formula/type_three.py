"""Type III hypotheses: what each product of a formula adds, with other factors averaged equally.

Whatever the coding, the fixed effects are a sum of pieces: for some numbers, their product times a
function of some factors that averages to zero over each of them. A product is tested by the pieces
that no earlier one spans.
"""

import itertools
from collections.abc import Sequence
from functools import reduce

import numpy as np
import scipy.linalg

from filbert._column import Floats
from filbert.formula.covariates import Covariate, Numeric
from filbert.formula.expansion import Block, Expansion

_ROUNDING = 1e-13


def _is_factor(covariate: Covariate) -> bool:
    """A condition, and a basis that spans the intercept, are averaged like a factor."""
    return covariate.spans_intercept or (isinstance(covariate, Numeric) and covariate.is_flag)


def _coding(covariate: Covariate, reduced: bool) -> Floats:
    """Return the levels, or the functions of a basis, by the columns."""
    if not isinstance(covariate, Numeric):
        return covariate.coding(reduced)
    if covariate.is_flag:
        return np.array([[0.0], [1.0]])
    return np.eye(len(covariate.names(False)))[:, reduced:]


def _differences(levels: int) -> Floats:
    """Orthonormal ones, so that the degrees of freedom do not depend on the order of the levels."""
    return np.asarray(scipy.linalg.helmert(levels))


def _piece_of_block(piece: Sequence[Covariate], block: Block) -> Floats | None:
    """Map a block's coefficients to a piece's values, unless it has no part in them."""
    members = [covariate for covariate, _ in block]
    others = [covariate for covariate in members if covariate not in piece]
    if not set(piece) <= set(members) or not all(map(_is_factor, others)):
        return None
    maps = []
    for covariate, reduced in reversed(block):  # since the first varies fastest
        coding = _coding(covariate, reduced)
        if covariate in others:
            coding = coding.mean(axis=0, keepdims=True)
        elif _is_factor(covariate):
            coding = _differences(len(coding)) @ coding
        maps.append(np.where(np.abs(coding) > _ROUNDING, coding, 0))
    whole = reduce(np.kron, maps).reshape(*map(len, maps), -1)
    order = [members[::-1].index(covariate) for covariate in (*piece, *others)]
    return np.asarray(whole.transpose(*order, len(maps)).reshape(-1, whole.shape[-1]))


def _contrasts_of_piece(piece: Sequence[Covariate], expansion: Expansion) -> Floats:
    parts = [(_piece_of_block(piece, block), places) for block, places in expansion.blocks()]
    found = [(values, places) for values, places in parts if values is not None]
    contrasts = np.zeros((len(found[0][0]), len(expansion.names)))
    for values, places in found:
        contrasts[:, places] = values
    return contrasts


def type_three_contrasts(expansion: Expansion) -> dict[str, Floats]:
    """Return, for each product but the intercept, its contrasts by the expansion's columns."""
    spanned: set[frozenset[Covariate]] = {frozenset()}
    found = {}
    for product in expansion.products:
        choices = [(part, None) if part.spans_intercept else (part,) for part in product]
        pieces = [list(filter(None, choice)) for choice in itertools.product(*choices)]
        new = [piece for piece in pieces if frozenset(piece) not in spanned]
        spanned.update(map(frozenset, new))
        if new:
            name = ":".join(part.evaluator.expression.name for part in product)
            found[name] = np.vstack([_contrasts_of_piece(piece, expansion) for piece in new])
    return found
