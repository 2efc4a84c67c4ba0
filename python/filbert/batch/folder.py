"""A batch on disk: a description and Parquet parts, each of which appears whole or not at all."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filbert._archive import FilePath, State, as_path, atomic_file, read_archive, write_archive
from filbert._extras import require
from filbert.batch.digest import digest
from filbert.batch.rows import Outcome, Positions, Rows, join_rows, texts
from filbert.batch.store import Description, Store
from filbert.errors import InputError
from filbert.migrations import FORMAT_VERSION

# Readers of Parquet folders skip names that start with "_" or ".".
_DESCRIPTION = "_batch.filbert"
_LOCK = "_batch.lock"
_KIND = "batch folder"

# A part is written once this share of the time so far is at stake, or this many seconds.
_SHARE_AT_STAKE = 0.1
_SECONDS_AT_STAKE = 10.0

# A digest of each thing that must not change between runs, by its name in messages.
Fingerprint = dict[str, str]


def other_batch(path: FilePath, difference: str) -> InputError:
    """Return the error for a folder that another job wrote."""
    return InputError(
        f"out={str(path)!r} holds a batch that differs in its {difference}. "
        "Give another folder, or delete that one to start again."
    )


class Folder(Store):
    """Keeps rows in Parquet files, and holds in memory only those that it has yet to write."""

    def __init__(
        self,
        path: Path,
        description: Description,
        fingerprint: Fingerprint,
        begun_in_format: int = FORMAT_VERSION,
    ) -> None:
        require("pyarrow.parquet", "parquet", "A batch in a folder")
        super().__init__(description)
        self.path = path.absolute()
        self.fingerprint = fingerprint
        self.begun_in_format = begun_in_format
        self._opened = self._written = time.monotonic()

    @classmethod
    def open(cls, path: Path) -> "Folder":
        """Open a folder that holds a batch."""
        if not (path / _DESCRIPTION).is_file():
            raise InputError(f"{path} is a folder, but not one that fit_many(out=...) wrote.")

        def restore(state: State) -> Folder:
            description = Description(**state["description"])
            return cls(path, description, state["fingerprint"], state["begun_in_format"])

        return read_archive(path / _DESCRIPTION, {_KIND: restore})

    @property
    def resumable(self) -> bool:
        """Whether its fits had today's defaults."""
        return self.begun_in_format == FORMAT_VERSION

    def describe(self) -> None:
        """Write the description."""
        state = {
            "description": vars(self.description),
            "fingerprint": self.fingerprint,
            "begun_in_format": self.begun_in_format,
        }
        write_archive(self.path / _DESCRIPTION, _KIND, state)

    def add(self, positions: Positions, outcomes: Sequence[Outcome]) -> None:
        """Keep outcomes, and write them if enough work is at stake."""
        super().add(positions, outcomes)
        now = time.monotonic()
        if now - self._written >= min(_SHARE_AT_STAKE * (now - self._opened), _SECONDS_AT_STAKE):
            self.flush()

    def flush(self) -> None:
        """Write the rows that are in memory as one part."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        parts, self._parts = self._parts, []
        if not parts:
            return
        rows = join_rows(parts, list(parts[0]))
        table = pa.table(
            {
                name: pa.array(values, pa.string() if values.dtype == object else None)
                for name, values in ({"response": self._responses(rows["position"])} | rows).items()
            }
        )
        with atomic_file(self.path / f"part-{rows['position'].min():09}.parquet") as file:
            pq.write_table(table, file)
        self._written = time.monotonic()

    def _responses(self, positions: Positions) -> NDArray[Any]:
        """Return names for other programs to read: whole numbers, or else text."""
        names = self.description.names
        if names is None:
            return positions
        if names.dtype.kind in "iu":
            return names[positions].to_numpy(np.int64)
        distinct, repeats = np.unique(positions, return_inverse=True)
        return texts([str(name) for name in names[distinct].tolist()])[repeats]

    def read(self, columns: Sequence[str]) -> Rows:
        """Return some columns of every part on disk."""
        parts = [_read_part(path, columns) for path in sorted(self.path.glob("part-*.parquet"))]
        return join_rows(parts, columns)


def _read_part(path: Path, columns: Sequence[str]) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            table = file.read(columns, use_threads=False)
        return {name: table[name].to_numpy() for name in columns}
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete it, and the same call fits its responses again."
        ) from error


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Keep other processes out. The system drops the lock if this one is killed."""
    with (path / _LOCK).open("a") as lock:
        try:
            if sys.platform != "win32":
                import fcntl

                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"Another process is writing to out={str(path)!r}.") from None
        yield


def _is_taken(path: Path) -> bool:
    if not path.is_dir():
        return path.exists()
    visible = {file.name for file in path.iterdir() if not file.name.startswith(".")}
    return _DESCRIPTION not in visible and bool(visible - {_LOCK})


def _resume(wanted: Folder, *, seeded: bool) -> Folder:
    found = Folder.open(wanted.path)
    if not found.resumable:
        raise InputError(
            f"out={str(wanted.path)!r} holds a batch from an older Filbert (format "
            f"{found.begun_in_format}), whose defaults differ, so new fits cannot join it. "
            "fb.load opens what it has. Give another folder to fit the batch again."
        )
    differences = [
        what for what, ours in wanted.fingerprint.items() if found.fingerprint.get(what) != ours
    ]
    if seeded and wanted.description.seed != found.description.seed:
        differences.append(f"seed (it has seed={found.description.seed})")
    if wanted.description.level != found.description.level:
        differences.append(f"level (it has level={found.description.level})")
    if differences:
        raise other_batch(wanted.path, " and ".join(differences))
    return found


@contextmanager
def storing(
    out: FilePath | None,
    description: Description,
    fingerprint: Callable[[], Fingerprint],
    *,
    seeded: bool,
) -> Iterator[Store]:
    """Give a batch its store. A folder resumes, with its own seed if the user gave none."""
    if out is None:
        yield Store(description)
        return
    path = as_path(out, "out")
    if _is_taken(path):
        raise InputError(f"out={str(path)!r} already holds something else. Give a new folder.")
    names = None if description.names is None else description.names.tolist()
    folder = Folder(path, description, fingerprint() | {"names": digest([names])})
    path.mkdir(parents=True, exist_ok=True)
    with _locked(path):
        if (path / _DESCRIPTION).exists():
            folder = _resume(folder, seeded=seeded)
        else:
            folder.describe()
        for abandoned in path.glob(".filbert-*.partial"):
            abandoned.unlink()
        uncounted = folder.description.count is None
        try:
            yield folder
        finally:
            folder.flush()
        if uncounted:
            folder.describe()
