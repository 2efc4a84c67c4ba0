"""Fit in Python the data that consumer.cpp prints, and fail unless the results agree."""

import json
import sys

import numpy as np
from numpy.testing import assert_allclose

import filbert as fb

printed = json.load(sys.stdin)
data = {name: np.array(printed[name]) for name in ("group", "x", "y")}

model = fb.Model("y ~ x + (1 | group)", data, family="poisson")
# Chains from another compiler round differently, and soon part ways.
for method, tolerance in {"ml": 1e-6, "nested": 1e-6, "nuts": 0.03}.items():
    summary = model.fit(method, seed=0).summary()[["mean", "sd"]]
    assert_allclose(printed[method], summary.to_numpy().ravel(), atol=tolerance, err_msg=method)

tree = fb.Tree.from_edges([(0, 1), (0, 2), (0, 3)])
fit = fb.TreeModel(tree, 1 + data["group"] % 3, data["x"][:, None]).fit(seed=0)
assert_allclose(printed["elbo"], fit.elbo, atol=1e-4)
print("C++ and Python agree.")
