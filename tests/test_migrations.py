"""Files that Filbert 0.1.0 wrote, and the mechanism that brings them up to date."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import filbert as fb
from filbert import migrations
from filbert._state import from_plain, to_plain
from filbert.migrations.plain import arguments_of

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("name", ["folder_version_1", "batch_version_1.filbert"])
def test_a_batch_in_format_1_opens_with_its_numbers(name, tmp_path):
    batch = fb.load(SAVED / name)
    written = pd.read_parquet(SAVED / "folder_version_1").set_index(["response", "parameter"])
    for column in ("mean", "sd", "p_value"):
        assert batch.table[column].to_dict() == written[column].to_dict()
    assert batch.complete
    batch.save(tmp_path / "again")
    pd.testing.assert_frame_equal(fb.load(tmp_path / "again").table, batch.table)


def test_new_fits_do_not_join_a_folder_in_format_1(tmp_path):
    folder = shutil.copytree(SAVED / "folder_version_1", tmp_path / "batch")
    (folder / "part-000000001.parquet").unlink()
    model = fb.Model("~ x", {"x": np.linspace(-1, 1, 20)}, family="poisson")
    with pytest.raises(fb.InputError, match=r"older Filbert \(format 1\)"):
        model.fit_many(np.ones((20, 3)), "ml", out=folder)
    assert len(list(folder.glob("part-*"))) == 1
    with pytest.warns(fb.FitWarning, match="unfinished.*the Filbert that began it"):
        assert len(fb.load(folder).status) == 1


def test_a_step_runs_only_on_older_files_of_its_kind(monkeypatch):
    steps = [
        migrations.Step(version, kind, lambda state, version=version: state["ran"].append(version))
        for version, kind in [(2, "batch"), (3, "batch"), (4, "tree fit"), (5, "batch")]
    ]
    monkeypatch.setattr(migrations, "STEPS", steps)
    state = {"ran": []}
    migrations.upgrade(state, "batch", 2)
    assert state["ran"] == [3, 5]


def test_a_step_can_change_a_stored_object_at_any_depth():
    plain = to_plain({"class": [(fb.priors.Normal(0, 1),)], "arguments": 3})
    for arguments in arguments_of(plain, "Normal"):
        arguments["sd"] = 2
    assert from_plain(plain) == {"class": [(fb.priors.Normal(0, 2),)], "arguments": 3}


@pytest.mark.parametrize("name", ["named_offset", "decimal_index"])
def test_a_file_that_its_own_version_called_damaged_opens(name):
    found = fb.load(SAVED / f"{name}_version_1.filbert").predict()
    np.testing.assert_allclose(found["mean"], 3)
    first = {"named_offset": pd.Timestamp("2024-03-01 07:00Z"), "decimal_index": 0}[name]
    assert found.index[0] == first
