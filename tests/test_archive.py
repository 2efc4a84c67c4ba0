import datetime
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import filbert as fb
from filbert._archive import read_archive, write_archive
from filbert.migrations import FORMAT_VERSION


def round_trip(value, path):
    write_archive(path, "test", {"value": value})
    return read_archive(path, {"test": lambda state: state["value"]})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.filbert"


def test_plain_values_come_back_with_their_types(path):
    value = {
        2: [None, True, 2**70, 0.1, float("-inf"), "é<b>"],
        ("a", 1): (datetime.date(2020, 2, 29), pd.Timestamp("2020-01-01 12:00", tz="Asia/Tokyo")),
        "array": {"tuple": b"\x00", "span": pd.Timedelta(days=2), "day": np.datetime64("2020-01")},
    }
    assert repr(round_trip(value, path)) == repr(value)


def test_tables_keep_their_labels_and_dtypes(path):
    table = pd.DataFrame(
        {
            "text": ["01", "1", None],
            "mixed": pd.Series([1, "a", (2, 3)], dtype=object),
            "nullable": pd.array([1, None, 3], dtype="Int32"),
            "ordered": pd.Categorical(["b", "a", "b"], categories=["b", "a"], ordered=True),
            "binned": pd.cut([1, 5, 9], 2),
            "time": pd.date_range("2020-03-28", periods=3, tz="Europe/Paris"),
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            7: np.float32([1, np.nan, 3]),
        }
    ).set_axis(pd.MultiIndex.from_tuples([("p", 1), ("p", 2), ("q", 1)], names=["a", "b"]))
    pd.testing.assert_frame_equal(round_trip(table, path), table)
    pd.testing.assert_series_equal(round_trip(table["time"], path), table["time"])


def test_sparse_matrices_come_back(path):
    matrix = sp.csr_array(np.random.default_rng(1).poisson(0.4, (5, 7)) / 3)
    np.testing.assert_array_equal(round_trip(matrix, path).toarray(), matrix.toarray())


def test_a_failed_save_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    round_trip("old", path)

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match=r"saved\.filbert"):
        round_trip(np.ones(3), path)
    assert list(path.parent.iterdir()) == [path]
    assert read_archive(path, {"test": dict}) == {"value": "old"}


@pytest.mark.parametrize("kept", [0.1, 0.5, 0.99])
def test_a_cut_off_file_is_named_as_such(path, kept):
    round_trip(np.arange(1000.0), path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(fb.InputError, match="cut off"):
        fb.load(path)


def test_a_changed_byte_is_noticed(path):
    round_trip(np.zeros(1000), path)
    damaged = bytearray(path.read_bytes())
    damaged[4000] = 1
    path.write_bytes(damaged)
    with pytest.raises(fb.InputError, match="damaged"):
        read_archive(path, {"test": dict})


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps([1])])
def test_other_files_are_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(fb.InputError, match="not a fit"):
        fb.load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("filbert.json", json.dumps({"version": FORMAT_VERSION + 1}))
    with pytest.raises(fb.InputError, match="newer Filbert"):
        fb.load(path)


def test_an_array_of_objects_is_never_unpickled(path):
    header = {"version": 1, "kind": "test", "state": {"array": 0}}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("filbert.json", json.dumps(header))
        with archive.open("0.npy", "w") as member:
            np.save(member, np.array([{}], dtype=object))
    with pytest.raises(fb.InputError, match="allow_pickle"):
        read_archive(path, {"test": lambda state: state})
