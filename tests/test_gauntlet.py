"""A slice of the gauntlet. `benchmarks/gauntlet.py` runs every kind on many seeds."""

import pytest
from gauntlet import KINDS, draw, judge


# The truth of a field takes too long.
@pytest.mark.parametrize("kind", [kind for kind in list(KINDS)[::3] if "matern" not in kind])
def test_the_default_is_right_and_nested_is_right_or_says_that_it_is_not(kind):
    model, truth = draw(kind, seed=0)
    assert judge(model, truth, "nuts", seed=0) == ("right", [])
    verdict, reasons = judge(model, truth, "nested", seed=0)
    assert verdict != "silently wrong", reasons
