"""Called by predictors.py, with the folder of the peers' scripts and a file that holds one job.

It prints nutpie's effective draws a second, under the better of its two settings.
"""

import importlib
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

sys.path.append(sys.argv[1])
peer = importlib.import_module("nutpie_peer")


def effects(name, codes, slope, unit):
    raw = pm.Normal(f"{name}.z", shape=(1 + (slope is not None), codes.max() + 1))
    total = pm.HalfStudentT(f"{name}.sd", nu=3, sigma=unit) * raw[0][codes]
    if slope is None:
        return total
    cor = 2 * pm.Beta(f"{name}.cor", 2, 2) - 1
    slopes = pm.HalfStudentT(f"{name}.slope", nu=3, sigma=unit) * (
        cor * raw[0] + pt.sqrt(1 - cor**2) * raw[1]
    )
    return total + slopes[codes] * (slope - slope.mean()) / slope.std()


def linear(name, own, unit, *, intercept=True):
    basis = own["basis"][:, 1 - intercept :]
    working = own["width"] * pm.Normal(f"{name}.working", shape=basis.shape[1])
    reported = own["to_coefficients"][1 - intercept :, 1 - intercept :] @ working
    for k in range(basis.shape[1]):
        pm.Deterministic(f"{name}.{k}", reported[k])
    total = own["level"] + basis @ working
    return total + effects(name, *own["bar"], unit) if "bar" in own else total


def negative_binomial(y, eta, shape):
    return pm.logp(pm.NegativeBinomial.dist(mu=pt.exp(eta), alpha=shape), y)


def regression(family, y, predictors):
    unit = y.std() if family == "gaussian" else 1
    eta = linear("eta", predictors["eta"], unit, intercept=family != "ordinal")
    own = {name: linear(name, p, 1) for name, p in predictors.items() if name != "eta"}
    if family == "gaussian":
        return pm.Normal("y", eta, pt.exp(own["sigma"]), observed=y)
    if family == "ordinal":
        count, ordered = int(y.max()) - 1, pm.distributions.transforms.ordered
        cuts = pm.Normal(
            "cuts", 0, 10, shape=count, transform=ordered, initval=np.arange(count) - 1.5
        )
        for k in range(count):
            pm.Deterministic(f"cut.{k}", cuts[k])
        return pm.OrderedLogistic("y", eta, cuts, observed=y - 1, compute_p=False)
    if family == "negative_binomial_1":
        shape = pt.exp(eta) / pm.LogNormal("dispersion", 0, 2.5)
        return pm.Potential("y", negative_binomial(y, eta, shape).sum())
    shape = pt.exp(own["shape"]) if "shape" in own else pm.LogNormal("shape", np.log(3), 2.5)
    zero, some = own["zero"], y > 0
    if family == "zero_inflated_negative_binomial":
        return pm.ZeroInflatedNegativeBinomial(
            "y", pt.sigmoid(-zero), pt.exp(eta), shape, observed=y
        )
    pm.Bernoulli("none", logit_p=zero, observed=~some)
    if family == "hurdle_gamma":
        return pm.Gamma("y", shape, shape * pt.exp(-eta[some]), observed=y[some])
    log_none = -shape * pt.softplus(eta[some] - pt.log(shape))
    above_zero = negative_binomial(y[some], eta[some], shape) - pt.log1mexp(log_none)
    return pm.Potential("y", above_zero.sum())


def two_diseases(table):
    edges = peer.edge_table("germany")

    def area_effects(name):
        with pm.Model(name):
            return peer.bym2(table["district"], edges)

    common, specific = area_effects("common"), area_effects("specific")
    shared = {"first": common, "second": pm.Normal("loading", 0, 2) * common + specific}
    for name, effect in shared.items():
        rate = pt.exp(pm.Normal(f"{name}.Intercept", 0, 5) + effect)
        pm.Poisson(name, table["expected"].to_numpy() * rate, observed=table[name])


def main():
    job = pickle.loads(Path(sys.argv[2]).read_bytes())

    def build():
        return two_diseases(pd.DataFrame(job["table"])) if "table" in job else regression(**job)

    print(peer.speed(build)["ess_per_second"])


if __name__ == "__main__":
    main()
