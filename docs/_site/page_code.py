"""Runs the Python of a page from top to bottom, for the tests and for the site alike."""

import io
import re
import tempfile
import warnings
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib import pyplot

import filbert as fb

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
DPI = 150
# A terminal's width would cut columns out of the tables.
_TABLES = ("display.width", 120, "display.max_columns", 20, "display.precision", 3)


@dataclass(frozen=True)
class Picture:
    png: bytes
    description: str


@dataclass(frozen=True)
class Output:
    """What one block printed and drew."""

    line: int  # of its opening fence, from 1
    printed: str
    pictures: list[Picture]


def _take_pictures() -> list[Picture]:
    pictures = []
    for figure in map(pyplot.figure, pyplot.get_fignums()):
        figure.savefig(png := io.BytesIO(), dpi=DPI)
        titles = [axes.get_title() or axes.get_ylabel() for axes in figure.axes]
        description = "; ".join(dict.fromkeys(filter(None, titles)))
        pictures.append(Picture(png.getvalue(), f"A plot of the code above. {description}"))
    pyplot.close("all")
    return pictures


def _print_apart(*values: object, **options) -> None:
    """Leave a line after a table, or the next one would look like a part of it."""
    print(*values, **options)
    if any("\n" in str(value) for value in values):
        print()


def run_page(page: Path) -> list[Output]:
    """Run each block in a scratch folder. A warning about a fit is an error."""
    text, outputs = page.read_text("utf-8"), []
    namespace = {"__name__": "manual", "print": _print_apart}
    matplotlib.use("Agg")
    pyplot.close("all")
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        warnings.catch_warnings(action="error", category=fb.FitWarning),
        pd.option_context(*_TABLES),
    ):
        # Pages read the examples' data by relative path.
        Path("examples").symlink_to(ROOT / "examples")
        for block in BLOCK.finditer(text):
            line = text.count("\n", 0, block.start(1))
            with redirect_stdout(io.StringIO()) as printed:
                # Padded so that a traceback gives the line of the page.
                exec(compile("\n" * line + block[1], str(page), "exec"), namespace)
            outputs.append(Output(line, printed.getvalue().rstrip(), _take_pictures()))
    return outputs
