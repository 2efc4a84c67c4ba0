"""Products of covariates as a sparse design matrix, for the fitted rows and for new ones."""

import copy
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from filbert import _core
from filbert._column import Floats
from filbert._labels import Codes
from filbert._sparse import check_entries, to_scipy
from filbert._table import Table
from filbert.errors import InputError
from filbert.formula.covariates import Covariate, Encoder, Entries, train
from filbert.formula.evaluation import Evaluator
from filbert.formula.expression import Expression
from filbert.formula.grammar import MOST_COEFFICIENTS, Product, columns_in, parse_terms

# A block of columns: the covariates to multiply, and for each whether its coding is reduced.
Block = tuple[tuple[Covariate, bool], ...]

MOST_CROSSED_FACTORS = 8
# Rows are assembled in runs of about this many entries, which stay in the cache.
_RUN_ENTRIES = 1 << 16


class Expansion:
    """The columns that some products stand for, with all that was learnt from the fitted rows.

    `products` may be a right-hand side as text. `argument` names its source in messages.
    """

    def __init__(
        self, products: str | Sequence[Product], table: Table, argument: str = "The formula"
    ) -> None:
        if isinstance(products, str):
            products = parse_terms(products, table.names)
        self.columns = columns_in(products)
        covariates: dict[Expression, Covariate] = {}
        encoders: dict[Covariate, Encoder] = {}
        for expression in dict.fromkeys(itertools.chain(*products)):
            covariate, encoder = train(Evaluator(expression, argument), table)
            covariates[expression], encoders[covariate] = covariate, encoder
        self._covariates = list(encoders)
        self.products = [[covariates[part] for part in each] for each in products]
        self.factor_columns = {each.factor_column for each in covariates} - {None}
        self._blocks = _full_rank_blocks(self.products)
        self.names = [name for block in self._blocks for name in _names(block)]
        # Held until the first call of `matrix`, so that the fitted rows are evaluated once.
        self._pending: tuple[Table, dict[Covariate, Encoder]] | None = (table, encoders)

    def drop_intercept(self) -> None:
        """Leave out the intercept, which must come first. The factors keep their coding."""
        del self._blocks[0], self.names[0]

    def blocks(self) -> list[tuple[Block, slice]]:
        """Return each block of columns, with its place among `names`."""
        ends = itertools.pairwise(itertools.accumulate(map(_size, self._blocks), initial=0))
        return [(block, slice(*own)) for block, own in zip(self._blocks, ends, strict=True)]

    def matrix(self, table: Table) -> _core.SparseMatrix:
        """Return the table's rows by `names`."""
        pending, self._pending = self._pending, None
        if pending and pending[0] is table:
            encoders = pending[1]
        else:
            encoders = {
                each: each.encoder(each.evaluator.value(table)) for each in self._covariates
            }
        widths = [math.prod(c.row_entries(reduced) for c, reduced in b) for b in self._blocks]
        run = max(_RUN_ENTRIES // max(sum(widths), 1), 1)
        starts = np.zeros(table.rows + 1, dtype=np.int32)
        indices, values = [np.zeros(0, dtype=np.int32)], [np.zeros(0)]
        for first in range(0, table.rows, run):
            rows = slice(first, min(first + run, table.rows))
            columns, entries = self._assemble(encoders, rows, widths)
            self._refuse_overflow(columns, entries)
            stored = entries != 0
            full = stored.all()
            counts = (
                np.full(len(stored), sum(widths)) if full else np.einsum("ij->i", stored, dtype=int)
            )
            ends = starts[first] + np.cumsum(counts)
            # What the rows so far promise for all of them, so that the refusal comes early.
            check_entries(int(ends[-1]) * table.rows // rows.stop, "The formula's matrix")
            starts[first + 1 : rows.stop + 1] = ends
            indices.append(columns.ravel() if full else columns[stored])
            values.append(entries.ravel() if full else entries[stored])
        return _core.SparseMatrix(
            table.rows, len(self.names), starts, np.concatenate(indices), np.concatenate(values)
        )

    def matrix_of(self, columns: set[str], table: Table) -> _core.SparseMatrix | None:
        """Return `matrix`, with zeros in all blocks but those that read only these columns."""
        chosen = [
            bool(block)
            and all(columns.issuperset(c.evaluator.expression.columns) for c, _ in block)
            for block in self._blocks
        ]
        if not any(chosen):
            return None
        places = np.flatnonzero(np.repeat(chosen, [_size(block) for block in self._blocks]))
        part = copy.copy(self)
        part._blocks = list(itertools.compress(self._blocks, chosen))
        part._covariates = list(dict.fromkeys(c for block in part._blocks for c, _ in block))
        part.names, part._pending = [self.names[place] for place in places], None
        own = to_scipy(part.matrix(table))
        return _core.SparseMatrix(
            table.rows, len(self.names), own.indptr, places[own.indices].astype(np.int32), own.data
        )

    def _assemble(
        self, encoders: Mapping[Covariate, Encoder], rows: slice, widths: list[int]
    ) -> Entries:
        shape = (rows.stop - rows.start, sum(widths))
        columns, values = np.empty(shape, dtype=np.int32), np.empty(shape)
        first_column = first_entry = 0
        with np.errstate(over="ignore", invalid="ignore"):
            for block, width in zip(self._blocks, widths, strict=True):
                place = np.s_[:, first_entry : first_entry + width]
                within, values[place] = _multiply(block, encoders, rows)
                columns[place] = within + first_column
                first_column, first_entry = first_column + _size(block), first_entry + width
        return columns, values

    def _refuse_overflow(self, columns: Codes, values: Floats) -> None:
        if not np.isfinite(values).all():
            name = self.names[columns[~np.isfinite(values)][0]]
            raise InputError(f"The formula's {name!r} overflows. Rescale its covariates.")


def _multiply(block: Block, encoders: Mapping[Covariate, Encoder], rows: slice) -> Entries:
    """Take the row-wise Kronecker product, in which the first covariate varies fastest."""
    if not block:
        return np.zeros((1, 1), dtype=np.int32), np.ones((1, 1))
    *earlier, (last, reduced) = block
    columns, values = encoders[last](rows, reduced)
    if not earlier:
        return columns, values
    inner_columns, inner_values = _multiply(tuple(earlier), encoders, rows)
    columns = columns[:, :, None] * _size(tuple(earlier)) + inner_columns[:, None, :]
    values = values[:, :, None] * inner_values[:, None, :]
    return columns.reshape(len(columns), -1), values.reshape(len(values), -1)


def _size(block: Block) -> int:
    return math.prod(len(covariate.names(reduced)) for covariate, reduced in block)


def _names(block: Block) -> list[str]:
    combinations = itertools.product(*(c.names(reduced) for c, reduced in reversed(block)))
    return [":".join(reversed(parts)) or "Intercept" for parts in combinations]


def _full_rank_blocks(products: Iterable[list[Covariate]]) -> list[Block]:
    """Code each product so that it spans just what the earlier ones do not.

    A factor spans the intercept and its contrasts, so a product spans one piece for each subset of
    its factors. The new pieces are kept, and joined into full codings where they can be.
    """
    spanned: set[frozenset[tuple[Covariate, bool]]] = set()
    blocks: list[Block] = []
    size = 0
    for product in products:
        written = ":".join(covariate.evaluator.expression.name for covariate in product)
        if sum(covariate.spans_intercept for covariate in product) > MOST_CROSSED_FACTORS:
            raise InputError(
                f"{written!r} crosses too many factors: the limit is {MOST_CROSSED_FACTORS}."
            )
        choices = [((c, True), None) if c.spans_intercept else ((c, False),) for c in product]
        pieces = [tuple(filter(None, choice)) for choice in itertools.product(*choices)]
        new = [piece for piece in pieces if frozenset(piece) not in spanned]
        spanned.update(map(frozenset, new))
        size += sum(map(_size, new))
        if size > MOST_COEFFICIENTS:
            raise InputError(
                f"With {written!r} the formula has {size:,} coefficients, and the limit is "
                f"{MOST_COEFFICIENTS:,}. Make a large factor a random effect, with a bar."
            )
        blocks += _join(new)
    return blocks


def _join(pieces: list[Block]) -> list[Block]:
    """Replace a piece and its product with a reduced factor by its product with the full one."""
    joined: list[Block] = []
    for piece in sorted(pieces, key=len):
        for other in joined:
            extra = set(piece).difference(other)
            if len(piece) == len(other) + 1 and len(extra) == 1 and next(iter(extra))[1]:
                full = tuple((c, reduced and (c, reduced) not in extra) for c, reduced in piece)
                joined = _join([*(kept for kept in joined if kept is not other), full])
                break
        else:
            joined.append(piece)
    return joined
