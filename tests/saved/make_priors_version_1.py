"""Write `priors_version_1`, whose models have other default priors today. Run it in 0.1.0."""

import json
import sys
from pathlib import Path

import filbert as fb

FOLDER = Path(__file__).parent / "priors_version_1"
sys.path.insert(0, str(FOLDER.parents[1]))
from test_default_priors import growth, skewed  # noqa: E402

x, y = skewed("binomial", "doses", 0.8)
models = {
    "doses": fb.Model("y ~ x", {"x": x, "y": y}, family="binomial"),
    "slopes": fb.Model("y ~ t + (t | g)", growth()[:64]),
}
results = {}
FOLDER.mkdir(exist_ok=True)
for name, model in models.items():
    fit = model.fit("mode", seed=1)
    fit.save(FOLDER / f"{name}.filbert")
    results[name] = {
        "priors": {key: repr(prior) for key, prior in model.priors.items()},
        "density": model.log_density(fit.pilot.mode)[0],
        "predicted": fit.predict()["mean"][:3].tolist(),
    }
(FOLDER / "results.json").write_text(json.dumps(results, indent=1) + "\n")
