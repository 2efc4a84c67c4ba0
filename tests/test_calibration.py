"""A short simulation-based calibration. `benchmarks/calibration.py` is the long one."""

import pytest
from calibration_experiments import EXPERIMENTS, binary_pairs, ranks, uniformity
from calibration_of_censoring import CENSORED

SIMULATIONS = 60
SHORT = {"draws": 100, "chains": 2, "warmup": 100}
LEVEL = 5e-4  # about 1% over all the quantities of all the experiments


@pytest.mark.parametrize("experiment", EXPERIMENTS + CENSORED)
def test_the_default_has_uniform_ranks(experiment):
    found, _ = ranks(experiment, SIMULATIONS, **SHORT)
    assert uniformity(found).min() > LEVEL


def test_the_laplace_marginal_underestimates_the_sd_of_binary_pairs():
    found, _ = ranks(binary_pairs, SIMULATIONS, exact=False, **SHORT)
    assert uniformity(found)["g.sd"] < LEVEL
    assert found["g.sd"].mean() > 0.65
