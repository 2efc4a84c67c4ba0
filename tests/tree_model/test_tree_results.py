"""Reading, drawing, keeping and interrupting a tree fit."""

import _thread
import io
import json
import pickle
import threading
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from format_1.make import batch_numbers, numbers_of
from tree_cases import assert_same_fit, quick_fit, simulate

import filbert as fb

STUDY = simulate(6000)


@pytest.fixture(scope="module")
def fit():
    return quick_fit(STUDY.pairs())


def test_the_summary_names_each_group_by_its_fewest_subtrees(fit):
    table = fit.summary(per={"x1": 10, "x2": -1})
    first = table.xs("x1", level="column")
    assert list(first.subtrees) == ["r.a, r.c.1, r.c.3", "r.b", "r.c.2"]
    assert list(first.n_outcomes) == [5, 3, 1]
    assert list(first.n_obs) == list(np.bincount(fit.groups[STUDY.outcome])[1:])
    effects = fit.group_effects()
    np.testing.assert_allclose(np.log(table.odds_ratio), effects["mean"] * ([10, -1] * 3))
    assert np.log(table.lower[1, "x1"]) == pytest.approx(10 * effects.lower[1, "x1"])
    assert np.log(table.lower[1, "x2"]) == pytest.approx(-effects.upper[1, "x2"])


@pytest.mark.parametrize("table", ["exposure_effects", "covariate_effects", "group_effects"])
def test_intervals_are_built_from_the_standard_deviation(fit, table):
    effects = getattr(fit, table)(level=0.9)
    np.testing.assert_allclose(effects.upper - effects["mean"], 1.6448536 * effects.sd, rtol=1e-6)
    np.testing.assert_allclose(effects["mean"] - effects.lower, 1.6448536 * effects.sd, rtol=1e-6)


def test_a_contrast_is_the_effect_of_a_recoded_exposure():
    tree, outcome = fb.Tree.from_paths(["a"]), ["a"] * 6000
    lag0, lag1 = STUDY.x[:, 0], STUDY.x[:, 0] + 0.3 * STUDY.x[:, 1]
    lags, recoded = (
        quick_fit(fb.TreeModel(tree, outcome, x), tau=1e4, update_hyper=False)
        for x in ({"lag0": lag0, "lag1": lag1}, {"total": lag0, "rest": lag1 - lag0})
    )
    total = lags.exposure_effects(contrast={"lag0": 1, "lag1": 1})
    assert list(total.index) == [("a", "lag0 + lag1")]
    np.testing.assert_allclose(total, recoded.exposure_effects()[:1], rtol=1e-4)
    with pytest.raises(fb.InputError, match="'lag2'"):
        lags.exposure_effects(contrast={"lag2": 1})


def test_predictions_are_log_odds_from_the_outcomes_effects(fit):
    x, w = pd.DataFrame({"x2": [0.0, 1.0], "x1": [2.0, 0.0]}), [[0, 0], [3, 0]]
    beta, theta = fit.exposure_effects()["mean"], fit.covariate_effects()["mean"]
    want = [2 * beta["r.b.1", "x1"], beta["r.a.2", "x2"] + 3 * theta["r.a.2", "w1"]]
    np.testing.assert_allclose(fit.predict(["r.b.1", "r.a.2"], x, w), want)
    with pytest.raises(fb.InputError, match="'w1', 'w2'"):
        fit.predict(["r.b.1", "r.a.2"], x)


def test_same_group_can_be_had_for_some_outcomes(fit):
    some = ["r.c.2", "r.a.1", "r.a.2"]
    pd.testing.assert_frame_equal(fit.same_group(some), fit.same_group().loc[some, some])


def test_a_saved_fit_is_the_same_fit(fit, tmp_path):
    fit.save(tmp_path / "fit")
    for copy in (fb.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert_same_fit(copy, fit)
        assert repr(copy) == repr(fit)
        assert copy.same_group().equals(fit.same_group())
        assert copy.group_effects("ml").equals(fit.group_effects("ml"))
        assert quick_fit(STUDY.pairs(), init=copy, restarts=0).elbo >= fit.elbo


FORMAT_1 = Path(__file__).with_name("format_1")
REPORTED_IN_FORMAT_1 = json.loads((FORMAT_1 / "numbers.json").read_text())


@pytest.mark.parametrize("name", ["pairs", "unmatched"])
def test_a_fit_in_format_1_opens_with_the_same_numbers(name, tmp_path):
    fb.load(FORMAT_1 / f"{name}.filbert").save(tmp_path / "again")
    for fit in (fb.load(FORMAT_1 / f"{name}.filbert"), fb.load(tmp_path / "again")):
        for table, numbers in numbers_of(fit).items():
            np.testing.assert_allclose(numbers, REPORTED_IN_FORMAT_1[name][table], rtol=1e-13)
        assert fit.scatter.probability == 0
        assert "Intercept" not in repr(fit)


def test_a_folder_of_tree_fits_in_format_1_opens_with_the_same_numbers():
    assert batch_numbers(fb.load(FORMAT_1 / "batch")) == REPORTED_IN_FORMAT_1["batch"]


@pytest.mark.parametrize("controls", [1, 3])
def test_a_pickled_model_gives_the_same_bits(controls):
    model = simulate(controls=controls).sets(inclusion_prior=fb.Beta(1, 5))
    assert_same_fit(quick_fit(pickle.loads(pickle.dumps(model))), quick_fit(model))


def test_labels_stay_text_in_pages_and_plots():
    tree = fb.Tree.from_edges([("root", "<b>"), ("root", r"$\bad$")])
    outcome = np.where(np.char.startswith(STUDY.outcome.astype(str), "r.b"), "<b>", r"$\bad$")
    model = fb.TreeModel(tree, outcome, {r"$\x$": STUDY.x[:, 0]})
    fit = quick_fit(model)
    assert "6,000 matched pairs" in repr(model)
    assert "<b>" in repr(fit)
    assert "&lt;b&gt;" in fit._repr_html_()
    figure = fit.plot()
    figure.savefig(io.BytesIO())  # Matplotlib raises here if it takes them for mathematics
    plt.close(figure)


def test_a_large_tree_is_drawn_without_colliding_names():
    tree = fb.Tree.from_paths(
        [f"r.{a}.{b}.{c}" for a in "abcde" for b in range(11) for c in range(10)]
    )
    figure = quick_fit(simulate(5000, 1, 0, tree=tree).pairs()).plot(per=2)
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_yticklabels()]
    plt.close(figure)
    assert len(boxes) > 15
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("endless", [{"draws": 10**8}, {"restarts": 100_000}])
def test_ctrl_c_stops_a_fit_and_the_model_still_works(fit, endless, capsys):
    model = STUDY.pairs()
    threading.Timer(0.4, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        quick_fit(model, threads=2, progress=True, **endless)
    assert "%|" in capsys.readouterr().err
    assert_same_fit(quick_fit(model), fit)
