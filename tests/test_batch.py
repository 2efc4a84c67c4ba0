import multiprocessing
import sys
import tracemalloc
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from fitted_models import METHODS, clinic_counts, clinic_model, clinics, quick
from scipy.stats import false_discovery_control

import filbert as fb

CONTRASTS = {"c - b": {"arm[T.c]": 1, "arm[T.b]": -1}}


def design():
    return clinic_model(formula="~ x + arm + (1 | clinic)")


@cache
def reference():
    return design().fit_many(clinic_counts(12), "ml", seed=1, threads=1)


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table, expected, check_exact=True)


@pytest.mark.parametrize("method", METHODS)
def test_a_degenerate_response_fails_alone_and_the_others_equal_their_single_fits(method):
    counts = clinic_counts(3).assign(g1=-1.0)
    with pytest.warns(fb.FitWarning, match="1 of 3 fits"):
        batch = design().fit_many(
            counts, method, contrasts=CONTRASTS, effects=["clinic"], threads=2, **quick(method)
        )
    assert batch.status["converged"].tolist() == [True, False, True]
    assert "whole number" in batch.status.loc["g1", "message"]
    assert batch.table.loc["g1"].isna().all(axis=None)
    for name in ("g0", "g2"):
        single = clinic_model(clinics().assign(y=counts[name])).fit(method, **quick(method))
        rows = pd.concat([single.summary(), single.contrast(CONTRASTS)])
        np.testing.assert_array_equal(batch.table.loc[name].loc[rows.index, rows.columns], rows)
        assert_same(batch.effects("clinic").loc[name], single.effects("clinic"))
        measure = "log_likelihood" if method == "ml" else "log_evidence"
        assert batch.status.loc[name, measure] == getattr(single, measure)


@pytest.mark.parametrize("middle", [0.0, np.nan, np.inf, "text"])
def test_every_kind_of_bad_response_gets_a_message(middle):
    with pytest.warns(fb.FitWarning):
        batch = design().fit_many(clinic_counts(12).assign(g5=middle), "ml", seed=1)
    assert list(batch.status.index[~batch.status["converged"]]) == ["g5"]
    assert batch.status.loc["g5", "message"]
    assert_same(*(b.table.drop("g5").drop(columns="q_value") for b in (batch, reference())))


def test_an_estimate_on_the_boundary_counts_as_converged():
    flat = pd.DataFrame({"flat": np.arange(240) // 12 % 3 + 2.0}, clinics().index)
    batch = design().fit_many(flat, "ml")
    assert batch.status.loc["flat", "converged"]
    assert "clinic.sd" in batch.status.loc["flat", "message"]


def test_q_values_are_benjamini_and_hochberg_for_each_parameter():
    table = reference().table
    for parameter in ("x", "arm[T.b]"):
        rows = table.xs(parameter, level="parameter")
        np.testing.assert_allclose(rows["q_value"], false_discovery_control(rows["p_value"]))
    assert table.xs("clinic.sd", level="parameter")["q_value"].isna().all()


def test_a_gaussian_response_gets_default_priors_in_its_own_units():
    y = clinics().eta + np.random.default_rng(1).normal(size=240)
    model = clinic_model(formula="~ x + (1 | clinic)", family="gaussian")
    table = model.fit_many({"metres": y, "microns": 1e6 * y}, "mode").table
    np.testing.assert_allclose(table.loc["microns"], 1e6 * table.loc["metres"], rtol=1e-4)


def test_each_response_may_have_its_own_trials():
    successes = clinic_counts(2)
    trials = 2 * successes.fillna(0) + [3, 9]
    model = clinic_model(formula="~ x + (1 | clinic)", family="binomial")
    batch = model.fit_many(successes, "ml", trials=trials)
    table = clinics().assign(y=successes.g1, n=trials.g1)
    single = clinic_model(table, "y ~ x + (1 | clinic)", family="binomial", trials="n").fit("ml")
    np.testing.assert_array_equal(batch.table.loc["g1", "mean"], single.summary()["mean"])


def test_rows_that_the_model_dropped_are_dropped_from_the_responses():
    table = clinics()
    table.loc[[103, 150], "x"] = np.nan
    model = clinic_model(table, dropna=True)
    batch = model.fit_many(table[["y"]], "ml")
    np.testing.assert_array_equal(batch.table["mean"], model.fit("ml").summary()["mean"])


def memory_map(counts, folder):
    np.save(folder / "counts.npy", counts.to_numpy(np.float32))
    return np.load(folder / "counts.npy", mmap_mode="r")


@pytest.mark.parametrize(
    "convert",
    [
        memory_map,
        lambda counts, _: sp.csr_matrix(counts.to_numpy()),
        lambda counts, _: np.ma.masked_equal(counts.fillna(-1).to_numpy(int), -1),
        lambda counts, _: counts.astype("Int64"),
        lambda counts, _: counts.to_dict("list"),
        lambda counts, _: pytest.importorskip("polars").from_pandas(counts),
        lambda counts, _: pytest.importorskip("pyarrow").table(counts.to_dict("series")),
    ],
)
def test_every_container_gives_the_same_table(convert, tmp_path):
    counts = clinic_counts(12)
    batch = design().fit_many(convert(counts, tmp_path), "ml", names=counts.columns, seed=1)
    assert_same(batch.table, reference().table)


def test_a_sparse_matrix_is_never_dense_whole():
    rows, count = 20_000, 300
    model = fb.Model("~ 1", pd.DataFrame(index=range(rows)), family="poisson")
    places = np.random.default_rng(1).integers([[rows], [count]], size=(2, rows * count // 200))
    counts = sp.csc_array((np.ones(places.shape[1]), tuple(places)), (rows, count))
    tracemalloc.start()
    batch = model.fit_many(counts, "ml", threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * rows * count / 3
    np.testing.assert_allclose(batch.table["mean"], np.log(counts.mean(axis=0)), atol=1e-5)


def test_the_order_of_responses_does_not_change_their_draws():
    counts, options = clinic_counts(3), quick("nuts")
    forward = design().fit_many(counts, threads=1, **options).table
    backward = design().fit_many(counts.iloc[:, ::-1], threads=2, **options).table
    assert_same(backward.loc[forward.index], forward)


def fit_on_two_threads(_=None):
    return design().fit_many(clinic_counts(12), "ml", seed=1, threads=2).table


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_after_a_threaded_fit_does_not_hang():
    fit_on_two_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(fit_on_two_threads).get(60), reference().table)


def test_fits_from_several_python_threads_agree():
    model = clinic_model()
    with ThreadPoolExecutor(3) as pool:
        tables = list(pool.map(fit_on_two_threads, range(3)))
        fits = list(pool.map(lambda _: model.fit(threads=2, **quick("nuts")), range(3)))
    for table, fit in zip(tables, fits, strict=True):
        assert_same(table, reference().table)
        assert_same(fit.summary(), fits[0].summary())


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_gives_the_same_table(kind):
    with kind(2) as executor:
        batch = design().fit_many(clinic_counts(12), "ml", seed=1, executor=executor)
    assert_same(batch.table, reference().table)


def test_a_bar_shows_the_rate_and_the_time_left(capsys):
    design().fit_many(clinic_counts(2), "ml", progress=True)
    assert "/2 [00:00<" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("responses", "options", "message"),
    [
        (lambda counts: counts.sort_values("g0"), {}, "index of responses"),
        (lambda counts: counts.to_numpy().T, {}, "transpose"),
        (lambda counts: counts.to_numpy()[1:], {}, "239 rows"),
        (lambda counts: counts.g0, {}, "one column for each response"),
        (lambda counts: counts[[]], {}, "no columns"),
        (lambda counts: counts[["g0", "g0"]], {}, "repeat 'g0'"),
        (pd.DataFrame, {"names": ["a"]}, "1 entries for 3"),
        (pd.DataFrame, {"effects": ["ward"]}, "no term 'ward'"),
        (pd.DataFrame, {"contrasts": {"x": {"x": 2}}}, "would be called 'x'"),
        (pd.DataFrame, {"trials": 5}, "takes no trials"),
        (pd.DataFrame, {"chains": 2}, "option of 'nuts'"),
        (pd.DataFrame, {"executor": 4}, "executor must be"),
    ],
)
def test_a_mistake_in_the_call_is_an_error_not_a_status(responses, options, message):
    with pytest.raises(fb.InputError, match=message):
        design().fit_many(responses(clinic_counts(3)), "ml", **options)


def test_a_saved_batch_loads(tmp_path):
    reference().save(tmp_path / "batch.filbert")
    loaded = fb.load(tmp_path / "batch.filbert")
    assert_same(loaded.table, reference().table)
    assert_same(loaded.status, reference().status)
    assert "12 fits" in str(loaded)


def test_an_iterator_of_models_is_not_held_whole():
    counts, alive, most = clinic_counts(12), weakref.WeakSet(), 0

    def models():
        nonlocal most
        for name in counts:
            alive.add(model := clinic_model(clinics().assign(y=counts[name])))
            most = max(most, len(alive))
            yield model

    batch = fb.fit_many(models(), "ml", names=counts.columns, seed=1, threads=1)
    assert most <= 4
    assert_same(batch.table, reference().table)


def tree_model():
    rng = np.random.default_rng(1)
    tree = fb.Tree.from_paths(["1.1", "1.2", "1.3"])
    return fb.TreeModel(tree, rng.choice(["1.1", "1.2", "1.3"], 300), rng.normal(0.3, 1, (300, 1)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("kind", [nullcontext, ProcessPoolExecutor])
def test_a_mix_of_models_equals_their_single_fits(kind, tmp_path):
    models = {"latent": clinic_model(), "no response": design(), "tree": tree_model()}
    with kind() as executor, pytest.warns(fb.FitWarning, match="'no response'"):
        batch = fb.fit_many(models, "nested", seed=1, restarts=2, executor=executor, out=tmp_path)
    assert batch.status["converged"].tolist() == [True, False, True]
    latent, tree = models["latent"].fit("nested", seed=1), models["tree"].fit(seed=1, restarts=2)
    np.testing.assert_array_equal(batch.table.loc["latent"], latent.summary())
    rows = batch.table.loc["tree"]
    assert list(rows.index) == ["x1[1.1]", "x1[1.2]", "x1[1.3]"]
    np.testing.assert_array_equal(rows[["mean", "sd", "q2.5", "q97.5"]], tree.exposure_effects())
    assert batch.status.loc["tree", "elbo"] == tree.elbo


def test_an_option_for_trees_is_refused_where_there_are_none():
    with pytest.raises(fb.InputError, match="Only a TreeModel takes max_iter"):
        fb.fit_many([clinic_model()], "ml", max_iter=10)


def block_model(precision):
    labels = sorted(set(clinics().clinic))
    block = fb.gmrf(
        "clinic",
        precision=fb.Mixture([sp.eye_array(12)], precision),
        init={"log_precision": 0.0},
        log_prior=lambda theta: -0.5 * theta[0] ** 2,
        labels=labels,
    )
    return clinic_model(formula="~ x", latent=[block])


def test_an_error_in_a_callback_is_a_status_but_an_interrupt_ends_the_batch():
    def raising(error):
        def weights(theta):
            if theta[0] > 0.5:
                raise error
            return np.exp(theta)

        return block_model(weights)

    with pytest.warns(fb.FitWarning):
        batch = raising(ZeroDivisionError("mine")).fit_many(clinic_counts(2), "mode", threads=2)
    assert batch.status["message"].tolist() == ["ZeroDivisionError: mine"] * 2
    with pytest.raises(KeyboardInterrupt):
        raising(KeyboardInterrupt()).fit_many(clinic_counts(2), "mode", threads=2)


def test_a_folder_tells_callbacks_apart(tmp_path):
    for _ in range(2):
        block_model(np.exp).fit_many(clinic_counts(2), "mode", out=tmp_path)
    with pytest.raises(fb.InputError, match="differs in its model"):
        block_model(np.exp2).fit_many(clinic_counts(2), "mode", out=tmp_path)
