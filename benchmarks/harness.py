"""What the benchmarks share: the reference folder, clocks and memory."""

import importlib
import multiprocessing
import re
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
REFERENCE, PEERS = SHARED / "reference", SHARED / "peers"


def reference(module):
    """Import a module of the reference folder, which lies beside the project."""
    if not REFERENCE.is_dir():
        sys.exit(f"This benchmark needs the reference data in {REFERENCE}.")
    if str(REFERENCE) not in sys.path:
        sys.path.append(str(REFERENCE))
    return importlib.import_module(module)


def timed(work, *arguments):
    """Return the seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def repeated(work, *, most=5, patience=2.0):
    """Time `work(1)`, `work(2)` and so on, until there are `most` runs or `patience` seconds."""
    runs = []
    while len(runs) < most and sum(seconds for seconds, _ in runs) < patience:
        runs.append(timed(work, len(runs) + 1))
    return runs


def median_seconds(runs):
    return statistics.median(seconds for seconds, _ in runs)


def memory(field):
    """Bytes of this process, on Linux: `VmRSS` now, or `VmHWM` at its peak.

    Unlike getrusage's, that peak is not inherited from the parent process.
    """
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def reset_peak():
    """Forget the peak so far, and return the bytes held now."""
    Path("/proc/self/clear_refs").write_text("5")
    return memory("VmRSS")


def in_fresh_process(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()
