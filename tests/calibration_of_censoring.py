"""Experiments for `calibration_experiments.ranks` whose responses are censored."""

import numpy as np
from calibration_experiments import GRAPH, ICAR
from scipy import stats

import filbert as fb

FOLLOW_UP = 0.53  # censors 60% of the times, on average over the priors


def _predictor(rng, effects, rows, level):
    g = np.repeat(np.arange(len(effects)), rows)
    x, intercept, slope = rng.normal(size=len(g)), rng.normal(level, 0.5), rng.normal(0, 0.5)
    truth = {"Intercept": intercept, "x": slope, "effect": effects[0]}
    priors = {"Intercept": fb.Normal(level, 0.5), "x": fb.Normal(0, 0.5)}
    return {"g": g, "x": x}, intercept + slope * x + effects[g], truth, priors


def censored_frailty_pairs(rng):
    sd, shape = rng.lognormal(-0.2, 0.4), rng.lognormal(0.2, 0.3)
    data, eta, truth, priors = _predictor(rng, rng.normal(0, sd, 60), 2, 0)
    lifetimes = stats.weibull_min(shape, scale=np.exp(eta))
    dies, leaves = lifetimes.rvs(random_state=rng), FOLLOW_UP * rng.uniform(0.5, 1.5, len(eta))
    data |= {"time": np.minimum(dies, leaves), "event": dies < leaves}
    fit = np.where(data["event"], lifetimes.logpdf(dies), lifetimes.logsf(leaves)).sum()
    priors |= {"g.sd": fb.LogNormal(-0.2, 0.4), "shape": fb.LogNormal(0.2, 0.3)}
    model = fb.Model("Surv(time, event) ~ x + (1 | g)", data, family="weibull", priors=priors)
    return model, truth | {"g.sd": sd, "shape": shape, "fit": fit}


def suppressed_disease_map(rng):
    """Counts from 1 to 9 are hidden, which is most of them."""
    sd, mix = abs(rng.normal()), rng.beta(1, 1)
    root = np.linalg.cholesky(sd**2 * ((1 - mix) * np.eye(36) + mix * ICAR))
    data, eta, truth, priors = _predictor(rng, root @ rng.normal(size=36), 1, 1.8)
    counts = stats.poisson(np.exp(eta))
    y = counts.rvs(random_state=rng)
    hidden = (y > 0) & (y < 10)
    data |= {"low": np.where(hidden, 1, y), "high": np.where(hidden, 9, y)}
    of_hidden = np.log(counts.pmf(np.arange(1, 10)[:, None]).sum(axis=0)[hidden]).sum()
    priors |= {"g.sd": fb.HalfNormal(1), "g.mix": fb.Beta(1, 1)}
    latent = [fb.bym2("g", GRAPH)]
    model = fb.Model("between(low, high) ~ x", data, family="poisson", latent=latent, priors=priors)
    fit = of_hidden + counts.logpmf(y)[~hidden].sum()
    return model, truth | {"g.sd": sd, "g.mix": mix, "fit": fit}


CENSORED = [censored_frailty_pairs, suppressed_disease_map]
