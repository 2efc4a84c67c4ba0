"""Fit both kinds of model on a processor that has no AVX, such as an emulated Nehalem."""

import numpy as np

import filbert as fb
from filbert import _core

assert _core.__name__ == "filbert._core_baseline", _core.__name__

random = np.random.default_rng(1)
group = np.arange(200) % 20
data = {"group": group, "y": random.poisson(np.exp(1 + random.normal(size=20))[group])}
model = fb.Model("y ~ 1 + (1 | group)", data, family="poisson")
for method in ("nuts", "nested", "ml"):
    assert model.fit(method, seed=1).converged

tree = fb.Tree.from_edges([(0, 1), (0, 2)])
assert fb.TreeModel(tree, 1 + group % 2, random.normal(size=(200, 1))).fit(seed=1).converged
print("The baseline core runs without AVX.")
