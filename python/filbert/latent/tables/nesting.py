"""Whether one model is a special case of another, and the likelihood-ratio test between them."""

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse
from scipy import special

from filbert import _core
from filbert._column import Floats, Mask
from filbert._sparse import from_scipy, to_scipy
from filbert._state import to_plain
from filbert.batch.digest import digest
from filbert.errors import InputError
from filbert.latent.predictors import Predictor
from filbert.latent.smooths import BoundSmooth
from filbert.latent.tables.grid import Sparse, coefficient_places, on_all_coefficients
from filbert.latent.terms.base import BoundTerm
from filbert.latent.terms.term import Term

if TYPE_CHECKING:
    from filbert.latent.fit import Fit
    from filbert.latent.model import Model

# A family, one that has it as a limit, and the number of parameters that are then on a boundary.
_LIMITS = {
    ("gaussian", "student_t"): 1,
    ("binomial", "beta_binomial"): 1,
    ("poisson", "negative_binomial"): 1,
    ("poisson", "negative_binomial_1"): 1,
    ("poisson", "zero_inflated_poisson"): 1,
    ("poisson", "zero_inflated_negative_binomial"): 2,
    ("negative_binomial", "zero_inflated_negative_binomial"): 1,
    ("zero_inflated_poisson", "zero_inflated_negative_binomial"): 1,
    ("hurdle_poisson", "hurdle_negative_binomial"): 1,
}
_SD = re.compile(r"\.sd(\[.*\])?$", re.DOTALL)
_LEFT_OVER = 1e-6  # of a column that others span
_NO_GAIN = 1e-5  # a likelihood ratio that is within the tolerance of the two searches


def _pattern(design: Sparse) -> str:
    """Hash a design, whatever the order of its levels."""
    design = scipy.sparse.csr_array(design, copy=True)
    design.eliminate_zeros()
    return digest([design.indptr, pd.factorize(design.indices)[0], design.data])


def _column_bytes(matrix: Any) -> list[bytes]:
    columns = scipy.sparse.csc_array(matrix)
    entries = np.c_[columns.indices, columns.data]
    return [entries[start:end].tobytes() for start, end in pairwise(columns.indptr)]


class _PredictorShape:
    """What one predictor can be, on the rows that count.

    Each of `blocks` is a set of random effects that may be correlated with each other.
    """

    def __init__(self, model: "Model", predictor: Predictor, rows: Mask) -> None:
        self.blocks: list[frozenset[Hashable]] = []
        designs = []
        for spec, (name, term) in zip(predictor.specs, predictor.named_terms(), strict=True):
            try:
                design = to_scipy(term.new_design(model._table)[0])[rows]
            except InputError:  # it was given arrays, which its specification then holds
                design = None
            if design is not None and not model._is_sharing(name):
                designs.append((model._term_position(name), from_scipy(design)))
            # A user's functions cannot be compared, so only the same object is the same term.
            code = id(spec.structure) if isinstance(spec, Term) and term.kind == "gmrf" else None
            self.blocks += self._blocks_of(model, name, term, design, code)
        matrix = to_scipy(predictor.regression.matrix(model._table))[rows]
        fixed = on_all_coefficients(model, coefficient_places(model, predictor), matrix)
        combinations = _core.Combinations(from_scipy(fixed), designs)
        columns = to_scipy(_core.coefficient_weights(model._design, combinations))
        priors, held = model.priors, np.full(columns.shape[1], np.nan)
        for name, place in model._own_names(model._design.coefficient_names).items():
            held[place] = prior if isinstance(prior := priors.get(name), float) else np.nan
        self.columns = columns[:, np.flatnonzero(np.isnan(held) & (abs(columns).sum(axis=0) > 0))]
        self.offset: Floats = columns @ np.nan_to_num(held)
        offsets = [predictor.offset]
        if predictor.regression is model._regression:
            with np.errstate(divide="ignore"):
                offsets += [model._numbers("offset"), np.log(model._numbers("exposure"))]
        self.offset += sum(own[rows] for own in offsets if len(own))

    @staticmethod
    def _blocks_of(
        model: "Model", name: str, term: BoundTerm, design: "Sparse | None", code: int | None
    ) -> Iterator[frozenset[Hashable]]:
        if design is None or term.kind not in ("iid", "slopes") or model._is_sharing(name):
            stored = None if isinstance(term, BoundSmooth) else digest([to_plain(term.stored())])
            pattern = None if design is None else _pattern(design)
            yield frozenset([(term.kind, model._is_sharing(name), stored, pattern, code)])
            return
        count = max(1, len(term.covariates))
        parts = [_pattern(design[:, k::count]) for k in range(count)]
        start = model._full_name(f"{name}.cor")
        if any(own.startswith(start) for own in model._design.parameter_names):
            yield frozenset(parts)
        else:
            yield from (frozenset([part]) for part in parts)

    @cached_property
    def _projection(self) -> tuple[Any, Any]:
        """Its columns at a length of 1, and the inverse of their inner products."""
        own = self.columns @ scipy.sparse.diags_array(self.columns.power(2).sum(axis=0) ** -0.5)
        return own, np.linalg.pinv((own.T @ own).toarray(), 1e-14, hermitian=True)

    def spans(self, columns: Any) -> bool:
        """Say whether its coefficients can make all of these columns."""
        columns, known = scipy.sparse.csc_array(columns), {b"", *_column_bytes(self.columns)}
        for k, content in enumerate(_column_bytes(columns)):
            if content in known:  # as most are, which saves a large inverse
                continue
            (own, inverse), rest = self._projection, columns[:, [k]].toarray()[:, 0]
            size = np.linalg.norm(rest)
            for _ in range(3):  # the normal equations lose digits, which repeating them regains
                rest = rest - own @ (inverse @ (own.T @ rest))
            if np.linalg.norm(rest) > _LEFT_OVER * size:
                return False
        return True

    def holds(self, other: "_PredictorShape") -> bool:
        """Say whether the other is a special case of it."""
        same = np.isclose(other.offset, self.offset, rtol=1e-12, atol=0)
        shift = np.where(same, 0, other.offset - self.offset)[:, None]
        return (
            all(any(block <= own for own in self.blocks) for block in other.blocks)
            and self.spans(other.columns)
            and self.spans(shift)
        )


class _PartShape:
    """What the model of one response can be."""

    def __init__(self, model: "Model", rows: Mask) -> None:
        self.model, self.rows = model, int(rows.sum())
        self.predictors = {p.parameter: _PredictorShape(model, p, rows) for p in model._predictors}
        link = model.family.link
        self.link = link if link in ("probit", "cloglog") else None  # the others have no rivals
        noise = [name for name in ("se", "precision_weights") if name in model._columns]
        self.noise = noise, model._trials[rows].tobytes() if noise else None, model._recipe.truncate

    def boundaries_for(self, other: "_PartShape") -> int | None:
        """Count the family's parameters that the other has on a boundary; None if not nested."""
        families = other.model.family.name, self.model.family.name
        if (self.link, self.noise) != (other.link, other.noise):
            return None
        if not other.predictors.keys() <= self.predictors.keys():
            return None
        for name, own in self.predictors.items():
            if name in other.predictors:
                if not own.holds(other.predictors[name]):
                    return None
            elif not (own.spans(np.ones((self.rows, 1))) and own.spans(own.offset[:, None])):
                return None
        return 0 if families[0] == families[1] else _LIMITS.get(families)


class Shape:
    """What a fit's model can be. `rows` are those that count, for each part."""

    def __init__(self, fit: "Fit", rows: Sequence[Mask]) -> None:
        model = fit.model
        self._parts = [_PartShape(*pair) for pair in zip(model._parts.values(), rows, strict=True)]
        self._share = getattr(model, "share", {})
        coefficients = set(model._design.coefficient_names)
        self._held = {
            name: prior
            for name, prior in model.priors.items()
            if isinstance(prior, float | str) and name not in coefficients
        }
        self._sds = sum(bool(_SD.search(name)) for name in model._design.parameter_names)
        self._log_likelihood = fit._result.log_likelihood
        self.estimated = round(fit._result.aic / 2 + self._log_likelihood)

    def p_value_against(self, smaller: "Shape") -> float | None:
        """Test a model with fewer parameters within this one; None if it is not within it."""
        extra = self.estimated - smaller.estimated
        if extra <= 0 or not self._held.items() <= smaller._held.items():
            return None
        if not smaller._share.items() <= self._share.items():
            return None
        bounded = max(0, self._sds - smaller._sds)
        for own, other in zip(self._parts, smaller._parts, strict=True):
            if (count := own.boundaries_for(other)) is None:
                return None
            bounded += count
        freed = [name for name, value in smaller._held.items() - self._held.items() if value == 0]
        bounded += sum(name.rpartition(".")[2] in ("sigma", "zero") for name in freed)
        ratio = 2 * (self._log_likelihood - smaller._log_likelihood)
        return _mixture_tail(ratio, extra, min(bounded, extra))


def _mixture_tail(ratio: float, extra: int, bounded: int) -> float:
    """Each parameter on a boundary stays there half of the time, and then adds nothing."""
    if ratio < _NO_GAIN:
        return 1.0
    return sum(
        math.comb(bounded, still) / 2**bounded * float(special.chdtrc(extra - still, ratio))
        for still in range(min(bounded, extra - 1) + 1)
    )


def nested_tests(shapes: Sequence[Shape]) -> list[tuple[float, int | None]]:
    """Test each model against the largest other one within it, and give that one's position."""
    order = sorted(range(len(shapes)), key=lambda k: -shapes[k].estimated)

    def test(shape: Shape) -> tuple[float, int | None]:
        found = ((shape.p_value_against(shapes[k]), k) for k in order)
        return next(((p_value, k) for p_value, k in found if p_value is not None), (math.nan, None))

    return [test(shape) for shape in shapes]
