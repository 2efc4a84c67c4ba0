"""Input past a stated limit is refused before the work or the memory is spent."""

import multiprocessing
import sys

import numpy as np
import pytest
import scipy.sparse

import filbert as fb

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on memory")

SPARE_BYTES = 2**30
PROCESSOR_SECONDS = 20


def table(rows=1000):
    rng = np.random.default_rng(1)
    row = np.arange(rows)
    return {"y": rng.normal(size=rows), "x": rng.random(rows), "row": row, "g": row % 10}


def crossed(levels, rows):
    a, b = np.random.default_rng(1).integers(levels, size=(2, rows))
    return table(rows) | {"a": a, "b": b}


def build(formula, rows=1000, **options):
    return fb.Model(formula, table(rows), **options)


def fit(**options):
    return build("y ~ x + (1 | g)").fit(**options)


def small_tree(columns=1):
    tree = fb.Tree.from_edges([("root", "a"), ("root", "b")])
    return fb.TreeModel(tree, ["a", "b"] * 5, np.random.default_rng(1).normal(size=(10, columns)))


def joined(operator, count, pattern="I(x + {})"):
    return operator.join(pattern.format(k) for k in range(count))


def endless(shape):
    return np.broadcast_to(1.0, shape)


PAST_A_LIMIT = {
    "rows": (lambda: fb.Model("y ~ 1", {"y": endless(2**31)}), "2,147,483,647"),
    "entries": (lambda: build("y ~ C(row % 4000, Helmert)", 1_500_000), "2,147,483,647"),
    "levels": (lambda: build("y ~ C(row)", 100_000), "5,000"),
    "crossed levels": (lambda: build("y ~ C(row):C(x):C(g)"), "5,000"),
    "products": (lambda: build(f"y ~ {joined(' * ', 40)}"), "5,000"),
    "powers": (lambda: build(f"y ~ ({joined(' + ', 40)})^20"), "5,000"),
    "columns of X": (
        lambda: fb.Model.from_arrays(np.ones(50_000), scipy.sparse.eye_array(50_000)),
        "5,?000",
    ),
    "factors": (lambda: build(f"y ~ {joined(':', 9, 'C(g > {})')}"), "limit is 8"),
    "spline": (lambda: build("y ~ bs(x, df=1000000)"), "1,000"),
    "degree": (lambda: build("y ~ poly(x, 500)"), "25"),
    "brackets": (lambda: build(f"y ~ {'(' * 5000}x{')' * 5000}"), "100 deep"),
    "expression": (lambda: build(f"y ~ I({joined('+', 150, 'x*{}')})"), "100 deep"),
    "slopes": (lambda: build("y ~ (C(row) | g)"), "limit is 40"),
    "knots": (lambda: build("y ~ 1", latent=[fb.rw1("x", knots=10**9)]), "1,000,000"),
    "mesh": (lambda: fb.Mesh.from_points([[0, 0], [1, 0], [0, 1]], max_edge=1e-6), "2,000,000"),
    "covariance": (
        lambda: build(
            "y ~ 1",
            latent=[fb.known("g", covariance=endless((30_000, 30_000)), labels=range(30_000))],
        ),
        "20,000",
    ),
    "tree columns": (lambda: small_tree(1001), "1,?000"),
    "draws": (lambda: fit(draws=10**9), "100,000,000"),
    "warmup": (lambda: fit(warmup=10**9), "100,000,000"),
    "chains": (lambda: fit(chains=2000), "1,024"),
    "depth": (lambda: fit(max_depth=31), "30"),
    "restarts": (lambda: small_tree().fit(restarts=10**6), "100,000"),
    "threads": (lambda: fit(threads=5000), "4,096"),
}
PAST_MEMORY = {
    "design": lambda: build("y ~ C(row % 1000, Helmert)", 2_000_000),
    "spline": lambda: build("y ~ bs(x, df=1000)", 2_000_000),
    "factor": lambda: fb.Model("y ~ (1 | a) + (1 | b)", crossed(40_000, 400_000)).fit("mode"),
    "draws": lambda: fit(draws=10**8, chains=1000),
    "predicted draws": lambda: fit(method="ml").predict_draws(table(2_000_000), draws=100_000),
}


def refusal(call):
    """Make a call in a process with little spare memory and time, and return what it raises."""
    context = multiprocessing.get_context("fork")
    errors = context.SimpleQueue()

    def confined():
        with open("/proc/self/statm") as sizes:
            cap = int(sizes.read().split()[0]) * resource.getpagesize() + SPARE_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))
        try:
            call()
        except Exception as error:
            errors.put(error.with_traceback(None))  # once Dask is loaded, tracebacks pickle too

    child = context.Process(target=confined)
    child.start()
    child.join()
    assert child.exitcode == 0
    if not errors.empty():
        raise errors.get()


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_stated_limit_is_named(case):
    call, limit = PAST_A_LIMIT[case]
    with pytest.raises(fb.InputError, match=limit):
        refusal(call)


@pytest.mark.parametrize("case", PAST_MEMORY)
def test_what_memory_cannot_hold_is_refused_with_its_size(case):
    with pytest.raises(fb.FitError, match=r"would need \S+ GiB"):
        refusal(PAST_MEMORY[case])


def test_arrays_that_fit_one_by_one_are_refused_together():
    def hold_three():
        made, rows = fit(method="ml"), table(50_000)
        return [made.predict_draws(rows, draws=1000) for _ in range(3)]  # 0.37 GiB each

    with pytest.raises(fb.FitError, match=r"would need 0\.37.* are in use"):
        refusal(hold_three)
