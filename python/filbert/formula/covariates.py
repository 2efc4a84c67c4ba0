"""One covariate of a formula, as columns of a design matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filbert._column import Column, Floats, as_labels
from filbert._labels import Codes, listing
from filbert._table import Table
from filbert.errors import InputError
from filbert.formula.evaluation import Basis, Category, Evaluator
from filbert.formula.grammar import MOST_COEFFICIENTS

# The entries of some rows: their columns and values, each broadcast to (rows, entries in a row).
Entries = tuple[NDArray[Any], Floats]
# Gives the entries of a run of rows, in the reduced coding or the full one.
Encoder = Callable[[slice, bool], Entries]


class Numeric:
    """A column of numbers, or a basis. Reducing a basis that spans the intercept drops a column."""

    def __init__(self, evaluator: Evaluator, value: Column | Basis) -> None:
        self.evaluator = evaluator
        name = evaluator.expression.name
        self.spans_intercept = isinstance(value, Basis) and value.spans_intercept
        self.is_flag = isinstance(value, Column) and value.values.dtype.kind == "b"
        self._names = [f"{name}[{f}]" for f in value.fields] if isinstance(value, Basis) else [name]

    def names(self, reduced: bool) -> list[str]:
        """Name the columns."""
        return self._names[reduced:]

    def row_entries(self, reduced: bool) -> int:
        """Count the entries that the encoder gives for a row."""
        return len(self._names) - reduced

    def encoder(self, value: Any) -> Encoder:
        """Check the value of the expression on some table, and encode it."""
        matrix = value.values if isinstance(value, Basis) else value.numbers()[:, None]
        columns = np.arange(matrix.shape[1], dtype=np.int32)[None]
        return lambda rows, reduced: (
            columns[:, : len(self._names) - reduced],
            matrix[rows, reduced:],
        )


class Categorical:
    """A factor: an indicator for each level, or when reduced its contrasts."""

    spans_intercept = True

    def __init__(self, evaluator: Evaluator, value: Category) -> None:
        self.evaluator = evaluator
        self._name = name = evaluator.expression.name
        # Held until the first call of `encoder`, which is for the same rows.
        self._pending: Codes | None = None
        if value.levels is None:
            factor = value.column.factor()
            self._levels, self._pending = factor.labels, factor.codes
        else:
            self._levels = as_labels(value.levels, f"levels of {name}")
        if len(self._levels) < 2:
            raise InputError(
                f"The formula's {name!r} has only the level {listing(self._levels)}. Remove it."
            )
        if len(self._levels) > MOST_COEFFICIENTS:
            raise InputError(
                f"The formula's {name!r} has {len(self._levels):,} levels ({listing(self._levels)})"
                f", and the limit is {MOST_COEFFICIENTS:,} coefficients. Convert it to numbers, or "
                "make it a random effect with a bar."
            )
        levels = self._levels.tolist()
        self._full_names = [f"{name}[{level}]" for level in levels]
        if value.contrasts is None:
            self._reduced_names = [f"{name}[T.{level}]" for level in levels[1:]]
            positions = np.arange(len(levels), dtype=np.int32)[:, None]
            self._coding: Entries = positions - 1, np.sign(positions).astype(np.float64)
        else:
            self._use_contrasts(value.contrasts, levels)

    def _use_contrasts(self, contrasts: Any, levels: list[Any]) -> None:
        try:
            coding = contrasts.get_coding_matrix(levels, reduced_rank=True)
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(
                f"The formula's {self._name!r} needs contrasts such as Sum or Treatment('b') that "
                f"suit the levels {listing(levels)}: {error}"
            ) from None
        pattern = contrasts.get_factor_format(levels, reduced_rank=True)
        self._reduced_names = [pattern.format(name=self._name, field=f) for f in coding.columns]
        # Each level's non-zeros come first, so that an indicator coding stays one entry wide.
        matrix = coding.to_numpy(dtype=np.float64)
        width = np.count_nonzero(matrix, axis=1).max()
        columns = np.argsort(matrix == 0, axis=1, kind="stable")[:, :width]
        self._coding = columns.astype(np.int32), np.take_along_axis(matrix, columns, axis=1)

    def names(self, reduced: bool) -> list[str]:
        """Name the columns."""
        return self._reduced_names if reduced else self._full_names

    def row_entries(self, reduced: bool) -> int:
        """Count the entries that the encoder gives for a row."""
        return int(self._coding[0].shape[1]) if reduced else 1

    def coding(self, reduced: bool) -> Floats:
        """Return the levels by the columns."""
        if not reduced:
            return np.eye(len(self._levels))
        matrix = np.zeros((len(self._levels), len(self._reduced_names)))
        np.put_along_axis(matrix, self._coding[0], self._coding[1], axis=1)
        return matrix

    def encoder(self, value: Any) -> Encoder:
        """Check the value of the expression on some table, and encode it."""
        column: Column = value.column if isinstance(value, Category) else value
        advice = "A fixed effect exists only for its fitted levels."
        pending, self._pending = self._pending, None
        owner = f"the model's {self._name!r}"
        codes = column.factor().match(self._levels, owner, advice) if pending is None else pending

        def encode(rows: slice, reduced: bool) -> Entries:
            if reduced:
                return self._coding[0][codes[rows]], self._coding[1][codes[rows]]
            return codes[rows, None], np.ones((1, 1))

        return encode


Covariate = Numeric | Categorical


def train(evaluator: Evaluator, table: Table) -> tuple[Covariate, Encoder]:
    """Learn a covariate's kind, levels and transforms from the fitted rows, and encode those."""
    value = evaluator.value(table)
    if isinstance(value, Column) and value.levels is not None and not value.huge:
        if value.levels.dtype.kind in "mM":
            raise InputError(
                f"{value.what} holds times. Convert it to numbers for a trend, or write "
                f"C({evaluator.expression.name}) for an effect of each."
            )
        if value.levels.inferred_type in ("mixed", "mixed-integer") and value.levels.nlevels == 1:
            words = [level for level in value.levels if isinstance(level, str)]
            if words:
                raise InputError(
                    f"{value.what} mixes text ({listing(words)}) with other values. Convert it to "
                    f"numbers, or write C({evaluator.expression.name}) for a factor."
                )
        value = Category(value)
    covariate = (
        Categorical(evaluator, value) if isinstance(value, Category) else Numeric(evaluator, value)
    )
    return covariate, covariate.encoder(value)
