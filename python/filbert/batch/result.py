"""The results of a batch."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from filbert import _core
from filbert._archive import FilePath, State, write_archive
from filbert._display import Displayed, Page, as_text, counted
from filbert._labels import listing
from filbert.batch.folder import Folder
from filbert.batch.rows import Positions, Rows, texts
from filbert.batch.store import Description, Store
from filbert.errors import FitWarning, InputError
from filbert.latent.summaries import summary_columns

_MESSAGES_SHOWN = 3


def element_names(name: str, labels: pd.Index) -> list[str]:
    """Name the rows of a vector in a batch's table: "district.effect[12]"."""
    return [f"{name}[{as_text(label)}]" for label in labels.tolist()]


class Batch(Displayed):
    """Summaries of many fits. Those in a folder are read when they are first asked for.

    Attributes:
        method: How the latent Gaussian models were fitted.
        seed: Every response's seed: `fit(method, seed=batch.seed)` repeats any one of them.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self.method = store.description.method
        self.seed = store.description.seed

    @classmethod
    def _open(cls, path: Path) -> "Batch":
        folder = Folder.open(path)
        batch = cls(folder)
        if not batch.complete:
            older = "" if folder.resumable else ", with the Filbert that began it,"
            message = f"{path} is unfinished. Repeat the call that wrote it{older} to fit the rest."
            warnings.warn(message, FitWarning, stacklevel=3)
        return batch

    def _names(self, positions: Positions) -> pd.Index:
        names = self._store.description.names
        return (pd.Index(positions) if names is None else names[positions]).rename("response")

    def _read(self, columns: Sequence[str]) -> Rows:
        rows = self._store.read(["position", *columns])
        order = np.argsort(rows["position"], kind="stable")
        return {name: rows.pop(name)[order] for name in list(rows)}

    @cached_property
    def status(self) -> pd.DataFrame:
        """By response: `converged`, `message`, `log_evidence` or `log_likelihood`, and `seconds`.

        A batch with tree models also has their `elbo`.
        """
        rows = self._store.read(["position", *self._store.description.status])
        positions, first = np.unique(rows.pop("position"), return_index=True)
        rows.pop("digest", None)
        if "elbo" in rows and np.isnan(rows["elbo"]).all():
            del rows["elbo"]
        status = pd.DataFrame({name: rows[name][first] for name in rows}, self._names(positions))
        return status.astype({"converged": bool})

    @cached_property
    def table(self) -> pd.DataFrame:
        """By (response, parameter): the columns of `summary()`, and for "ml" `q_value`.

        Contrasts and kept effects follow the parameters. A response that failed has NaN.
        """
        rows = self._read(["parameter", *self._store.description.columns])
        response, positions = pd.factorize(rows.pop("position"))
        parameter, parameters = pd.factorize(rows.pop("parameter"))
        levels: Any = [self._names(positions), parameters]
        codes: Any = [response, parameter]
        index = pd.MultiIndex(levels, codes, names=["response", "parameter"])
        if self.method == "ml":
            rows["q_value"] = _q_values(rows["p_value"], parameter)
        table = pd.DataFrame(rows, index, copy=False)
        return table if (parameter >= 0).all() else table[parameter >= 0]

    @property
    def complete(self) -> bool:
        """Whether every response has a status. Only a folder that was loaded may be unfinished."""
        return len(self.status) == self._store.description.count

    def effects(self, term: str) -> pd.DataFrame:
        """Return the summaries of a term that was named in `effects=`, by (response, label).

        The labels are text in a batch of separate models.
        """
        prefix = f"{term}.effect["
        index: Any = self.table.index
        wanted = np.array([name.startswith(prefix) for name in index.levels[1]], dtype=bool)
        if not wanted.any():
            raise InputError(
                f"The batch has no effects of {term!r}. Fit it with effects=[{term!r}]."
            )
        columns = summary_columns(None, self._store.description.level)
        table: pd.DataFrame = self.table.loc[wanted[index.codes[1]], columns]
        known = self._store.description.effects.get(term)
        if known is None:
            labels = table.index.get_level_values(1).str[len(prefix) : -1].rename(term)
        else:
            labels = known[np.arange(len(table)) % len(known)]
        parts = [labels.get_level_values(level) for level in range(labels.nlevels)]
        return table.set_axis(pd.MultiIndex.from_arrays([table.index.get_level_values(0), *parts]))

    def save(self, path: FilePath) -> None:
        """Write the batch to one file, which `filbert.load` opens."""
        about = self._store.description
        rows: dict[str, Any] = self._read(["parameter", *about.columns, *about.status])
        rows |= {name: pd.factorize(rows[name]) for name in rows if rows[name].dtype == object}
        write_archive(path, "batch", {"description": vars(about), "rows": rows})

    @classmethod
    def _restore(cls, state: State) -> "Batch":
        rows = {
            name: texts([*values[1], None])[values[0]] if isinstance(values, tuple) else values
            for name, values in state["rows"].items()
        }
        return cls(Store(Description(**state["description"]), [rows]))

    def _doubts(self) -> list[str]:
        doubtful = self.status["message"][~self.status["converged"]]
        if doubtful.empty:
            return []
        return [
            f"{len(doubtful):,} of {counted(len(self.status), 'fit')} failed or should not be "
            f"trusted: {listing(doubtful.index)}. `status` has each one's message.",
            *(f"{as_text(name)}: {text}" for name, text in doubtful[:_MESSAGES_SHOWN].items()),
        ]

    def _page(self) -> Page:
        facts = {
            "converged": f"{self.status['converged'].sum():,}",
            "time in fits": f"{self.status['seconds'].sum():,.1f} s",
            "seed": self.seed,
        }
        title = f"Batch of {counted(len(self.status), 'fit')} by {self.method!r}"
        return Page(title + ("" if self.complete else ", unfinished"), facts, None, self._doubts())


def _q_values(p_values: Any, parameter: Positions) -> Any:
    """Correct for the tests of each parameter on its own."""
    rates = np.full(len(p_values), np.nan)
    tests = np.flatnonzero(~np.isnan(p_values))
    for members in pd.Series(tests).groupby(parameter[tests]).indices.values():
        rates[tests[members]] = _core.q_values(p_values[tests[members]])
    return rates


def finished(store: Store) -> Batch:
    """Return a batch, with one warning for all the fits that should not be trusted."""
    batch = Batch(store)
    if doubts := batch._doubts():
        warnings.warn(" ".join(doubts[:2]), FitWarning, stacklevel=3)
    return batch
