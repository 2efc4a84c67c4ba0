"""Results stay where they were pinned, and "ml" agrees with glmmTMB 1.1.14."""

import json
from pathlib import Path

import numpy as np
import pytest
from catalogue import CATALOGUE

PINNED = Path(__file__).parent / "pinned"
OWN, PEER = (json.loads((PINNED / f"{name}.json").read_text()) for name in ("filbert", "glmmtmb"))
# For a median, in sds; and for the log evidence or likelihood.
TOLERANCES = {"nuts": (0.15, 0.3), "nested": (0.06, 0.1), "mode": (0.01, 0.01), "ml": (0.01, 1e-3)}

pytestmark = pytest.mark.filterwarnings("ignore::filbert.FitWarning")


@pytest.mark.parametrize("key", OWN)
def test_a_result_has_not_moved(key):
    name, method = key.split("/")
    fit, pinned = CATALOGUE[name]().fit(method, seed=2), OWN[key]
    in_sds, in_score = TOLERANCES[method]
    gaps = (fit.summary()["q50"] - pinned["q50"]).abs()
    assert (gaps <= in_sds * np.array(pinned["sd"])).all(), gaps / pinned["sd"]
    coefficients = len(fit.covariance())
    assert fit.summary()["sd"][:coefficients].tolist() == pytest.approx(
        pinned["sd"][:coefficients], rel=2 * in_sds
    )
    score = fit.log_likelihood if method == "ml" else fit.log_evidence
    assert score == pytest.approx(pinned["score"], abs=in_score)


@pytest.mark.parametrize("name", PEER)
def test_maximum_likelihood_agrees_with_glmmtmb(name):
    fit, peer = CATALOGUE[name]().fit("ml"), PEER[name]
    coefficients = fit.summary()[:2]
    assert fit.log_likelihood == pytest.approx(peer["score"], abs=1e-3)
    assert coefficients["mean"].tolist() == pytest.approx(peer["mean"], abs=0.01 * min(peer["sd"]))
    assert coefficients["sd"].tolist() == pytest.approx(peer["sd"], rel=0.03)
