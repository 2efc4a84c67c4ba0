"""Tables and arrays of every kind give the same model, and faults in them are named."""

import datetime
import decimal
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.stats

import filbert as fb

FORMULA = "y ~ x + k + flag + arm + (1 | g)"
AT = {"g.sd": 0.7}
PRIORS = {"coefficients": fb.Normal(0, 2)}


@pytest.fixture
def data():
    rng = np.random.default_rng(1)
    rows = 60
    return pd.DataFrame(
        {
            "y": rng.poisson(3, rows),
            "x": rng.integers(-8, 8, rows) / 4,  # exact in float32
            "k": rng.integers(0, 4, rows),
            "flag": rng.random(rows) < 0.5,
            "arm": rng.choice(["b", "c", "d"], rows),
            "g": rng.integers(0, 6, rows),
            "time": rng.integers(1, 9, rows) / 2,
        },
        index=pd.Index([f"row{k}" for k in range(rows)]),
    )


def poisson(data, formula=FORMULA, **options):
    return fb.Model(formula, data, family="poisson", **{"priors": PRIORS} | options)


def assert_same(first, second):
    assert list(first.priors) == list(second.priors)
    assert first.log_marginal(AT) == pytest.approx(second.log_marginal(AT), abs=1e-8)


def test_a_gaussian_model_has_the_density_that_dense_algebra_gives(data):
    model = fb.Model("y ~ x + arm + offset(time) + (1 | g)", data, priors=PRIORS)
    fixed = np.column_stack([np.ones(60), data.x, data.arm == "c", data.arm == "d"])
    same_group = data.g.to_numpy()[:, None] == data.g.to_numpy()
    covariance = 4 * fixed @ fixed.T + 0.49 * same_group + 2.25 * np.eye(60)
    expected = scipy.stats.multivariate_normal(data.time, covariance).logpdf(data.y)
    assert model.log_marginal(AT | {"sigma": 1.5}) == pytest.approx(expected, abs=1e-8)


def read_only(values):
    values = np.array(values)
    values.flags.writeable = False
    return values


STORAGE = {
    "dict of lists": lambda d: d.to_dict("list"),
    "dict of series": lambda d: dict(d.items()),
    "read-only": lambda d: {name: read_only(d[name]) for name in d},
    "strided": lambda d: {name: np.repeat(d[name].to_numpy(), 2)[::2] for name in d},
    "narrow": lambda d: d.astype({"y": "uint8", "x": "float32", "k": "int8", "g": "float32"}),
    "big-endian": lambda d: {n: d[n].to_numpy(">f8" if n != "arm" else None) for n in d},
    "huge identifiers": lambda d: d.assign(g=[2**70 + g for g in d.g]),
    "objects": lambda d: d.astype(object),
    "nullable": lambda d: d.convert_dtypes(),
    "decimals": lambda d: d.assign(x=[decimal.Decimal(x) for x in d.x]),
    "unused first level": lambda d: d.assign(arm=pd.Categorical(d.arm, list("abcd"))),
    "unused columns": lambda d: d.assign(C=1, I=np.nan, log=[{}] * len(d), np="text"),
    "shuffled": lambda d: d.sample(frac=1, random_state=1),
    "dates as groups": lambda d: d.assign(g=[datetime.date(2020, 1, g + 1) for g in d.g]),
    "mixed spellings": lambda d: d.assign(
        g=pd.Series([(int, float, np.int32)[k % 3](g) for k, g in enumerate(d.g)], d.index, object)
    ),
    "arrow-backed": lambda d: (
        pytest.importorskip("pyarrow") and d.convert_dtypes(dtype_backend="pyarrow")
    ),
    "arrow": lambda d: pytest.importorskip("pyarrow").table(d.to_dict("list")),
    "polars": lambda d: pytest.importorskip("polars").DataFrame(d.to_dict("list")),
}


@pytest.mark.parametrize("storage", STORAGE)
def test_storage_does_not_change_the_model(data, storage):
    assert_same(poisson(STORAGE[storage](data), exposure="time"), poisson(data, exposure="time"))


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        read_only,
        lambda x: x.astype(np.float32),
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        scipy.sparse.csc_matrix,
        scipy.sparse.coo_array,
        np.ndarray.tolist,
    ],
)
def test_arrays_give_the_model_that_the_formula_does(data, convert):
    model = fb.Model.from_arrays(
        data.y,
        convert(np.column_stack([np.ones(60), data.x, data.k])),
        names=["Intercept", "x", "k"],
        family="poisson",
        latent=[fb.iid(data.g, name="g")],
        offset=np.log(data.time),
        priors=PRIORS,
    )
    assert_same(model, poisson(data, "y ~ x + k + (1 | g)", exposure="time"))


def test_the_model_and_the_callers_data_never_touch(data):
    columns = {name: np.array(data[name]) for name in data}
    model = poisson(columns, exposure=columns["time"])
    pd.testing.assert_frame_equal(pd.DataFrame(columns, data.index), data)
    for name in ("x", "g", "time"):
        columns[name][:] = 1
    assert_same(pickle.loads(pickle.dumps(model)), poisson(data, exposure="time"))


@pytest.mark.parametrize("hole", [np.nan, None, pd.NA, np.inf])
@pytest.mark.parametrize("column", ["x", "g", "time", "k", "w"])
def test_a_hole_outside_the_response_is_an_error_that_names_it(data, column, hole):
    data = data.assign(w=1.0).astype({column: object})
    data.loc["row7", column] = hole
    with pytest.raises(fb.InputError, match=f"'{column}'.*'row7'"):
        poisson(data, "y ~ x + offset(k) + (1 | g)", exposure="time", weights="w")


def test_dropna_leaves_out_the_rows_with_holes_in_columns_or_arrays(data):
    holed = data.convert_dtypes().assign(unused=np.nan)
    holed.loc["row1", "flag"] = holed.loc["row2", "arm"] = holed.loc["row3", "g"] = pd.NA
    exposure = np.where(data.index == "row4", np.nan, data.time)
    formula = "y ~ scale(x) + C(flag) + arm + (1 | g)"
    model = poisson(holed, formula, exposure=exposure, dropna=True)
    expected = poisson(data.drop(["row1", "row2", "row3", "row4"]), formula, exposure="time")
    assert_same(model, expected)
    assert_same(pickle.loads(pickle.dumps(model)), expected)
    with pytest.raises(fb.InputError, match="no rows left"):
        poisson(holed, "y ~ unused", dropna=True)


@pytest.mark.parametrize("response", ["y", "I(y + 1)", "y > 2", "arm == 'c'"])
def test_a_missing_response_adds_nothing(data, response):
    holed = data.astype({"y": float, "arm": object})
    holed.loc["row5", ["y", "arm"]] = np.nan
    formula = f"{response} ~ x + (1 | g)"
    assert_same(poisson(holed, formula), poisson(data.drop("row5"), formula))


def test_a_weight_is_a_number_of_copies(data):
    weights = np.arange(60) % 5
    assert_same(poisson(data, weights=weights), poisson(data.loc[data.index.repeat(weights)]))
    with pytest.raises(fb.InputError, match=r"weights.*'row2'"):
        poisson(data, weights=np.where(np.arange(60) == 2, -1, 1))


def test_no_count_at_no_exposure_adds_nothing(data):
    data.loc["row3", ["y", "time"]] = 0
    assert_same(poisson(data, exposure="time"), poisson(data.drop("row3"), exposure="time"))


@pytest.mark.parametrize(
    ("family", "value", "options"),
    [
        ("poisson", 2, {"exposure": np.arange(60) != 9}),
        ("poisson", -1, {}),
        ("negative_binomial", 1.5, {}),
        ("binomial", 11, {"trials": 10}),
        ("gamma", 0, {}),
        ("lognormal", 0, {}),
        ("beta", 0, {}),
        ("beta", 1, {}),
    ],
)
def test_an_impossible_response_is_refused_by_row_name(data, family, value, options):
    data["y"] = 0.5 if family == "beta" else 1.0
    data.loc["row9", "y"] = value
    data.loc["row0", "x"] = np.nan  # so that positions would be wrong
    with pytest.raises(fb.InputError, match=r"column 'y'.*row 'row9'|exposure.*row 'row9'"):
        fb.Model("y ~ x", data, family=family, dropna=True, **options)


def test_a_binary_response_is_true_or_one_or_a_named_event(data):
    def binary(response, values):
        formula = f"{response} ~ x + (1 | g)"
        return fb.Model(formula, data.assign(y=values), family="binomial", priors=PRIORS)

    expected, answers = binary("y", data.flag * 1), np.where(data.flag, "yes", "no")
    assert_same(binary("y", data.flag), expected)
    assert_same(binary("y == 'yes'", answers), expected)
    assert_same(binary("I(y == 2)", data.flag + 1), expected)
    with pytest.raises(fb.InputError, match="== 'yes'"):
        binary("y", answers)
    with pytest.raises(fb.InputError, match=r"== 2.*trials="):
        binary("y", data.flag + 1)
    with pytest.raises(fb.InputError, match="never 'Yes'"):
        binary("y == 'Yes'", answers)


def test_a_series_must_have_the_tables_index(data):
    with pytest.raises(fb.InputError, match="index of exposure"):
        poisson(data, exposure=data.time.sort_values())
    with pytest.raises(fb.InputError, match="index of"):
        poisson(data, "y ~ x", latent=[fb.iid(data.g.sort_values(), name="g")])
    with pytest.raises(fb.InputError, match="index of column 'x'"):
        poisson({"y": data.y, "x": data.x.sort_values()}, "y ~ x")
    with pytest.raises(fb.InputError, match="index of y"):
        fb.Model.from_arrays(data.y.sort_values(), data[["x"]])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda d: poisson(d.to_numpy()), "must be a pandas"),
        (lambda d: poisson(d.iloc[:0]), "no rows"),
        (lambda d: poisson({"y": [1, 2], "x": [1]}), "differ in length"),
        (lambda d: poisson(d, exposure="tim"), "Did you mean 'time'"),
        (lambda d: poisson(d, exposure=[1, 2]), "exposure has 2 rows"),
        (lambda d: poisson(d, exposure="arm"), "must hold numbers"),
        (lambda d: poisson(pd.concat([d, d.x], axis=1)), "several columns called 'x'"),
        (lambda d: poisson(d.set_index("g")), "reset_index"),
        (lambda d: poisson(d.assign(x=["NA", *d.x[1:]])), r"mixes text \('NA'\)"),
        (lambda d: poisson(d.assign(x=1j)), "complex"),
        (lambda d: poisson(d.assign(x=pd.Timestamp("2020-01-01"))), "holds times"),
        (lambda d: poisson(d, latent=["g"]), "latent must hold terms"),
        (lambda d: poisson(d, priors={"g.sd": [0, 1]}), "must be a distribution"),
        (lambda d: poisson(d, priors={"g.sigma": 1}), r"g\.sigma.*g\.sd"),
        (lambda d: fb.Model("y ~ x", d, family="Poisson()"), "poisson"),
        (lambda d: fb.Model("y ~ x", d, trials="k"), "trials"),
        (lambda d: fb.Model.from_arrays(d.y, d[["x", "arm"]]), "X must be a matrix of numbers"),
        (lambda d: fb.Model.from_arrays(d.y, np.full((60, 1), np.nan)), r"X is missing.*\(0, 0\)"),
        (lambda d: fb.Model.from_arrays(d.y, d[["x"]], names=["a", "b"]), "names must"),
        (lambda d: poisson(d, "~ x").log_marginal(), "no response"),
        (lambda d: poisson(d).log_marginal({"sd": 1}), r"'sd'.*g\.sd"),
        (lambda d: poisson(d).log_marginal({"g.sd": -1}), r"g\.sd"),
        (lambda d: poisson(d).log_density([0, 0]), "theta must"),
        (lambda d: fb.Normal(0, -1), "sd of Normal"),
        (lambda d: fb.pc_sd(1, 1), "tail"),
    ],
)
def test_a_wrong_argument_is_named(data, build, message):
    with pytest.raises(fb.InputError, match=message):
        build(data)


def test_the_priors_in_force_give_the_same_model_when_passed_back(data):
    formula = "y ~ x + arm + (1 + x | g) + (1 | k)"
    model = fb.Model(formula, data, priors={"k.sd": "g.sd", "x": fb.Normal(1, 2), "sigma": 2})
    assert model.priors["x"] == fb.Normal(1, 2)
    assert (model.priors["k.sd"], model.priors["sigma"]) == ("g.sd", 2)
    assert isinstance(model.priors["Intercept"], fb.Normal)
    theta = model.unconstrain(model.constrain([0.1, -0.2, 0.3]))
    np.testing.assert_allclose(theta, [0.1, -0.2, 0.3])
    again = fb.Model(formula, data, priors=model.priors)
    assert again.log_density(theta)[0] == pytest.approx(model.log_density(theta)[0], abs=1e-9)


def test_threads_share_a_model(data):
    model, points = poisson(data), np.linspace(-2, 1, 200)
    expected = [model.log_density([point])[0] for point in points]
    with ThreadPoolExecutor(4) as pool:
        found = [value for value, _ in pool.map(model.log_density, points[:, None])]
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_a_single_value_stands_for_every_row(data):
    fit = poisson(data, "y ~ x + arm + (1 | g)", exposure=2).fit("mode", seed=1)
    found = fit.predict({"x": [0, 1], "arm": "c", "g": 3})
    expected = fit.predict({"x": [0, 1], "arm": ["c", "c"], "g": [3, 3]}, exposure=[2, 2])
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial", "binomial", "beta_binomial"])
@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_a_count_that_is_whole_but_for_rounding_is_that_count(family, precision):
    counts = np.arange(101)
    shares = (counts / 100).astype(precision).astype(float)
    assert (shares * 100 != counts).any()
    totals = [
        {"trials": n} if family in ("binomial", "beta_binomial") else {}
        for n in (100, np.nextafter(100, 0))
    ]
    exact, rounded = (
        fb.Model("y ~ x", {"y": y, "x": np.cos(counts)}, family=family, **options)
        for y, options in zip((counts, shares * 100), totals, strict=True)
    )
    at = dict.fromkeys(exact.hyper_names, 2)
    assert rounded.log_marginal(at) == exact.log_marginal(at)
    np.testing.assert_array_equal(rounded._response, counts)


def test_events_and_new_trials_may_be_whole_but_for_rounding():
    fit = fb.Model("y ~ 1", {"y": [0.3 - 0.1 - 0.2, 49 * (1 / 49)] * 4}, family="binomial").fit(
        "ml"
    )
    assert fit.predict({"n": [0.28 * 25]}, trials="n")["mean"][0] == pytest.approx(3.5)


@pytest.mark.parametrize("value", [7.001, 1e-7, 1e9 + 0.5])
def test_a_fraction_that_is_more_than_rounding_is_refused(value):
    with pytest.raises(fb.InputError, match="whole number"):
        fb.Model("y ~ 1", {"y": [1, value]}, family="poisson")
