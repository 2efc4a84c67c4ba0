import enum
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

class RunOptions:
    seed: int
    threads: int
    def __init__(
        self, seed: int, threads: int, report: Callable[[str, int, int], None] | None
    ) -> None: ...

class Finding:
    message: str
    serious: bool
    def __init__(self, message: str, serious: bool) -> None: ...

def available_threads() -> int: ...

# Sparse matrices and priors

class SparseMatrix:
    rows: int
    columns: int
    starts: NDArray[np.int32]
    indices: NDArray[np.int32]
    values: NDArray[np.float64]
    def __init__(
        self, rows: int, columns: int, starts: ArrayLike, indices: ArrayLike, values: ArrayLike, /
    ) -> None: ...

class Prior:
    class Kind(enum.Enum):
        normal = 0
        half_normal = 1
        half_student_t = 2
        exponential = 3
        gamma = 4
        log_normal = 5
        beta = 6
        lkj = 7
        pc_range = 8
        fixed = 9
        tied = 10
        of_term = 11

    kind: Kind
    first: float
    second: float
    other: str
    def __init__(
        self, kind: Kind, first: float = 0.0, second: float = 0.0, other: str = ""
    ) -> None: ...
