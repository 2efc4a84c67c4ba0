"""A fitted tree-structured regression."""

import numbers
import textwrap
import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from filbert import _core
from filbert._archive import FilePath, State, write_archive
from filbert._column import Column, Floats, as_labels
from filbert._display import Displayed, Page, as_text, counted
from filbert._labels import listing
from filbert._run import running
from filbert._state import from_plain, to_plain
from filbert.errors import FitWarning, InputError
from filbert.tree.columns import read_like, rows_of
from filbert.tree.layout import Layout
from filbert.tree.tables import Estimates, by_exposure, exposure_estimates, group_subtrees
from filbert.tree.variational import Variational, label_state

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GroupMethod = Literal["bayes", "ml"]


class Scatter(NamedTuple):
    """The explanation that no outcome stands apart, but each has a small effect of its own."""

    probability: float
    sd: "pd.Series[float]"  # of those effects if so, by exposure


class TreeFit(Displayed):
    """The best grouping of the outcomes, and effects that allow for all the plausible ones.

    Effects are log odds ratios for one unit of each column as it was given.

    Attributes:
        elbo: The evidence lower bound at `variational`.
        elbo_trace: Its value after each pass of the ascent that found it.
        restarts: The ELBO at which each restart ended.
        converged: False if the fit should not be trusted.
        diagnostics: Why not, and any strata that were left out, in plain words.
        seed: The seed that repeats this fit.
    """

    def __init__(self, layout: Layout, result: dict[str, Any]) -> None:
        self._layout, self._result = layout, result
        self.elbo: float = result["elbo"]
        self.elbo_trace: Floats = result["elbo_trace"].copy()
        self.restarts: Floats = result["restarts"].copy()
        self.converged = not any(serious for _, serious in result["findings"])
        self.diagnostics: list[str] = [text for text, _ in result["findings"]] + layout.notes
        self.seed: int = result["seed"]

    @cached_property
    def variational(self) -> Variational:
        """The published approximation. Its spreads are too narrow to use for intervals."""
        return label_state(self._result["variational"], self._layout)

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """By node: `inclusion`, `selected`, `level` and `n_obs`, the cases at or below it.

        `inclusion` is the probability, over all groupings and given no `scatter`, that the node
        has an exposure effect of its own. `selected` marks the nodes of the best grouping.
        """
        return pd.DataFrame(
            {
                "inclusion": self._result["inclusion"],
                "selected": self._result["selected"].astype(bool),
                "level": self._layout.tree.levels,
                "n_obs": self._layout.set_counts,
            }
        )

    @property
    def scatter(self) -> Scatter:
        """How likely it is that every outcome differs a little from its group, and by how much."""
        found = self._result["scatter"]
        columns = pd.Index(self._layout.exposures, tupleize_cols=False, name="column")
        return Scatter(found["probability"], pd.Series(found["sd"], columns, name="sd", copy=True))

    @property
    def groups(self) -> "pd.Series[int]":
        """Each outcome's group, from 1. Outcomes with the same selected ancestors share one."""
        codes = self._result["group"][self._layout.outcome_nodes].astype(np.int64)
        return pd.Series(codes + 1, self._layout.outcomes, name="group")

    def _exposures(self, contrast: Any = None) -> Estimates:
        layout = self._layout
        effects = self._result["effects"]
        return exposure_estimates(effects, layout.outcome_nodes, layout.exposures, contrast)

    def _covariates(self) -> Estimates:
        layout = self._layout
        shape = (len(layout.tree), len(layout.covariates))
        mean, variance = (
            self._result["effects"][name].reshape(shape)[layout.outcome_nodes]
            for name in ("covariate_mean", "covariate_variance")
        )
        return Estimates(layout.covariates, mean, variance)

    def exposure_effects(self, level: float = 0.95, contrast: Any = None) -> pd.DataFrame:
        """Return `mean`, `sd`, `lower` and `upper` by (outcome, column), over groups and scatter.

        `contrast={"lag0": 1, "lag1": 1}` gives that sum of exposures; a dict of such dicts names
        several.
        """
        return self._exposures(contrast).table(self._layout.outcomes, level)

    def covariate_effects(self, level: float = 0.95) -> pd.DataFrame:
        """Return the same as `exposure_effects`, for the covariates."""
        return self._covariates().table(self._layout.outcomes, level)

    def group_effects(
        self, method: GroupMethod = "bayes", level: float = 0.95, contrast: Any = None
    ) -> pd.DataFrame:
        """Return the exposures' effects by (group, column), with `n_obs`, given the best grouping.

        "ml" is conditional logistic regression on each group alone. Where that has no estimate, it
        gives NaN and warns.
        """
        if not isinstance(method, str) or method not in ("bayes", "ml"):
            raise InputError(f'method must be "bayes" or "ml", not {method!r}.')
        layout = self._layout
        counts = pd.Series(layout.set_counts[layout.outcome_nodes], layout.outcomes)
        counts = counts.groupby(self.groups).sum()
        estimates = exposure_estimates(self._result[method], np.s_[:], layout.exposures, contrast)
        table = estimates.table(counts.index, level)
        if len(unknown := table.index[table["mean"].isna()]):
            warnings.warn(
                f"No maximum likelihood estimate of {listing(unknown.unique('column'))} exists in "
                f"group {listing(unknown.unique('group'))}: its rows are too few, are separated, "
                'or have collinear columns. Use method="bayes".',
                FitWarning,
                stacklevel=2,
            )
        return table.assign(n_obs=np.repeat(counts.to_numpy(), len(estimates.names)))

    def summary(
        self,
        per: Any = None,
        level: float = 0.95,
        method: GroupMethod = "bayes",
        contrast: Any = None,
    ) -> pd.DataFrame:
        """Return a paper's table: each group's odds ratio and interval, by (group, column).

        `subtrees` is the shortest list of nodes whose outcomes make up the group. `per` is the
        increment of each exposure, such as {"pm25": 10}, or one number for all; by default 1.
        """
        effects = self.group_effects(method, level, contrast)
        columns = list(effects.index.unique("column"))
        if per is None or isinstance(per, numbers.Real):
            per = dict.fromkeys(columns, 1 if per is None else per)
        groups = effects.index.get_level_values("group").to_numpy() - 1
        step = np.tile(by_exposure(per, "per", columns, 1), groups.max() + 1)
        with np.errstate(over="ignore"):
            ratio, low, high = (np.exp(step * effects[name]) for name in ("mean", "lower", "upper"))
        subtrees = group_subtrees(self._layout, self._result["group"])
        names = [", ".join(map(str, each)) for each in subtrees]
        return pd.DataFrame(
            {
                "subtrees": [names[group] for group in groups],
                "n_outcomes": np.bincount(self.groups - 1)[groups],
                "n_obs": effects["n_obs"],
                "per": step,
                "odds_ratio": ratio,
                "lower": np.minimum(low, high),
                "upper": np.maximum(low, high),
            }
        )

    def same_group(self, outcomes: Any = None) -> pd.DataFrame:
        """Return the probability that two outcomes have the same exposure effect, if none scatter.

        The table has a row and a column for each of `outcomes`; by default, for all.
        """
        layout = self._layout
        labels = layout.outcomes if outcomes is None else as_labels(outcomes, "outcomes")
        positions = Column.read(labels, "outcomes").factor().match(layout.outcomes, "the model")
        nodes, labels = layout.outcome_nodes[positions], layout.outcomes[positions]
        with running(0, None, False) as run:
            shares = _core.same_group(layout.tree._parents, self._result["groupings"], nodes, run)
        return pd.DataFrame(shares.reshape(len(nodes), len(nodes)), labels, labels, copy=False)

    def predict(self, outcome: Any, x: Any, w: Any = None) -> Floats:
        """Return each row's posterior mean log odds, for columns like those of `TreeModel`."""
        layout, rows = self._layout, rows_of(outcome, x, w)
        where = rows.factor(outcome, "outcome").match(
            layout.outcomes, "the model's set of outcomes"
        )
        exposures = read_like(x, "x", layout.exposures, layout.factors, rows)
        covariates = read_like(w, "w", layout.given_covariates, layout.factors, rows)
        ones = np.ones((rows.rows, int(layout.adds_intercept)))
        from_exposures = exposures * self._exposures().mean[where]
        from_covariates = np.hstack([covariates, ones]) * self._covariates().mean[where]
        return np.asarray(from_exposures.sum(axis=1) + from_covariates.sum(axis=1))

    def plot(self, per: Any = None, level: float = 0.95, exposures: Any = None) -> "Figure":
        """Return a figure of the tree, coloured by group, beside each outcome's odds ratio.

        `per` and `level` are as in `summary`. `exposures` lists those to show; by default, the
        first four.
        """
        from filbert.tree.plot import plot_tree_fit

        return plot_tree_fit(self, per, level, exposures)

    def save(self, path: FilePath) -> None:
        """Write the fit to one file, which `filbert.load` opens. It holds none of the rows."""
        write_archive(path, "tree fit", {"layout": to_plain(self._layout), "result": self._result})

    @classmethod
    def _restore(cls, state: State) -> "TreeFit":
        return cls(from_plain(state["layout"]), state["result"])

    def _page(self) -> Page:
        table = self.summary().drop(columns="per")
        table["subtrees"] = [
            textwrap.shorten(as_text(names), 36, placeholder=" ...") for names in table["subtrees"]
        ]
        facts = self._layout.facts() | {
            "best grouping": f"{counted(self.groups.max(), 'group')}, ELBO {self.elbo:,.2f}"
        }
        title = "Tree-structured regression" + ("" if self.converged else " (not converged)")
        return Page(title, facts, table, self.diagnostics)
