"""Fits in format 1 whose terms mean something else today, against what 0.1.0 made of them."""

import json
from pathlib import Path

import pytest

import filbert as fb

FOLDER = Path(__file__).parent / "saved" / "terms_version_1"
RECORD = json.loads((FOLDER / "results.json").read_text())


@pytest.mark.parametrize("name", RECORD["fits"])
def test_a_fit_in_format_1_keeps_its_terms(name, tmp_path):
    want = RECORD["fits"][name]
    fb.load(FOLDER / f"{name}.filbert").save(tmp_path / "again")
    for fit in (fb.load(FOLDER / f"{name}.filbert"), fb.load(tmp_path / "again")):
        model = fit.model
        assert fit.summary()["mean"].to_dict() == want["summary"]
        assert {key: repr(model.priors[key]) for key in model.hyper_names} == want["priors"]
        at_mode = model.log_marginal(model.constrain(fit.pilot.mode))
        assert at_mode == pytest.approx(want["log_marginal"], abs=1e-6)
        effects = fit.effects(list(model._terms)[-1])["mean"].tolist()
        assert effects[:5] == pytest.approx(want["effects"], abs=1e-6)
        predicted = fit.predict(RECORD["new"])["mean"].tolist()
        assert predicted == pytest.approx(want["predicted"], abs=1e-6)
