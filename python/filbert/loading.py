"""Opening what was saved."""

from collections.abc import Callable
from typing import Any

from filbert._archive import FilePath, State, as_path, read_archive
from filbert.batch.result import Batch
from filbert.joint.fit import JointFit
from filbert.latent.fit import Fit
from filbert.tree.fit import TreeFit

_RESTORERS: dict[str, Callable[[State], Any]] = {
    "latent fit": Fit._restore,
    "joint fit": JointFit._restore,
    "tree fit": TreeFit._restore,
    "batch": Batch._restore,
}


def load(path: FilePath) -> Any:
    """Open a file that `save` wrote, or the folder of a batch. Loading runs no code from it.

    Raises:
        InputError: The file is cut off, damaged, not a fit, or from a newer Filbert.
    """
    path = as_path(path)
    return Batch._open(path) if path.is_dir() else read_archive(path, _RESTORERS)
