"""Bringing what older formats stored up to date, as it loads.

A step changes the plain state of one kind of file in place, before any object is built from it.
It writes out as an argument a default that has since changed, or fills in a new field. Each concern
has a module of its own here, and a line in `STEPS`.

The states, by kind:

- "latent fit": `model` is a `Recipe` through `to_plain`; `fit` has `result`, `settings`, `seed` and
  `draws`.
- "joint fit": the same, with a `JointRecipe`.
- "tree fit": `layout`, through `to_plain`, and `result`.
- "batch": `description` and `rows`.
- "batch folder": `description` and `fingerprint`. The rows are in its Parquet parts.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from filbert.migrations import folders, likelihood, priors, terms, trees

FORMAT_VERSION = 2

Kind = Literal["latent fit", "joint fit", "tree fit", "batch", "batch folder"]


class Step(NamedTuple):
    """A change to the files of one kind that are older than `version`."""

    version: int
    kind: Kind
    apply: Callable[[dict[str, Any]], None]


# In the order in which they run.
STEPS: list[Step] = [
    Step(2, "batch folder", folders.record_format),
    Step(2, "tree fit", trees.add_new_fields),
    Step(2, "latent fit", likelihood.mark_peak_unknown),
    Step(2, "latent fit", terms.drop_slopes_of_products),
    Step(2, "latent fit", terms.list_lines),
    Step(2, "latent fit", terms.measure_fields),
    Step(2, "latent fit", priors.keep_defaults),  # it builds the model, so it comes last
]


def upgrade(state: dict[str, Any], kind: str, version: int) -> None:
    """Change the state of a file in format `version` into what would be saved today."""
    for step in STEPS:
        if step.kind == kind and version < step.version:
            step.apply(state)
