"""Ctrl-C reaches work that has no end in sight."""

import functools
import operator
import signal
import threading

import numpy as np
import pytest
import scipy.sparse
from fitted_models import clinic_model

import filbert as fb
from filbert import _core, _metis
from filbert._sparse import from_scipy


class InterruptError(Exception):
    pass


@pytest.fixture
def interrupt():
    """Return a function that sends the signal after a delay."""

    def handle(*_):
        raise InterruptError

    def after(seconds):
        threading.Timer(seconds, signal.raise_signal, [signal.SIGINT]).start()

    before = signal.signal(signal.SIGINT, handle)
    yield after
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_trajectory_of_a_billion_steps(interrupt, exact, threads):
    model = clinic_model()
    interrupt(0.3)
    with pytest.raises(InterruptError):
        model.fit(step_size=1e-300, max_depth=30, warmup=0, exact=exact, threads=threads)


def test_the_core_leaves_a_large_design_unfinished(interrupt, monkeypatch):
    finished, build = [], _core.Design

    def watched(*parts):
        interrupt(0.05)
        # The interpreter, which would handle the signal too, has no turn between these two steps.
        finished.extend(map(operator.call, [functools.partial(build, *parts)]))

    monkeypatch.setattr(_core, "Design", watched)
    wide = np.random.default_rng(1).normal(size=(3000, 2000))  # seconds of work
    with pytest.raises(InterruptError):
        fb.Model.from_arrays(wide[:, 0], wide)
    assert not finished


def test_metis_orders_alike_in_a_process_of_its_own(monkeypatch):
    pytest.importorskip("pymetis")
    line = scipy.sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(30, 30))
    graph = from_scipy(scipy.sparse.kronsum(line, line))
    here = _metis.nested_dissection(graph)
    monkeypatch.setattr(_metis, "_MOST_ENTRIES_IN_PROCESS", 0)
    monkeypatch.delattr(_metis, "_dissect")
    np.testing.assert_array_equal(_metis.nested_dissection(graph), here)
