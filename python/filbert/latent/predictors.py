"""A model's linear predictors: that of the response, and those of its family's parameters."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from typing import Any

from filbert import _core
from filbert._column import Floats
from filbert._labels import listing
from filbert._table import Source, Table
from filbert.errors import InputError
from filbert.latent.family import Family
from filbert.latent.regression import ArrayRegression, FormulaRegression, Regression
from filbert.latent.smooths import terms_to_save, with_saved_knots
from filbert.latent.terms.base import BoundTerm, TermSpec

Formulas = str | list[str]


def prefixed(prefix: str, name: str) -> str:
    """Join the parts of a name, as the core does."""
    return f"{prefix}.{name}" if prefix else name


class Predictor:
    """One linear predictor.

    Attributes:
        parameter: The parameter of the family that it gives; empty for the response's own.
        prefix: What its names start with.
        specs: Its terms, before they meet the data, with those of the formula first.
        terms: The same after `train`.
    """

    def __init__(self, parameter: str, regression: Regression, latent: Sequence[TermSpec]) -> None:
        self.parameter = self.prefix = parameter
        self.regression = regression
        given = [term for term in latent if (term.on or "") == parameter]
        self.specs = with_saved_knots(regression.terms, given)

    def sources(self, table: Table) -> list[tuple[Source, str]]:
        """List the columns and arrays that it reads."""
        of_terms = (source for term in self.specs for source in term.sources(table))
        return [*self.regression.sources(), *of_terms]

    def train(self, table: Table) -> list[_core.SparseMatrix]:
        """Learn the levels and transforms, and return the terms' designs."""
        self.names = self.regression.train(table)
        self.offset = self.regression.offset(table)
        bound = [spec.bind(table) for spec in self.specs]
        self.terms = [term for term, _ in bound]
        return [design for _, design in bound]

    def named_terms(self) -> Iterator[tuple[str, BoundTerm]]:
        """Yield each term under the name that the model has for it."""
        return ((prefixed(self.prefix, term.name), term) for term in self.terms)

    def formula(
        self, table: Table, designs: Sequence[_core.SparseMatrix], offset: Floats
    ) -> _core.Formula:
        """Hand it to the core, which takes the designs away. `offset` is the caller's."""
        terms = [
            (term.name, term.term, design, term.covariates, term.lines)
            for term, design in zip(self.terms, designs, strict=True)
        ]
        fixed, own = self.regression.matrix(table), self.offset if len(self.offset) else offset
        return _core.Formula(self.parameter, fixed, self.names, terms, own)

    def stored(self) -> list[TermSpec]:
        """Specify the terms that the formula does not make again."""
        return terms_to_save(self.terms, len(self.regression.terms), self.parameter or None)

    def for_levels(self, levels: Sequence[str]) -> list["Predictor"]:
        """Return the copies that the core makes, one for each of a categorical's later levels."""
        copies = [copy(self) for _ in levels]
        for position, (own, level) in enumerate(zip(copies, levels, strict=True)):
            own.parameter, own.prefix = level if position else "", level
        return copies


def _by_parameter(formulas: Sequence[str]) -> dict[str, str]:
    right_sides: dict[str, str] = {}
    for formula in formulas:
        parameter, tilde, right = str(formula).partition("~")
        if not (isinstance(formula, str) and tilde and parameter.strip()):
            raise InputError(
                "Each formula after the first needs a parameter of the family on its left, as in "
                f'"sigma ~ x", unlike {formula!r}.'
            )
        if parameter.strip() in right_sides:
            raise InputError(f"There are two formulas for {parameter.strip()!r}. Join them.")
        right_sides[parameter.strip()] = right
    return right_sides


def _check_parameters(family: Family, known: Sequence[str], wanted: Mapping[str, str]) -> None:
    if unknown := [name for name in wanted if name not in known]:
        advice = "It has none: give one formula, or choose a family that has."
        raise InputError(
            f"The {family.name} family has no parameter {listing(unknown)} to give a formula or a "
            f"term to. {f'It has: {listing(known)}.' if known else advice}"
        )


def read_predictors(
    formulas: Formulas | ArrayRegression,
    table: Table,
    family: Family,
    latent: Sequence[TermSpec],
    *,
    stratified: bool = False,
) -> list[Predictor]:
    """Return the response's predictor, and then the others in the order of the family."""
    listed: list[Any] = formulas if isinstance(formulas, list) and formulas else [formulas]
    first, *later = listed
    main = (
        first
        if isinstance(first, ArrayRegression)
        else FormulaRegression(
            first, table.names, has_cuts=stratified or family.name in ("ordinal", "cox")
        )
    )
    wanted = {term.on: "1" for term in latent if term.on} | _by_parameter(later)
    known = family._parameters() if wanted else []
    _check_parameters(family, known, wanted)
    others = [name for name in table.names if name not in main.response_columns]
    predictors = [Predictor("", main, latent)]
    for name in (name for name in known if name in wanted):
        own = Predictor(name, FormulaRegression(f"~{wanted[name]}", others), latent)
        read = [source for source, _ in own.sources(table) if isinstance(source, str)]
        if circular := [column for column in main.response_columns if column in read]:
            raise InputError(f"The predictor of {name!r} uses the response, {listing(circular)}.")
        predictors.append(own)
    return predictors
