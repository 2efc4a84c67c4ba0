"""The compiled core, in the fastest instruction set that this processor runs."""

import importlib
import importlib.util
import os
import sys

from numpy._core._multiarray_umath import __cpu_features__


def _instruction_set() -> str:
    supported = __cpu_features__.get("AVX2") and __cpu_features__.get("FMA3")
    usable = ["avx2", "baseline"] if supported else ["baseline"]
    built = [isa for isa in usable if importlib.util.find_spec(f"filbert._core_{isa}")]
    chosen = os.environ.get("FILBERT_ISA") or next(iter(built), "baseline")
    if chosen not in built:
        raise ImportError(
            f"Filbert has no {chosen!r} core for this processor; it has {built}. An install from "
            "source holds only the core of the machine that built it. For every core, run: "
            "pip install --force-reinstall --no-cache-dir . -C cmake.define.FILBERT_ISAS=all"
        )
    return chosen


sys.modules[__name__] = importlib.import_module(f"filbert._core_{_instruction_set()}")
