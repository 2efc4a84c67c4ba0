"""A term's `by=`: a column, an expression such as `center(t)`, or an array."""

from collections.abc import Sequence

from filbert._column import Floats
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.formula.evaluation import Evaluator
from filbert.formula.expression import Expression
from filbert.latent.terms.sources import Reader


def as_written(covariate: str, table: Table) -> str:
    """Spell a column, or the name that a formula gave to one, as an expression."""
    if covariate not in table.names:
        return covariate.replace(":", " * ")
    return covariate if covariate.isidentifier() else f"`{covariate}`"


def product_name(covariates: Sequence[str]) -> list[str]:
    """Name the product of some covariates, if there are any. An array's name is empty."""
    return [" * ".join(covariates) if all(covariates) else ""] if covariates else []


class Multiplier:
    """Reads `by=` from the fitted rows, which train its transforms, and then from new ones."""

    def __init__(self, source: Source, reader: Reader) -> None:
        self._source, self._evaluator = source, None
        self.name = as_written(source, reader.table) if isinstance(source, str) else ""
        self.sources = [source]
        if isinstance(source, str) and source not in reader.table:
            owner = f"The term {reader.name!r}"
            try:
                expression = Expression.parse(source)
            except InputError as error:
                raise InputError(
                    f"{owner} has by={source!r}, which is neither a column nor an expression that "
                    f"a formula could have. {error}"
                ) from None
            self._evaluator = Evaluator(expression, owner, what=f"by={source!r} of {reader.name!r}")
            self.name, self.sources = source, list(expression.columns)

    def values(self, reader: Reader) -> Floats:
        """Return a number for each row."""
        if self._evaluator is None:
            return reader.numbers(self._source, "by")
        return self._evaluator.column(reader.table).numbers()
