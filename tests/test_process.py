"""What importing and using the package does to the process."""

import os
import subprocess
import sys

import pytest

FIT = """
import filbert as fb
data = {"y": [1, 0, 3, 2, 5, 4, 2, 2], "g": [1, 1, 2, 2, 3, 3, 4, 4]}
fb.Model("y ~ (1 | g)", data, family="poisson").fit("mode", progress=False)
"""
THREADS = "from filbert import _core; print(_core.available_threads())"


def run(code, **environment):
    inherited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    done = subprocess.run(
        [sys.executable, "-c", code], env=inherited | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_subnormal_numbers_survive_the_import_and_a_fit():
    check = "print(sys.float_info.min / float(len('ab')) > 0)"
    assert run(f"import sys, filbert\n{check}{FIT}{check}") == ["True", "True"]


def test_the_import_loads_no_optional_library():
    loaded = set(run("import sys, filbert; print(*sys.modules)"))
    assert not loaded & {"arviz", "dask", "formulaic", "matplotlib", "polars", "pymetis", "tqdm"}


def test_the_default_threads_obey_the_environment():
    assert run(THREADS, OMP_NUM_THREADS="1") == ["1"]
    assert run(THREADS, OMP_NUM_THREADS="4000") == run(THREADS)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs processor affinity")
def test_the_default_threads_obey_the_affinity():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert run(f"{pin}\n{THREADS}", OMP_NUM_THREADS="8") == ["1"]
