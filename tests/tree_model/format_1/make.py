"""Write the files beside this one. Run it with Filbert 0.1.0, which saved in format 1."""

import json
from pathlib import Path

import numpy as np

import filbert as fb

HERE = Path(__file__).parent


def numbers_of(fit):
    """All that a fit reports, with a prediction for one outcome."""
    outcome = fit.groups.index[0]
    x, w = (
        np.ones((1, len(table.loc[outcome])))
        for table in (fit.exposure_effects(), fit.covariate_effects())
    )
    tables = {
        "exposures": fit.exposure_effects(),
        "covariates": fit.covariate_effects(),
        "bayes": fit.group_effects(),
        "ml": fit.group_effects("ml"),
        "inclusion": fit.nodes.inclusion,
        "same": fit.same_group(),
        "slab": fit.variational.slab_mean,
        "predicted": fit.predict([outcome], x, w),
    }
    return {name: np.ravel(table).tolist() for name, table in tables.items()}


def batch_numbers(batch):
    return batch.table[["mean", "sd"]].to_numpy().ravel().tolist()


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(2, 400))
    y = x + w + rng.logistic(size=400) > 1
    tree = fb.Tree.from_paths(["r.a", "r.b"])
    model = fb.TreeModel(tree, rng.choice(tree.leaves, 400), x, w, y=y)
    model.fit(seed=1, draws=40).save(HERE / "unmatched.filbert")
    batch = fb.fit_many({"unmatched": model}, seed=1, out=HERE / "batch")
    fits = {name: numbers_of(fb.load(HERE / f"{name}.filbert")) for name in ("pairs", "unmatched")}
    (HERE / "numbers.json").write_text(json.dumps(fits | {"batch": batch_numbers(batch)}) + "\n")
