"""Write fits whose terms have since changed, with their results. Run it with Filbert 0.1.0."""

import json
import warnings
from pathlib import Path

import numpy as np

import filbert as fb

FOLDER = Path(__file__).parent / "terms_version_1"
rng = np.random.default_rng(1)
g, t = np.divmod(np.arange(78), 6)
x, y, z = rng.uniform(size=(3, len(t))).round(2)
data = {"g": g, "t": t, "x": np.r_[40, x[1:]], "y": y, "z": z}
data["v"] = (np.sin(4 * y) + z + rng.normal(0, 0.2, 13)[g] * t + rng.normal(0, 0.3, 78)).round(2)
new = {"g": [0, 1], "t": [2, 7], "x": [0.5, 20], "y": [0.5, 0.5], "z": [1, 2]}
models = {
    "kron": ("v ~ 1", [fb.rw2("t"), fb.kron(fb.iid("g"), fb.rw2("t"))]),
    "by": ("v ~ 1", [fb.rw2("t", by="z"), fb.rw1("g", by="y")]),
    "spanned_slope": ("v ~ t", [fb.rw2("t", replicate="g")]),
    "field": ("v ~ 1", [fb.matern(["x", "y"])]),
}

FOLDER.mkdir(exist_ok=True)
results = {}
for name, (formula, latent) in models.items():
    with warnings.catch_warnings(action="ignore"):
        fit = fb.Model(formula, data, latent=latent).fit("mode", seed=1, draws=50)
    fit.save(FOLDER / f"{name}.filbert")
    model = fit.model
    results[name] = {
        "summary": fit.summary()["mean"].to_dict(),
        "effects": fit.effects(latent[-1].name)["mean"].tolist()[:5],
        "predicted": fit.predict(new)["mean"].tolist(),
        "log_marginal": model.log_marginal(model.constrain(fit.pilot.mode)),
        "priors": {key: repr(model.priors[key]) for key in model.hyper_names},
    }
(FOLDER / "results.json").write_text(json.dumps({"new": new, "fits": results}) + "\n")
