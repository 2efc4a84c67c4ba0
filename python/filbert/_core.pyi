from collections.abc import Callable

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
