"""The file of a saved fit: a zip of one JSON header and NumPy arrays, with no pickle in it."""

import json
import os
import secrets
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from filbert._encoding import decode, encode
from filbert.errors import InputError
from filbert.migrations import FORMAT_VERSION, upgrade

FilePath = str | os.PathLike[str]
State = dict[str, Any]
Loaded = TypeVar("Loaded")

_HEADER = "filbert.json"


def as_path(path: object, name: str = "path") -> Path:
    """Return a user's argument as a path."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{name} must be a file name or a Path, not {type(path).__name__}.")
    return Path(path).expanduser()


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Open a hidden file that takes the place of `path` only once it is complete and on disk."""
    partial = path.parent / f".filbert-{secrets.token_hex(8)}.partial"
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_archive(path: FilePath, kind: str, state: State) -> None:
    """Save plain data: numbers, text, dates, containers, arrays, sparse matrices and tables."""
    arrays: list[NDArray[Any]] = []
    header = {"version": FORMAT_VERSION, "kind": kind, "state": encode(state, arrays)}
    with atomic_file(as_path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header, allow_nan=False))
        for position, array in enumerate(arrays):
            with archive.open(f"{position}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def check_version(version: int, path: Path) -> None:
    """Refuse a format that this release does not know."""
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} was saved by a newer Filbert, in format {version}; this one reads up to "
            f"format {FORMAT_VERSION}. Upgrade with: pip install --upgrade filbert"
        )


def _read_array(archive: zipfile.ZipFile, position: int) -> NDArray[Any]:
    with archive.open(f"{position}.npy") as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def read_archive(path: Path, restorers: Mapping[str, Callable[[State], Loaded]]) -> Loaded:
    """Read a file, and hand its state, brought up to date, to the restorer of its kind."""
    with path.open("rb") as file:
        # The header is the first member, so its name survives when the end of the file is lost.
        if _HEADER.encode() not in file.read(64):
            raise InputError(f"{path} is not a fit saved by Filbert's save().")
        try:
            with zipfile.ZipFile(file) as archive:
                header = json.loads(archive.read(_HEADER))
                check_version(header["version"], path)
                state = decode(header["state"], lambda position: _read_array(archive, position))
            upgrade(state, header["kind"], header["version"])
            return restorers[header["kind"]](state)
        except (InputError, MemoryError):
            raise
        except Exception as error:
            raise InputError(
                f"{path} is cut off or damaged ({type(error).__name__}: {error}). "
                "Copy or save it again."
            ) from error
