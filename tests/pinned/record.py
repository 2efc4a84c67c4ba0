"""Write `filbert.json`, or with an Rscript that has glmmTMB as its argument, `glmmtmb.json`.

Record Filbert's own values again only for a change that is meant to move them.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
from catalogue import CATALOGUE, crossed_table, slopes_table  # noqa: E402
from simulated import METHODS, TRIALS, grouped  # noqa: E402

INTERCEPTS = "y ~ x + (1 | g)"
# The arguments of glmmTMB for the models that it has too.
PEER_FAMILIES = {
    "gaussian": INTERCEPTS,
    "student_t": f"{INTERCEPTS}, family = t_family()",
    "binomial": f"{INTERCEPTS}, family = binomial()",
    "beta_binomial": f"cbind(y, {TRIALS} - y) ~ x + (1 | g), family = betabinomial()",
    "beta": f"{INTERCEPTS}, family = beta_family()",
    "poisson": f"{INTERCEPTS}, family = poisson()",
    "negative_binomial": f"{INTERCEPTS}, family = nbinom2()",
    "gamma": f"{INTERCEPTS}, family = Gamma('log')",
    "tweedie": f"{INTERCEPTS}, family = tweedie()",
    "zero_inflated_poisson": f"{INTERCEPTS}, family = poisson(), ziformula = ~1",
    "zero_inflated_negative_binomial": f"{INTERCEPTS}, family = nbinom2(), ziformula = ~1",
}


def rounded(values):
    return [float(f"{value:.7g}") for value in values]


def own_values():
    warnings.simplefilter("ignore")
    for name, make in CATALOGUE.items():
        for method in METHODS:
            draws = {"draws": 10_000} if method == "nuts" else {}
            fit = make().fit(method, seed=1, **draws)
            score = fit.log_likelihood if method == "ml" else fit.log_evidence
            values = {column: rounded(fit.summary()[column]) for column in ("q50", "sd")}
            yield f"{name}/{method}", {"score": round(score, 4), **values}


def peer_values(rscript):
    cases = {name: (grouped(name), call) for name, call in PEER_FAMILIES.items()}
    cases["slopes"] = slopes_table(), "y ~ x + (x | g)"
    cases["crossed"] = crossed_table(), "y ~ x + (1 | a) + (1 | b), family = poisson()"
    for name, (table, call) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(Path(folder, "data.csv"), index=False)
            code = (
                f"library(glmmTMB); fit <- glmmTMB({call}, data = read.csv('data.csv'));"
                "cat(format(c(logLik(fit), coef(summary(fit))$cond[, 1:2]), digits = 12))"
            )
            printed = subprocess.check_output([rscript, "-e", code], cwd=folder, text=True)
        score, *rest = map(float, printed.split())
        yield name, {"score": round(score, 4), "mean": rounded(rest[:2]), "sd": rounded(rest[2:])}


file, found = ("glmmtmb", peer_values(sys.argv[1])) if sys.argv[1:] else ("filbert", own_values())
lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in found)
(HERE / f"{file}.json").write_text(f"{{\n{lines}\n}}\n")
