"""The hypothesis of each term of a model, as the core tests it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import scipy.sparse

from filbert import _core
from filbert._sparse import from_scipy
from filbert.formula.type_three import type_three_contrasts
from filbert.latent.predictors import Predictor, prefixed
from filbert.latent.tables.grid import coefficient_places, formula_of, on_all_coefficients

if TYPE_CHECKING:
    from filbert.latent.fittable import Fittable
    from filbert.latent.model import Model

_SMOOTHS = ("s", "te", "ti", "lagged")


def _of_formula(model: "Model", predictors: Sequence[Predictor]) -> dict[str, _core.Hypothesis]:
    """Test the terms of one formula in all the predictors that have it."""
    found = {}
    for name, contrasts in type_three_contrasts(formula_of(predictors[0]).expansion).items():
        rows = [
            on_all_coefficients(model, coefficient_places(model, p), contrasts) for p in predictors
        ]
        found[name] = _core.Hypothesis({"contrasts": from_scipy(scipy.sparse.vstack(rows))})
    return found


def hypotheses_of_part(model: "Model") -> dict[str, _core.Hypothesis]:
    """Return those of one response's formulas and smooths, under its own names."""
    found: dict[str, _core.Hypothesis] = {}
    # The levels of a categorical response are tested together, so that none is the reference.
    together = model.family.name == "categorical"
    for predictors in [model._predictors] if together else [[own] for own in model._predictors]:
        prefix = "" if together else predictors[0].prefix
        found |= {prefixed(prefix, n): h for n, h in _of_formula(model, predictors).items()}
        for name, term in (pair for own in predictors for pair in own.named_terms()):
            if term.kind in _SMOOTHS and not model._is_sharing(name):
                # A lag is named after its column, which the formula may have too.
                label = f"{name}.effect" if name in found else name
                found[label] = _core.Hypothesis({"smooth": model._term_position(name)})
    return found


def hypotheses_of(model: "Fittable[Any]") -> dict[str, _core.Hypothesis]:
    """Return those of every part."""
    return {
        prefixed(prefix, name): hypothesis
        for prefix, part in model._parts.items()
        for name, hypothesis in hypotheses_of_part(part).items()
    }
