"""The variables of an AnnData as the responses of a batch."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import filbert as fb
from filbert._table import Table
from filbert.batch import transposed
from filbert.batch.columns import Columns

anndata = pytest.importorskip("anndata")

FORMS = {"dense": np.asarray, "csr": sp.csr_matrix, "csc": sp.csc_matrix}


def cells_of(form, rows=60, genes=11):
    counts = np.random.default_rng(1).poisson(1.5, (rows, genes)).astype("f4")
    counts[:2] = 0
    obs = pd.DataFrame({"x": np.arange(rows) % 3}, pd.Index([f"c{k}" for k in range(rows)], object))
    var = pd.DataFrame(index=pd.Index([f"g{k}" for k in range(genes)], object))
    data = anndata.AnnData(FORMS[form](counts), obs, var, layers={"twice": FORMS[form](2 * counts)})
    return data, pd.DataFrame(counts, obs.index, var.index)


@pytest.fixture
def on_disk(tmp_path):
    opened = []

    def reopen(data, **options):
        path = tmp_path / f"{len(opened)}.h5ad"
        data.write_h5ad(path, **options)
        opened.append(anndata.read_h5ad(path, backed="r"))
        return opened[-1]

    yield reopen
    for data in opened:
        data.file.close()


@pytest.fixture
def small_pieces(monkeypatch):
    for name, value in {"_TILE_VALUES": 90, "_PANEL_VALUES": 130, "_BYTES_IN_MEMORY": 100}.items():
        monkeypatch.setattr(transposed, name, value)


def table_of(obs, responses, **options):
    model = fb.Model("~ x", obs, family="poisson")
    return model.fit_many(responses, "ml", seed=1, **options).table


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("place", ["memory", "disk", "compressed"])
@pytest.mark.parametrize("form", FORMS)
def test_it_gives_the_batch_of_the_same_table(form, place, on_disk):
    data, counts = cells_of(form)
    if place != "memory":
        data = on_disk(data, compression="gzip" if place == "compressed" else None)
    assert table_of(data.obs, data).equals(table_of(data.obs, counts))
    assert table_of(data.obs, data, layer="twice").equals(table_of(data.obs, 2 * counts))

    some = data.obs.sample(45, random_state=1)
    assert table_of(some, data).equals(table_of(some, counts.loc[some.index]))
    view = data[data.obs.x > 0, ["g7", "g2", "g9"]]
    want = table_of(view.obs, counts.loc[view.obs_names, view.var_names])
    assert table_of(view.obs, view).equals(want)


def test_a_table_without_an_index_is_matched_by_position():
    data, counts = cells_of("csr")
    assert table_of({"x": data.obs.x.to_numpy()}, data).equals(table_of(data.obs, counts))


def test_what_cannot_be_matched_is_refused():
    data, counts = cells_of("csr")
    for obs, responses, options, message in [
        (data.obs.rename({"c5": "other"}), data, {}, "has 'other', which the obs_names"),
        (data.obs.reset_index(), data, {}, "Build the model on its .obs"),
        ({"x": [0, 1, 2]}, data, {}, "has 60 rows"),
        (data.obs, data, {"layer": "raw"}, "no layer 'raw'.*'twice'"),
        (data.obs, counts, {"layer": "twice"}, "which responses is not"),
        (data.obs, anndata.AnnData(obs=data.obs, var=data.var), {}, "has no X"),
    ]:
        with pytest.raises(fb.InputError, match=message):
            table_of(obs, responses, **options)


def read_all(data):
    columns = Columns(data, Table(data.obs), "responses")
    blocks = np.array_split(np.arange(columns.count), columns.count // 20)
    return sum(columns.read(block)[0].sum() for block in blocks)


@pytest.mark.parametrize("form", FORMS)
def test_memory_does_not_grow_with_the_genes(form, on_disk, monkeypatch):
    for name in ("_TILE_VALUES", "_PANEL_VALUES", "_BYTES_IN_MEMORY"):
        monkeypatch.setattr(transposed, name, 50_000)
    peaks = []
    for genes in (200, 1600):
        data, counts = cells_of(form, 1000, genes)
        data = on_disk(data)
        tracemalloc.start()
        total = read_all(data)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert total == counts.to_numpy(float).sum()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("form", ["dense", "csr"])
def test_a_file_by_rows_is_read_once(form, on_disk, monkeypatch):
    data = on_disk(cells_of(form, 60, 200)[0])
    kind, sizes = type(data.X), []
    plain = kind.__getitem__

    def counted(matrix, key):
        part = plain(matrix, key)
        sizes.append(np.prod(part.shape))
        return part

    monkeypatch.setattr(kind, "__getitem__", counted)
    read_all(data)
    assert 58 * 200 <= sum(sizes) <= 60 * 200
