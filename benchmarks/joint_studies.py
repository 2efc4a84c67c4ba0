"""Three simulated joint studies with default settings: their times, and what they recover.

    python benchmarks/joint_studies.py

It also times two parts that share nothing against their separate fits.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import SHARED, median_seconds, repeated, timed
from scipy import special
from scipy.spatial.distance import cdist

import filbert as fb

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from dense_terms import icar_covariance, laplacian


@dataclass
class Study:
    tables: list
    build: object
    truth: dict


def two_diseases(rng):
    """Germany's districts, with a map that both diseases have and one that only the second has."""
    graph = fb.Graph.read(SHARED / "data" / "germany.graph")
    data = pd.read_csv(SHARED / "data" / "germany.csv")[["district", "expected"]]
    edges = pd.Index(data["district"]).get_indexer(graph.edges.to_numpy().ravel()).reshape(-1, 2)
    smooth = icar_covariance(laplacian(len(data), edges))

    def bym2(sd, mix):
        covariance = (1 - mix) * np.eye(len(data)) + mix * smooth
        return sd * np.linalg.cholesky(covariance) @ rng.normal(size=len(data))

    common, specific = bym2(0.3, 0.8), bym2(0.2, 0.6)
    data["first"] = rng.poisson(data["expected"] * np.exp(common))
    data["second"] = rng.poisson(data["expected"] * np.exp(-0.2 + 0.7 * common + specific))

    def part(count, *names):
        maps = [fb.bym2("district", graph, name=name) for name in names]
        return fb.Model(f"{count} ~ 1", data, family="poisson", exposure="expected", latent=maps)

    def build():
        parts = {"a": part("first", "common"), "b": part("second", "common", "specific")}
        return fb.Joint(parts, share={"b.common": "a.common"})

    truth = {"a.common.sd": 0.3, "b.common.loading": 0.7, "b.specific.sd": 0.2, "b.Intercept": -0.2}
    return Study([data], build, truth)


def hurdle_survey(rng, hauls=1500):
    """Where the field is high, zeros are rare and catches large."""
    xy = rng.uniform(0, 100, (hauls, 2))
    distances = np.sqrt(8) / 30 * cdist(xy, xy) + 1e-12
    covariance = distances * special.k1(distances) + 1e-8 * np.eye(hauls)
    field = 0.8 * np.linalg.cholesky(covariance) @ rng.normal(size=hauls)
    caught = rng.logistic(size=hauls) > -0.3 - 1.5 * field
    data = pd.DataFrame(xy, columns=["x", "y"])
    data["catch"] = caught * rng.gamma(2, np.exp(1 + field) / 2)

    def build():
        fields = [fb.matern(["x", "y"]), fb.matern(["x", "y"], on="zero")]
        survey = fb.Model("catch ~ 1", data, family="hurdle_gamma", latent=fields)
        return fb.Joint({"cod": survey}, share={"cod.zero.field": "cod.field"})

    truth = {"cod.field.sd": 0.8, "cod.field.range": 30, "cod.zero.field.loading": -1.5}
    return Study([data], build, truth | {"cod.shape": 2})


def marker_and_survival(rng, patients=500):
    """A patient with a high marker dies sooner. Follow-up ends at 8 years."""
    level, treated = rng.normal(0, 1.2, patients), rng.integers(0, 2, patients)
    death = np.exp(1.8 + 0.4 * treated - 0.5 * level) * rng.weibull(1.5, patients)
    ends = pd.DataFrame({"patient": range(patients), "treated": treated})
    ends = ends.assign(years=death.clip(max=8), died=death < 8)
    visits = ends.merge(pd.DataFrame({"year": range(8)}), how="cross").query("year < years")
    noise = rng.normal(0, 0.7, len(visits))
    visits = visits.assign(marker=5 + 0.2 * visits["year"] + level[visits["patient"]] + noise)

    def build():
        parts = {
            "marker": fb.Model("marker ~ year + (1 | patient)", visits),
            "death": fb.Model(
                "Surv(years, died) ~ treated + (1 | patient)", ends, family="weibull"
            ),
        }
        return fb.Joint(parts, share={"death.patient": "marker.patient"})

    truth = {"marker.patient.sd": 1.2, "death.patient.loading": -0.5, "death.treated": 0.4}
    return Study([visits, ends], build, truth | {"death.shape": 1.5})


def cost_of_joining():
    def table(name):
        return pd.read_csv(SHARED / "data" / f"{name}.csv")

    parts = {
        "counts": fb.Model(
            "count ~ mined + (1 | site)", table("salamanders"), family="negative_binomial"
        ),
        "times": fb.Model("reaction ~ days + (1 + days | subject)", table("sleepstudy")),
    }
    for method in ("nuts", "nested", "mode", "ml"):

        def seconds(model, method=method):
            return median_seconds(repeated(lambda seed: model.fit(method, seed=seed, threads=1)))

        apart, together = sum(map(seconds, parts.values())), seconds(fb.Joint(parts))
        print(f"{method}: {apart * 1e3:.1f} ms apart, {together / apart:.2f} times that together")


def main():
    print("| Study | Seconds | Least ESS | Largest error, in posterior sds |\n|---|---|---|---|")
    for simulate in (two_diseases, hurdle_survey, marker_and_survival):
        study = simulate(np.random.default_rng(1))
        seconds, fit = timed(lambda study=study: study.build().fit(seed=1, progress=False))
        rows = fit.summary()
        errors = ((rows["mean"] - pd.Series(study.truth)) / rows["sd"]).abs()
        least, worst = rows["ess_bulk"].min(), f"{errors.max():.1f} (`{errors.idxmax()}`)"
        print(f"| {simulate.__name__} | {seconds:.1f} | {least:.0f} | {worst} |", flush=True)
    cost_of_joining()


if __name__ == "__main__":
    main()
