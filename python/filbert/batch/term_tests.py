"""The names of terms among a batch's contrasts, which ask for those terms' tests."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from filbert import _core
from filbert._column import Floats
from filbert._labels import listing
from filbert._run import one_or_several
from filbert.errors import InputError
from filbert.latent.summaries import ALL_COLUMNS, Contrasts, check_contrasts
from filbert.latent.tables.hypotheses import hypotheses_of

if TYPE_CHECKING:
    from filbert.latent.fittable import Fittable

BatchContrasts = Mapping[Any, Mapping[str, float] | str] | str | Iterable[str]

# What a test has beyond the columns of a summary.
TEST_COLUMNS = ("df_residual", "statistic")


def check_batch_contrasts(contrasts: BatchContrasts | None, method: str) -> dict[Any, Any]:
    """Return, by label, a contrast's weights or a term's name."""
    if not isinstance(contrasts, Mapping | None):
        names = one_or_several(contrasts)
        if not all(isinstance(name, str) for name in names):
            raise InputError(
                "contrasts must be a dict of dicts, a term's name or a list of names, not "
                f"{type(contrasts).__name__}."
            )
        contrasts = {name: name for name in names}
    given: dict[Any, Any] = dict(contrasts or {})
    weights, terms = split_contrasts(given)
    if terms and method != "ml":
        raise InputError(
            f'The test of {listing(terms.values())} needs the method "ml", not {method!r}. For a '
            "Bayesian batch, give each contrast its weights."
        )
    return given | dict(check_contrasts(weights))


def split_contrasts(contrasts: Mapping[Any, Any]) -> tuple[Contrasts, dict[Any, str]]:
    """Return the contrasts that have weights, and those that name a term."""
    terms = {label: own for label, own in contrasts.items() if isinstance(own, str)}
    return {label: own for label, own in contrasts.items() if label not in terms}, terms


def hypotheses_for(model: "Fittable[Any]", terms: Mapping[Any, str]) -> list[_core.Hypothesis]:
    """Return what the core tests for each of these terms."""
    known = hypotheses_of(model) if terms else {}
    if unknown := [name for name in terms.values() if name not in known]:
        raise InputError(
            f"contrasts names {listing(unknown)}, but the terms that have tests are: "
            f"{listing(known) or 'none'}."
        )
    coefficients = model._design.coefficient_names
    if taken := [label for label in terms if label in coefficients]:
        raise InputError(
            f"The coefficient {taken[0]!r} has a row already, with its t test. For the term's test "
            f"too, give that a label: contrasts={{'any {taken[0]}': {terms[taken[0]]!r}}}."
        )
    return [known[name] for name in terms.values()]


def with_tests(summary: Floats, tests: Sequence[_core.Test]) -> Floats:
    """Add a row for each test, and TEST_COLUMNS."""
    if not tests:
        return summary
    columns = [*ALL_COLUMNS, *TEST_COLUMNS]
    rows = np.full((len(summary) + len(tests), len(columns)), np.nan)
    rows[: len(summary), : len(ALL_COLUMNS)] = summary
    places = [columns.index(name) for name in ("df", "p_value", *TEST_COLUMNS)]
    rows[len(summary) :, places] = [(t.df, t.p_value, t.residual_df, t.statistic) for t in tests]
    return rows
