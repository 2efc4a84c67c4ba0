"""Whatever a model accepts survives saving."""

import re

import numpy as np
import pandas as pd
import pytest
from column_types import OLD_PANDAS, column, types_of
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import filbert as fb

pytestmark = pytest.mark.filterwarnings("ignore::filbert.FitWarning")

CODES = [0, 1, 2, 3, 5, 2, 0, 5, 3, 1, 1, 5]
Y = np.random.default_rng(1).normal(size=len(CODES))


def assert_same(got, want):
    np.testing.assert_array_equal(got, want)
    assert got.index.names == want.index.names
    for ours, theirs in zip(got.index, want.index, strict=True):
        assert str(ours) == str(theirs) or ours == theirs
    # pandas 2 has several classes for one zone, and several storages for text.
    assert got.index.dtype == want.index.dtype or OLD_PANDAS


def assert_survives(model, path, new=None):
    fit = model.fit("mode", seed=1, draws=20)
    fit.save(path)
    copy = fb.load(path)
    assert_same(copy.summary(), fit.summary())
    for data in (None, new):
        assert_same(copy.predict(data), fit.predict(data))
    for term in model._terms:
        assert_same(copy.effects(term), fit.effects(term))


def as_index(name, codes):
    values = column(name, codes)
    return pd.Index(values, dtype=values.dtype, name="row", tupleize_cols=False)


# pandas has no index of half or extended precision.
INDEXES = [
    name
    for name in types_of()
    if isinstance(values := column(name, CODES), pd.Series)
    and values.dtype not in (np.float16, np.longdouble)
]
# Nor can it number these, as the levels of a MultiIndex.
LEVELS = [
    name
    for name in INDEXES
    if not re.search("runs|view|halffloat|dictionary|mixed|arrow periods", name)
]


@pytest.mark.parametrize("name", types_of())
def test_as_a_column_and_as_an_array(name, tmp_path):
    values = column(name, CODES)
    model = fb.Model("y ~ C(v)", {"y": Y, "v": values}, latent=[fb.iid(values, name="g")])
    assert_survives(model, tmp_path / "fit", {"v": values, "g": values})


@pytest.mark.parametrize("name", INDEXES)
def test_as_an_index(name, tmp_path):
    data = pd.DataFrame({"y": Y}).set_axis(as_index(name, [None, *CODES[1:]]))
    assert_survives(fb.Model("y ~ 1", data), tmp_path / "fit")


@settings(max_examples=40, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    levels=st.lists(st.sampled_from(LEVELS), min_size=1, max_size=2),
    group=st.sampled_from(INDEXES),
    time=st.sampled_from(
        [n for n in types_of("number", "date", "instant", "ordered") if n in INDEXES]
    ),
    number=st.sampled_from([name for name in types_of("number") if name in INDEXES]),
    codes=st.permutations(CODES),
    hole=st.sampled_from([None, 4]),
)
def test_in_any_combination(tmp_path_factory, levels, group, time, number, codes, hole):
    columns = {"g": (group, codes), "t": (time, CODES), "x": (number, [hole, *codes[1:]])}
    data = pd.DataFrame({"y": Y} | {key: column(*made) for key, made in columns.items()})
    parts = [as_index(name, codes) for name in levels]
    data.index = pd.MultiIndex.from_arrays(parts, names=[0, "b"]) if parts[1:] else parts[0]
    latent = [fb.rw1("t"), fb.iid(data["g"], by=data["x"], name="slope")]
    model = fb.Model("y ~ x + (1 | g:t)", data, latent=latent, priors={"sigma": 1}, dropna=True)
    assert_survives(model, tmp_path_factory.mktemp("saved") / "fit")


@pytest.mark.parametrize("frequency", ["D", "MS", "W-SUN", "2h", pd.DateOffset(months=2)])
def test_an_index_of_regular_dates(frequency, tmp_path):
    data = pd.DataFrame({"y": Y}, pd.date_range("2020-03-01", periods=12, freq=frequency, tz="CET"))
    fb.Model("y ~ 1", data).fit("ml").save(tmp_path / "fit")
    index = fb.load(tmp_path / "fit").predict().index
    assert index.equals(data.index)
    assert index.freq == data.index.freq or not isinstance(frequency, str)


@pytest.mark.parametrize("name", types_of("identifier", "instant", "duration")[::3])
def test_as_the_names_of_a_batch(name, tmp_path):
    model, names = fb.Model("~ 1", {"x": Y}), column(name, [0, 1, 2, 3])
    responses = np.outer(Y, [1, 2, 3, 4])
    batch = model.fit_many(responses, "ml", names=names, out=tmp_path / "folder")
    batch.save(tmp_path / "file")
    resumed = model.fit_many(responses, "ml", names=names, out=tmp_path / "folder")
    for copy in (fb.load(tmp_path / "file"), fb.load(tmp_path / "folder"), resumed):
        assert list(map(str, copy.status.index)) == list(map(str, batch.status.index))
