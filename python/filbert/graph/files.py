"""R-INLA and GeoDa graph files.

After its header, each is a stream of records: a node, its number of neighbours, and those.
"""

import contextlib
import gzip
import os
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from filbert._column import as_labels
from filbert.errors import InputError

Positions = NDArray[np.intp]

_BINARY_MARK = (-1).to_bytes(4, "little", signed=True)
_GZIP_MARK = b"\x1f\x8b"
_WORD = re.compile(r'"[^"]*"|\S+')
_COMMENT = re.compile(r"#.*")
_COMMENT_BETWEEN_WORDS = re.compile(r"(?<!\S)#.*")
_GAL_HEADER = re.compile(r"(\s*#[^\r\n]*+)*\s*0\s")
_WHOLE = re.compile(r"[0-9]{1,18}")
_AS_R_PRINTS = re.compile(r"[0-9]{1,9}(\.[0-9]*)?([eE]\+?0?[0-9])?")  # 1e+05
_SPELT_AS_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


class _Stream:
    """The words of a file, each with its line (or, in a binary file, its position)."""

    def __init__(self, path: Path, words: Sequence[Any], lines: Sequence[int], unit: str) -> None:
        self.words, self.lines = words, lines
        self._path, self._unit = path, unit
        self._suspect: int | None = None
        if not words:
            raise InputError(f"{path} is empty.")

    def fail(self, at: int, problem: str) -> NoReturn:
        """Refuse the word `at`. A wrong count may show only later, so point to it too."""
        line, hint = self.lines[min(at, len(self.lines) - 1)], ""
        if self._suspect is not None and self.lines[self._suspect] != line:
            hint = f" Check the count of neighbours on line {self.lines[self._suspect]}."
        raise InputError(f"{self._path}, {self._unit} {line}: {problem}.{hint}")

    def whole(self, at: int) -> int:
        """Read a word as a whole number."""
        word = str(self.words[at])
        if _WHOLE.fullmatch(word):
            return int(word)
        if not (_AS_R_PRINTS.fullmatch(word) and float(word).is_integer()):
            self.fail(at, f"expected a whole number, but found {word[:40]!r}")
        return int(float(word))

    def records(self, at: int, size: int) -> tuple[Positions, Positions]:
        """Return where each of `size` records starts, and its number of neighbours."""
        starts: list[int] = []
        counts: list[int] = []
        total, lines = len(self.words), self.lines
        for _ in range(size):
            if at + 1 >= total:
                self.fail(at, f"the file ends after {len(starts):,} of its {size:,} nodes")
            end = at + 2 + self.whole(at + 1)
            if end > total:
                self.fail(at, f"the file ends before the {end - at - 2:,} neighbours of this node")
            if self._suspect is None and end < total and lines[end - 1] == lines[end]:
                self._suspect = at
            starts.append(at)
            counts.append(end - at - 2)
            at = end
        if at < total:
            self.fail(at, f"the file goes on after the {size:,} nodes that its header declares")
        return np.array(starts, dtype=np.intp), np.array(counts, dtype=np.intp)

    def arcs(
        self, at: int, size: int, read: Callable[[int], Any]
    ) -> tuple[pd.Index, Positions, Positions]:
        """Return the ids of the records, and each neighbour as two positions among them."""
        starts, counts = self.records(at, size)
        ids = pd.Index([read(start) for start in starts.tolist()])
        if (repeated := ids.duplicated()).any():
            self.fail(starts[repeated][0], f"node {ids[repeated][0]} has a second record")
        owners = np.repeat(np.arange(size), counts)
        places = at + 2 * (owners + 1) + np.arange(len(owners))
        others = ids.get_indexer(pd.Index([read(place) for place in places.tolist()]))
        if len(unknown := places[others < 0]):
            self.fail(unknown[0], f"the neighbour {self.words[unknown[0]]} has no record")
        return ids, owners, others


def _contents(path: Path) -> bytes:
    """R-INLA's engine writes through gzip, whatever the file is called."""
    try:
        data = path.read_bytes()
        return gzip.decompress(data) if data.startswith(_GZIP_MARK) else data
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a gzip file that is cut off or damaged: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _split(path: Path, text: str, comment: re.Pattern[str] | None) -> _Stream:
    words: list[str] = []
    lines: list[int] = []
    for number, line in enumerate(text.splitlines(), 1):
        words += _WORD.findall(comment.sub("", line) if comment and "#" in line else line)
        lines += [number] * (len(words) - len(lines))
    return _Stream(path, words, lines, "line")


def _read_inla(stream: _Stream, labels: Any) -> tuple[pd.Index, Positions, Positions]:
    size = stream.whole(0)
    ids, owners, others = stream.arcs(1, size, stream.whole)
    numbers = ids.to_numpy(np.intp) - (0 not in ids)
    if len(beyond := np.flatnonzero(numbers >= size)):
        start = stream.records(1, size)[0][beyond[0]]
        stream.fail(start, f"node {ids[beyond[0]]} is beyond the header's {size:,} nodes")
    nodes = pd.Index(np.arange(1, size + 1)) if labels is None else as_labels(labels, "labels")
    if len(nodes) != size:
        raise InputError(f"The graph has {size:,} nodes, but there are {len(nodes):,} labels.")
    return nodes, numbers[owners], numbers[others]


def _read_gal(stream: _Stream) -> tuple[pd.Index, Positions, Positions]:
    # The header is "n", or "0 n", the layer and the column of ids.
    header = stream.lines.count(stream.lines[0])
    size = stream.whole(min(header, 2) - 1)
    ids, owners, others = stream.arcs(header, size, lambda at: stream.words[at].strip('"'))
    if all(map(_SPELT_AS_INTEGER.fullmatch, ids)):
        ids = ids.astype(np.int64)
    return ids, owners, others


def read_graph_file(
    path: str | os.PathLike[str], labels: Any
) -> tuple[pd.Index, Positions, Positions]:
    """Return the nodes, and the positions among them of each node and its neighbour."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"path must be a file's name, not {type(path).__name__}.")
    file = Path(path).expanduser()
    data = _contents(file)
    if data.startswith(_BINARY_MARK):
        numbers = np.frombuffer(data, "<i4", len(data) // 4)[1:].tolist()
        return _read_inla(_Stream(file, numbers, range(4, len(data), 4), "byte"), labels)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text. Save it again in that encoding.") from None
    if not (file.name.lower().endswith((".gal", ".gal.gz")) or _GAL_HEADER.match(text)):
        return _read_inla(_split(file, text, _COMMENT), labels)
    if labels is not None:
        raise InputError("The ids of a .gal file are its labels, so it takes no labels=.")
    # The format has no comments, and an id may start with "#". But people add them, and the counts
    # of neighbours show which is meant.
    with contextlib.suppress(InputError):
        return _read_gal(_split(file, text, None))
    return _read_gal(_split(file, text, _COMMENT_BETWEEN_WORDS))
