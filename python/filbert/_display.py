"""How models and fits show themselves, in a terminal and in a notebook."""

import html
import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

_FIRST_ROWS, _LAST_ROWS = 18, 12
_WIDTH = 100

# Columns that read better with a fixed number of decimals than with four digits.
_DECIMALS = {"ess_bulk": 0, "ess_tail": 0, "r_hat": 3, "df": 1}


def as_text(value: object) -> str:
    """Return a label or a message on one line, with control characters spelt out."""
    text = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def plot_text(value: object) -> str:
    """Return a label that Matplotlib shows as it is, and does not take for mathematics."""
    return as_text(value).replace("$", r"\$")


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _html_text(value: object) -> str:
    # MathJax reads a notebook's output, and pairs dollar signs only within one element.
    return html.escape(as_text(value)).replace("$", "<span>$</span>")


def _cell(value: object, column: object) -> str:
    if not isinstance(value, float):
        return as_text(value)
    if math.isnan(value):
        return ""
    if column in _DECIMALS:
        return f"{value:.{_DECIMALS[str(column)]}f}"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e9 else f"{value:#.4g}"


def _cells(table: pd.DataFrame) -> list[list[str]]:
    """Return the heading and the rows. A long table keeps both of its ends."""
    names = list(table.columns)

    def rows(part: pd.DataFrame) -> list[list[str]]:
        lines = part.itertuples(name=None)
        return [[as_text(label), *map(_cell, values, names)] for label, *values in lines]

    heading, hidden = ["", *map(as_text, names)], len(table) - _FIRST_ROWS - _LAST_ROWS
    if hidden <= 1:
        return [heading, *rows(table)]
    gap = [f"({hidden:,} more rows)", *("..." for _ in names)]
    return [heading, *rows(table.head(_FIRST_ROWS)), gap, *rows(table.tail(_LAST_ROWS))]


@dataclass(frozen=True)
class Page:
    """One screen: a title, named facts, a table and notes. All of it is shown as plain text."""

    title: str
    facts: Mapping[str, object] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    notes: Sequence[str] = ()

    def text(self) -> str:
        """Return the page for a terminal."""
        lines = [as_text(self.title)]
        lines += [f"  {as_text(name)}: {as_text(fact)}" for name, fact in self.facts.items()]
        if self.table is not None:
            rows = _cells(self.table)
            first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
            lines.append("")
            for label, *cells in rows:
                line = "  ".join([label.ljust(first), *map(str.rjust, cells, widths)])
                lines.append(line.rstrip())
        for note in self.notes:
            lines += ["", textwrap.fill(as_text(note), _WIDTH)]
        return "\n".join(lines)

    def html(self) -> str:
        """Return the page for a notebook."""

        def tagged(tag: str, *texts: object) -> str:
            return "".join(f"<{tag}>{_html_text(text)}</{tag}>" for text in texts)

        facts = [
            f"<br>{tagged('em', name)}: {_html_text(fact)}" for name, fact in self.facts.items()
        ]
        parts = [f"<p>{tagged('strong', self.title)}{''.join(facts)}</p>"]
        if self.table is not None:
            head, *rows = _cells(self.table)
            body = "".join(
                f"<tr>{tagged('th', row[0])}{tagged('td', *row[1:])}</tr>" for row in rows
            )
            parts.append(
                f'<table class="dataframe"><thead><tr>{tagged("th", *head)}</tr></thead>'
                f"<tbody>{body}</tbody></table>"
            )
        return f"<div>{''.join(parts)}{tagged('p', *self.notes)}</div>"


class Displayed:
    """Gives a class its printed and notebook forms, from one page."""

    def _page(self) -> Page:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()
