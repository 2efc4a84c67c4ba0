"""Wilkinson's notation with lme4's bars, read into sets of terms."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from filbert.errors import InputError
from filbert.formula.expression import MOST_DEPTH, QUOTED, Expression
from filbert.formula.functions import BAR_ADVICE, SMOOTH_ALONE
from filbert.formula.smooths import SMOOTHS, SmoothCall

# A product of covariates. The intercept is the empty one.
Product = tuple[Expression, ...]
# In order, and each under the set of its covariates, so that a:b is b:a.
_Products = dict[frozenset[Expression], Product]

MOST_COEFFICIENTS = 5_000

_TOKEN = re.compile(r"\s*(" + QUOTED + r"|[\w.]+|\*\*|\|\||%in%|\S)")
_NUMBER = re.compile(r"\d[\d.]*|\.\d+")
_WRAPPED_BAR = re.compile(r"\(([^|<>=]+)\|\|?([^|<>=,]+)(,.*)?\)", re.DOTALL)  # not conditions
_INTERCEPT_MARK = re.compile(r"^-?\s*[01]\s*\+\s*|\s*[+-]\s*[01]$")
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_INTERCEPT: _Products = {frozenset(): ()}


@dataclass(frozen=True)
class Bar:
    """Effects of `products` that vary over the combinations of the `group` columns."""

    products: tuple[Product, ...]
    group: tuple[str, ...]
    correlated: bool

    def overlaps(self, other: "Bar") -> bool:
        """Say whether both bars let one effect vary over one grouping."""
        shared = set(self.products) & set(other.products)
        return bool(shared) and set(self.group) == set(other.group)


@dataclass(frozen=True)
class Formula:
    """The parts of a model's formula."""

    response: Expression | None
    products: tuple[Product, ...]
    offsets: tuple[Expression, ...]
    bars: tuple[Bar, ...]
    smooths: tuple[SmoothCall, ...]


def columns_in(products: Iterable[Iterable[Expression]]) -> list[str]:
    """List the columns that some products read."""
    return list(dict.fromkeys(name for each in products for part in each for name in part.columns))


def parse_formula(text: str, names: Sequence[Any]) -> Formula:
    """Read a model's formula. `names` are the table's columns, which `.` stands for."""
    parser = _Parser(text, names)
    return parser.right_side(parser.left_side())


def parse_terms(text: str, names: Sequence[Any]) -> tuple[Product, ...]:
    """Read a right-hand side that has only fixed effects."""
    parser = _Parser(text, names)
    parser.accept("~")
    formula = parser.right_side(None)
    if formula.bars or formula.offsets or formula.smooths:
        raise InputError(f"The formula {text!r} cannot have a bar, a smooth or an offset here.")
    return formula.products


def _by_degree(products: _Products) -> tuple[Product, ...]:
    return tuple(sorted(products.values(), key=len))


class _Parser:
    """Recursive descent, from the loosest operator to the tightest: | + - * / : ^."""

    def __init__(self, text: str, names: Sequence[Any]) -> None:
        if not isinstance(text, str):
            raise InputError(f'formula must be text such as "y ~ x", not {type(text).__name__}.')
        self.text, self.names = text, names
        matches = list(_TOKEN.finditer(text.rstrip()))
        self.tokens = [match[1] for match in matches] + [""]
        self.starts = [match.start(1) for match in matches] + [len(text)]
        self.at = self.depth = 0
        self.offsets: list[Expression] = []
        self.bars: list[Bar] = []
        self.smooths: list[SmoothCall] = []

    def accept(self, *symbols: str) -> str | None:
        if self.tokens[self.at] not in symbols:
            return None
        self.at += 1
        return self.tokens[self.at - 1]

    def since(self, start: int) -> str:
        return self.text[self.starts[start] : self.starts[self.at]].strip()

    def error(self, problem: str) -> InputError:
        return InputError(f"The formula {self.text!r} {problem}")

    def unexpected(self) -> InputError:
        token, rest = self.tokens[self.at], self.text[self.starts[self.at] :]
        if token in ("|", "||"):
            return self.error(
                f"has {rest!r} out of place. Add each bar on its own, in brackets: x + (1 | g)."
            )
        if not token:
            return self.error("ends too early.")
        return self.error(
            f"cannot be read from {rest!r}. Put arithmetic in I(...), and a column's name in "
            "backticks if it has spaces or symbols."
        )

    def left_side(self) -> Expression | None:
        if "~" not in self.tokens:
            raise self.error('needs a ~, as in "y ~ x".')
        self.at = self.tokens.index("~")
        written = self.since(0)
        self.at += 1
        if not written:
            return None
        written = written[1:-1] if written[0] + written[-1] == "{}" else written
        response = Expression.parse(written, response=True)
        self.names = [name for name in self.names if name not in response.columns]
        return response

    def right_side(self, response: Expression | None) -> Formula:
        products = self.sum(intercept=True, outermost=True)
        if self.tokens[self.at]:
            raise self.unexpected()
        smoothed = any(response in smooth.covariates for smooth in self.smooths)
        if response and (smoothed or frozenset([response]) in products):
            raise self.error(f"has the response {response.name!r} among its covariates.")
        return Formula(
            response, _by_degree(products), (*self.offsets,), (*self.bars,), (*self.smooths,)
        )

    def sum(self, *, intercept: bool = False, outermost: bool = False) -> _Products:
        products = dict(_INTERCEPT) if intercept else {}
        sign = self.accept("+", "-") or "+"
        while True:
            if sign == "+":
                sign = self.accept("+", "-") or sign
            start = self.at
            if intercept and self.accept("0"):
                products = _without(products, _INTERCEPT) if sign == "+" else products | _INTERCEPT
            elif sign == "-":
                removed = self.product()
                if removed != _INTERCEPT and not removed.keys() & products.keys():
                    raise self.error(f"removes {self.since(start)!r}, which it does not have.")
                products = _without(products, removed)
            elif not (outermost and (self.offset() or self.smooth() or self.bar())):
                added = self.product()
                products.update(_without(added, products))
            if not (following := self.accept("+", "-")):
                return products
            sign = following

    def offset(self) -> bool:
        if self.tokens[self.at : self.at + 2] != ["offset", "("]:
            return False
        self.at += 1
        self.offsets.append(Expression.parse(self.bracketed()[1:-1]))
        return True

    def smooth(self) -> bool:
        kind = self.tokens[self.at]
        if kind not in SMOOTHS or self.tokens[self.at + 1] != "(":
            return False
        self.at += 1
        written = kind + self.bracketed()
        if self.tokens[self.at] in (":", "*", "/", "^", "**", "%in%"):
            raise self.error(f"has {written!r} in an interaction. {SMOOTH_ALONE}")
        self.smooths.append(SmoothCall.parse(written))
        return True

    def bar(self) -> bool:
        start = self.at
        if self.tokens[start] != "(":
            return False
        level = [token for token, depth in self.within_brackets() if depth == 1]
        written, self.at = self.since(start), start
        if "|" not in level and "||" not in level:
            return False
        self.at += 1
        products = _by_degree(self.sum(intercept=True))
        kind = self.accept("|", "||")
        groups = self.sum() if kind else {}
        if not self.accept(")"):
            raise self.unexpected()
        if not products:
            raise self.error(f"has no effect before the bar of {written!r}.")
        if not groups or not all(
            g and all(part.is_grouping for part in g) for g in groups.values()
        ):
            raise self.error(f"must have grouping columns after the bar of {written!r}.")
        for group in groups.values():
            bar = Bar(products, tuple(columns_in([group])), kind == "|")
            if any(bar.overlaps(earlier) for earlier in self.bars):
                raise self.error(
                    f"repeats in {written!r} an effect of an earlier bar. Join the two, or start "
                    "this one with 0 + to leave its intercept out."
                )
            self.bars.append(bar)
        return True

    def product(self) -> _Products:
        left = self.interaction()
        while operator := self.accept("*", "/", "%in%"):
            right = self.interaction()
            if operator == "*":
                left = _union(left, right, self.multiply(left, right))
            else:
                outer, inner = (left, right) if operator == "/" else (right, left)
                common = tuple(dict.fromkeys(part for each in outer.values() for part in each))
                left = _union(outer, self.multiply({frozenset(common): common}, inner))
        return left

    def interaction(self) -> _Products:
        products = self.power()
        while self.accept(":"):
            products = self.multiply(products, self.power())
        return products

    def power(self) -> _Products:
        start = self.at
        base = self.operand()
        if not self.accept("^", "**"):
            return base
        written, exponent = self.since(start).rstrip("^* "), self.tokens[self.at]
        self.at += bool(exponent)
        if len(base) < 2 or not re.fullmatch("[1-9][0-9]{0,5}", exponent):
            raise self.error(
                f"has {self.since(start)!r}, but outside I() a power means interactions, as in "
                f"(a + b)^2. For arithmetic, write I({written}**{exponent})."
            )
        products = base
        for _ in range(min(int(exponent), len(base)) - 1):
            products = self.multiply(products, base)
        return products

    def operand(self) -> _Products:
        token = self.tokens[self.at]
        if token == "(":
            return self.group()
        if self.accept("1"):
            return dict(_INTERCEPT)
        if self.accept("."):
            return _singles(Expression.of_column(n) for n in self.names if isinstance(n, str))
        if token == "{":
            return _singles([Expression.parse(self.bracketed()[1:-1])])
        if len(token) > 1 and token[0] == "`":
            self.at += 1
            return _singles([Expression.of_column(token[1:-1])])
        if not re.match(r"[\w.]", token) or _NUMBER.fullmatch(token):
            raise self.unexpected()
        self.at += 1
        if self.tokens[self.at] != "(":
            return _singles([Expression.of_column(token)])
        arguments = self.bracketed()
        if token in BAR_ADVICE and (bar := _WRAPPED_BAR.fullmatch(arguments)):
            effects, group = bar[1].strip(), bar[2].strip()
            over = _INTERCEPT_MARK.sub("", effects)
            advice = BAR_ADVICE[token].format(effects=effects, over=over, group=group)
            raise self.error(f"has {token + arguments!r}, which formulas do not allow. {advice}")
        return _singles([Expression.parse(token + arguments)])

    def group(self) -> _Products:
        self.at += 1
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise self.error(f"is nested more than {MOST_DEPTH} deep.")
        products = self.sum()
        self.depth -= 1
        if not self.accept(")"):
            raise self.unexpected()
        return products

    def within_brackets(self) -> Iterator[tuple[str, int]]:
        """Move past an opening bracket and its partner, giving each token and its depth."""
        start = self.at
        awaited: list[str] = []
        while self.at == start or awaited:
            token = self.tokens[self.at]
            if not token:
                raise self.error(f"does not close the bracket of {self.since(start)!r}.")
            if token in _CLOSERS:
                awaited.append(_CLOSERS[token])
            elif token == awaited[-1]:
                awaited.pop()
            self.at += 1
            yield token, len(awaited)

    def bracketed(self) -> str:
        start = self.at
        for _ in self.within_brackets():
            pass
        return self.since(start)

    def multiply(self, left: _Products, right: _Products) -> _Products:
        products: _Products = {}
        for first_key, first in left.items():
            for second_key, second in right.items():
                products.setdefault(first_key | second_key, tuple(dict.fromkeys(first + second)))
            if len(products) > MOST_COEFFICIENTS:
                raise self.error(f"has more than the limit of {MOST_COEFFICIENTS:,} coefficients.")
        return products


def _singles(expressions: Iterable[Expression]) -> _Products:
    return {frozenset([expression]): (expression,) for expression in expressions}


def _union(first: _Products, *others: _Products) -> _Products:
    """Join sets of products. Of a:b and b:a, the earlier spelling stays."""
    for other in others:
        first = first | _without(other, first)
    return first


def _without(products: _Products, removed: _Products) -> _Products:
    return {key: product for key, product in products.items() if key not in removed}
