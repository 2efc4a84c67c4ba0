"""Data for the tests of means, differences and the analysis of variance."""

import numpy as np
import pandas as pd

import filbert as fb


def unbalanced(seed=1, rows=160):
    """Two factors of unequal sizes, two numbers, and groups that are crossed with them."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "a": rng.choice(list("pqr"), rows, p=[0.5, 0.3, 0.2]),
            "b": rng.choice(list("kl"), rows, p=[0.65, 0.35]),
            "x": rng.lognormal(1, 0.4, rows),
            "z": rng.uniform(0, 6, rows),
            "g": np.arange(rows) % 10,
            "hours": rng.uniform(1, 4, rows),
        }
    )
    eta = 0.5 * (data.a == "q") + 0.4 * (data.b == "l") + 0.1 * data.x
    eta += rng.normal(0, 0.5, 10)[data.g]
    data["y"], data["curved"] = rng.normal(eta), rng.normal(eta + np.sin(data.z), 0.5)
    return data.assign(count=rng.poisson(data.hours * np.exp(eta)))


def split_plot(seed=1):
    """Balanced: `a` on four whole plots each, and `b` on the three subplots of each."""
    rng = np.random.default_rng(seed)
    plot, subplot = np.divmod(np.arange(36), 3)
    data = pd.DataFrame({"plot": plot, "a": np.array(list("pqr"))[plot % 3]})
    data["b"] = np.array(list("klm"))[subplot]
    return data.assign(y=rng.normal(0.5 * subplot + rng.normal(0, 2, 12)[plot]))


def fitted(formula, data, method="ml", *, reml=None, **options):
    settings = {} if reml is None else {"reml": reml}
    return fb.Model(formula, data, **options).fit(method, seed=1, **settings)
