"""The tree-structured regression, before it is fitted."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._column import Floats
from filbert._display import Displayed, Page
from filbert._labels import Codes, Factor, listing
from filbert._run import ShowProgress, flag, interruptible, running
from filbert._state import from_plain, to_plain
from filbert._table import Source
from filbert.errors import FitWarning, InputError
from filbert.priors import Beta
from filbert.tree.columns import read_columns, read_differences, rows_of
from filbert.tree.fit import TreeFit
from filbert.tree.hierarchy import Tree
from filbert.tree.layout import Layout
from filbert.tree.options import MAX_ITER, TOLERANCE, fit_options, inclusion_shapes
from filbert.tree.sets import Sets, read_sets
from filbert.tree.variational import Update, read_state

UNIFORM = Beta(1, 1)


def _place_outcomes(tree: Tree, outcome: Factor) -> tuple[Tree, pd.Index, Codes]:
    """Return the tree in which every outcome is a leaf, its outcomes, and each label's leaf."""
    labels = Factor(outcome.what, np.arange(len(outcome.labels), dtype=np.int32), outcome.labels)
    nodes = labels.match(tree.nodes, "the tree")
    inner = np.unique(nodes[~tree._is_leaf[nodes]]).astype(np.intp)
    extended, leaf_of = tree._with_own_leaves(inner)
    outcomes = tree.nodes[np.union1d(np.flatnonzero(tree._is_leaf), inner)]
    return extended, outcomes.rename("outcome"), leaf_of[nodes]


class TreeModel(Displayed):
    """Logistic regression on many outcomes, which learns the groups that respond alike.

    Args:
        tree: The outcomes, and the categories above them.
        outcome: Each row's node. An inner node with data gets a leaf of its own.
        x: Exposures, as a matrix or a table: the case's values minus its control's.
        w: Covariates, likewise. Their effects vary smoothly over the tree, and form no groups.
        y: A binary response, for unmatched data. `x` and `w` are then plain values or factors.
        standardize: Put the priors on each column divided by its root mean square. Unmatched data
            also get an intercept, unless `w` holds one, and are centred. False puts the priors on
            the columns as given and adds nothing, which is the published model.
        inclusion_prior: For the share of a level's nodes that have an effect of their own: one
            Beta, or one for each level.
    """

    def __init__(
        self,
        tree: Tree,
        outcome: Any,
        x: Any,
        w: Any = None,
        *,
        y: Any = None,
        standardize: bool = True,
        inclusion_prior: Any = UNIFORM,
    ) -> None:
        rows = rows_of(outcome, x, w, y)
        self._build(
            tree,
            Sets(
                rows.factor(outcome, "outcome"),
                read_columns(x, "x", rows, differences=y is None),
                read_columns(w, "w", rows, differences=y is None),
                event=None if y is None else rows.column(y, "y").events() == 1,
            ),
            standardize,
            inclusion_prior,
        )

    @classmethod
    def from_pairs(
        cls,
        tree: Tree,
        outcome: Any,
        x_case: Any,
        x_control: Any,
        w_case: Any = None,
        w_control: Any = None,
        *,
        standardize: bool = True,
        inclusion_prior: Any = UNIFORM,
    ) -> "TreeModel":
        """Make a model from the values of each case and of its one control."""
        rows = rows_of(outcome, x_case, x_control, w_case, w_control)
        sets = Sets(
            rows.factor(outcome, "outcome"),
            read_differences(x_case, x_control, "x", rows),
            read_differences(w_case, w_control, "w", rows),
        )
        return cls.__new__(cls)._build(tree, sets, standardize, inclusion_prior)

    @classmethod
    def from_sets(
        cls,
        tree: Tree,
        data: Any,
        *,
        outcome: Source,
        stratum: Source,
        case: Source = None,
        count: Source = None,
        exposures: Any,
        covariates: Any = (),
        standardize: bool = True,
        inclusion_prior: Any = UNIFORM,
    ) -> "TreeModel":
        """Make a model from a long table, by the exact likelihood given each stratum's total.

        `case` marks the cases, of which a stratum may have any number. For daily counts give
        `count` in its place, with a row for each outcome and day, zeros included; each outcome then
        has its own strata. `stratum` may be a list of columns. `exposures` and `covariates` are
        lists of columns, or formulas such as "bs(temp, df=4) + holiday". Strata that hold no
        information are counted in the fit's `diagnostics`.
        """
        sets = read_sets(data, outcome, stratum, case, count, exposures, covariates)
        return cls.__new__(cls)._build(tree, sets, standardize, inclusion_prior)

    def _build(self, tree: Tree, sets: Sets, standardize: bool, prior: Any) -> "TreeModel":
        if not isinstance(tree, Tree):
            raise InputError(f"tree must be made by fb.Tree, not a {type(tree).__name__}.")
        x, w = sets.exposures.values, sets.covariates.values
        if both := [name for name in x if name in w]:
            raise InputError(f"{listing(both)} cannot be both an exposure and a covariate.")
        tree, outcomes, leaves = _place_outcomes(tree, sets.outcome)
        self._standardize = flag(standardize, "standardize")
        self._prior = inclusion_shapes(prior, tree._level_names)
        self._connect(tree, sets.hand_over(leaves), x, w, sets.event, sets.counts)
        added = self._core.names()[len(x) + len(w) :]
        if taken := [name for name in added if name in x or name in w]:
            raise InputError(
                f"Column {listing(taken)} is not constant, but has the name of the intercept that "
                "unmatched data get. Rename it."
            )
        self._layout = Layout(
            tree,
            outcomes,
            list(x),
            [*w, *added],
            self._core.scale(),
            self._core.set_counts(),
            sets.unit,
            list(sets.notes),
            dict(sets.exposures.factors + sets.covariates.factors),
            bool(added),
        )
        return self

    @interruptible
    def _connect(
        self,
        tree: Tree,
        sets: _core.MatchedSets,
        x: dict[Any, Floats],
        w: dict[Any, Floats],
        event: Any,
        counts: Floats | None,
    ) -> None:
        self._event = event
        self._core = _core.TreeModel(
            tree._parents,
            tree._level_codes,
            self._prior[0],
            self._prior[1],
            sets,
            [(str(name), values) for name, values in x.items()],
            [(str(name), values) for name, values in w.items()],
            () if event is None else event,
            () if counts is None else counts,
            self._standardize,
        )

    @property
    def tree(self) -> Tree:
        """The tree, with the leaves that were added for data at inner nodes."""
        return self._layout.tree

    def fit(
        self,
        seed: int | None = None,
        restarts: int | None = None,
        threads: int | None = None,
        init: Any = None,
        tol: float = TOLERANCE,
        max_iter: int = MAX_ITER,
        update_hyper: bool = True,
        tau: Any = None,
        omega: Any = None,
        progress: ShowProgress = "auto",
        *,
        draws: int | None = None,
    ) -> TreeFit:
        """Find the best grouping, then average over the plausible ones.

        Args:
            seed: One seed gives the same bits at any number of threads.
            restarts: Searches from random starts after the first ascent: by default from 2 for a
                large tree to 48 for a small one.
            threads: By default, the cores that this process may use.
            init: Where the first ascent starts: a fit, even one without covariates, or its
                `variational`.
            tol: An ascent stops when a pass over the rows adds less than this to the ELBO.
            max_iter: The most passes in one ascent.
            update_hyper: Learn `tau` and `omega`, and average over them and over scatter. False
                fixes them, and allows no scatter.
            tau: The prior variance of a node's exposure effects after standardising: a number, or
                one for each level.
            omega: The same for its covariate effects.
            progress: Whether to show a bar; "auto" does in a terminal or a notebook.
            draws: How many to average over: by default from 160 for a large tree to 8,000.
        """
        with running(seed, threads, progress) as run:
            fit = self._fit(
                run,
                restarts=restarts,
                init=init,
                tol=tol,
                max_iter=max_iter,
                update_hyper=update_hyper,
                tau=tau,
                omega=omega,
                draws=draws,
            )
        if not fit.converged:
            warnings.warn(" ".join(fit.diagnostics), FitWarning, stacklevel=2)
        return fit

    def _fit(self, run: _core.RunOptions, **options: Any) -> TreeFit:
        result = self._core.fit(run, **fit_options(self._layout, **options))
        result["findings"] = [(each.message, each.serious) for each in result["findings"]]
        return TreeFit(self._layout, result | {"seed": run.seed})

    def update(self, variational: Any, update_hyper: bool = True) -> Update:
        """Refresh the logistic bound at any state and, if asked, `tau` and `omega`.

        `variational` has the fields of `TreeFit.variational`. The ELBO is that after the step.
        """
        state = read_state(variational, self._layout, "variational")
        with running(0, None, False) as run:
            return Update(**self._core.update(state, flag(update_hyper, "update_hyper"), run))

    def _state(self) -> dict[str, Any]:
        columns = self._core.differences().reshape(-1, len(self._layout.scale))
        if self._event is not None:
            columns[~self._event] *= -1
            columns += self._core.centre()
        # Only where they are used, so that a batch's folder still knows the models that it holds.
        sizes: dict[str, Any] = {"cases": self._core.cases(), "counts": self._core.counts()}
        return {
            "layout": to_plain(self._layout),
            "prior": self._prior,
            "standardize": self._standardize,
            "outcome": self._core.outcome(),
            "controls": self._core.controls(),
            "columns": columns,
            "event": self._event,
            **{name: values for name, values in sizes.items() if len(values)},
        }

    def __getstate__(self) -> dict[str, Any]:
        return self._state()

    def __setstate__(self, state: dict[str, Any]) -> None:
        layout = self._layout = from_plain(state["layout"])
        self._prior, self._standardize = state["prior"], state["standardize"]
        columns = iter(state["columns"].T)
        x, w = (
            {name: next(columns) for name in names}
            for names in (layout.exposures, layout.covariates)
        )
        sets = _core.MatchedSets(state["outcome"], state["controls"], state.get("cases", ()))
        self._connect(layout.tree, sets, x, w, state["event"], state.get("counts"))

    def _page(self) -> Page:
        return Page("Tree-structured regression", self._layout.facts(), notes=self._layout.notes)
