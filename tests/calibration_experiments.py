"""Simulation-based calibration.

If parameters are drawn from their priors and data from the model, the rank of each true value
among draws from the true posterior is uniform. The log likelihood is ranked too, because a fit
that ignored the data would pass on the parameters alone.
"""

import warnings

import densities
import numpy as np
import pandas as pd
import scipy.sparse as sp
from dense_terms import icar_covariance, laplacian, lattice_edges
from scipy import stats
from scipy.special import expit

import filbert as fb

RANKED_DRAWS = 100
EDGES = lattice_edges(6)
GRAPH, STRUCTURE = fb.Graph.from_edges(EDGES), laplacian(36, EDGES)
ICAR = icar_covariance(STRUCTURE)


def _experiment(rng, family, term, effects, rows, truth, priors, level):
    """Add coefficients, simulate `rows` responses for each effect, and return model and truth."""
    g = np.repeat(np.arange(len(effects)), rows)
    x, intercept, slope = rng.normal(size=len(g)), rng.normal(level, 0.5), rng.normal(0, 0.5)
    eta = intercept + slope * x + effects[g]
    counts = stats.bernoulli(expit(eta)) if family == "binomial" else stats.poisson(np.exp(eta))
    zero = truth.get("zero", 0)
    y = counts.rvs(random_state=rng) * (rng.random(len(g)) >= zero)
    log_likelihood = np.log(zero * (y == 0) + (1 - zero) * counts.pmf(y)).sum()

    priors = priors | {"Intercept": fb.Normal(level, 0.5), "x": fb.Normal(0, 0.5)}
    model = fb.Model("y ~ x", {"y": y, "x": x, "g": g}, family=family, latent=[term], priors=priors)
    others = {"Intercept": intercept, "x": slope, "effect": effects[0], "fit": log_likelihood}
    return model, truth | others


def binary_pairs(rng):
    sd, priors = rng.lognormal(1, 0.4), {"g.sd": fb.LogNormal(1, 0.4)}
    effects = rng.normal(0, sd, 80)
    return _experiment(rng, "binomial", fb.iid("g"), effects, 2, {"g.sd": sd}, priors, 0)


def sparse_disease_map(rng):
    sd, mix = abs(rng.normal()), rng.beta(1, 1)
    covariance = sd**2 * ((1 - mix) * np.eye(36) + mix * ICAR)
    effects = np.linalg.cholesky(covariance) @ rng.normal(size=36)
    truth, priors = {"g.sd": sd, "g.mix": mix}, {"g.sd": fb.HalfNormal(1), "g.mix": fb.Beta(1, 1)}
    return _experiment(rng, "poisson", fb.bym2("g", GRAPH), effects, 1, truth, priors, -0.5)


def zero_inflated(rng):
    truth = {"g.sd": abs(rng.normal()), "zero": rng.beta(2, 4)}
    priors = {"g.sd": fb.HalfNormal(1), "zero": fb.Beta(2, 4)}
    effects = rng.normal(0, truth["g.sd"], 20)
    return _experiment(rng, "zero_inflated_poisson", fb.iid("g"), effects, 4, truth, priors, 1)


def users_block(rng):
    """Precision a I + b R on the lattice, for standard normal log a and log b."""
    theta = rng.normal(size=2)
    term = fb.gmrf(
        "g",
        precision=fb.Mixture([sp.eye_array(36), STRUCTURE], np.exp),
        init={"log_a": 0, "log_b": 0},
        log_prior=lambda theta: -0.5 * theta @ theta,
    )
    root = np.linalg.cholesky(np.exp(theta[0]) * np.eye(36) + np.exp(theta[1]) * STRUCTURE)
    effects = np.linalg.solve(root.T, rng.normal(size=36))
    truth = {"g.log_a": theta[0], "g.log_b": theta[1]}
    return _experiment(rng, "poisson", term, effects, 2, truth, {}, 0.5)


def _normals(rng, **means):
    """Return coefficients drawn with an sd of a half, and those priors."""
    truth = {name: rng.normal(mean, 0.5) for name, mean in means.items()}
    return truth, {name: fb.Normal(mean, 0.5) for name, mean in means.items()}


def ordinal_pairs(rng):
    g, x = np.repeat(np.arange(50), 2), rng.normal(size=100)
    names = ["cut[0|1]", "cut[1|2]", "cut[2|3]"]
    y = np.zeros(1)
    # A model needs every level. To choose data sets by what is seen in them leaves ranks uniform.
    while len(np.unique(y)) < 4:
        sd, slope, cuts = rng.lognormal(0.5, 0.4), rng.normal(), np.sort(rng.normal(0, 2, 3))
        effects = rng.normal(0, sd, 50)
        probabilities = densities.ordinal_probabilities(slope * x + effects[g], cuts)
        y = densities.draw_levels(probabilities, rng)
    priors = {"g.sd": fb.LogNormal(0.5, 0.4), "x": fb.Normal(0, 1), "coefficients": fb.Normal(0, 2)}
    model = fb.Model("y ~ x + (1 | g)", {"y": y, "x": x, "g": g}, family="ordinal", priors=priors)
    truth = {"g.sd": sd, "x": slope, "effect": effects[0]} | dict(zip(names, cuts, strict=True))
    return model, truth | {"fit": np.log(probabilities[y, range(100)]).sum()}


def _group_in_parameter(rng, family, name, level, rows):
    """Twenty groups, with an effect each in the mean and in the parameter."""
    g, x = np.repeat(np.arange(20), rows), rng.normal(size=20 * rows)
    truth, priors = _normals(rng, **{"Intercept": 1, "x": 0, f"{name}.Intercept": level})
    sds = {"g.sd": abs(rng.normal(0, 0.7)), f"{name}.g.sd": abs(rng.normal(0, 0.7))}
    effects, own = (rng.normal(0, sd, 20) for sd in sds.values())
    eta = truth["Intercept"] + truth["x"] * x + effects[g]
    law = densities.distribution(family, eta, **{name: truth[f"{name}.Intercept"] + own[g]})
    data = {"y": law.draw(rng), "x": x, "g": g}
    priors |= dict.fromkeys(sds, fb.HalfNormal(0.7))
    model = fb.Model(["y ~ x + (1 | g)", f"{name} ~ (1 | g)"], data, family=family, priors=priors)
    return model, truth | sds | {"effect": effects[0], "fit": law.log_density(data["y"]).sum()}


def noise_by_group(rng):
    return _group_in_parameter(rng, "gaussian", "sigma", -0.3, 6)


def zeros_by_group(rng):
    return _group_in_parameter(rng, "zero_inflated_poisson", "zero", -0.8, 6)


def two_sparse_diseases(rng):
    sd, mix, loading = abs(rng.normal()), rng.beta(1, 1), rng.normal(0, 1)
    covariance = sd**2 * ((1 - mix) * np.eye(36) + mix * ICAR)
    effects = np.linalg.cholesky(covariance) @ rng.normal(size=36)
    truth, priors = _normals(rng, **{"a.Intercept": -0.3, "b.Intercept": -0.3})
    parts, log_likelihood = {}, 0
    for name, factor in (("a", 1), ("b", loading)):
        counts = stats.poisson(np.exp(truth[f"{name}.Intercept"] + factor * effects))
        data = {"y": counts.rvs(random_state=rng), "g": range(36)}
        log_likelihood += counts.logpmf(data["y"]).sum()
        parts[name] = fb.Model("y ~ 1", data, family="poisson", latent=[fb.bym2("g", GRAPH)])
    priors |= {"a.g.sd": fb.HalfNormal(1), "a.g.mix": fb.Beta(1, 1), "b.g.loading": fb.Normal(0, 1)}
    truth |= {"a.g.sd": sd, "a.g.mix": mix, "b.g.loading": loading}
    model = fb.Joint(parts, share={"b.g": "a.g"}, priors=priors)
    return model, truth | {"effect": effects[0], "fit": log_likelihood}


EXPERIMENTS = [
    *(binary_pairs, sparse_disease_map, zero_inflated, users_block),
    *(ordinal_pairs, noise_by_group, zeros_by_group, two_sparse_diseases),
]


def ranks(experiment, simulations, **options):
    """Return each true value's rank, spread over (0, 1), and whether each fit converged."""
    rows, converged = [], []
    for seed in range(simulations):
        rng = np.random.default_rng(seed)
        model, truth = experiment(rng)
        # Leaving out the fits that warn would bias the ranks of the rest.
        with warnings.catch_warnings(action="ignore", category=fb.FitWarning):
            fit = model.fit(seed=seed, threads=1, **options)
        draws = {name: fit.draws[name] for name in fit.summary().index}
        draws["effect"] = next(fit.draws[name] for name in fit.draws if "effect" in name)[..., 0]
        draws["fit"] = fit.pointwise_log_likelihood().sum(axis=-1)
        kept = np.linspace(0, draws["fit"].size - 1, RANKED_DRAWS).astype(int)
        below = {name: (values.flat[kept] < truth[name]).sum() for name, values in draws.items()}
        rows.append({name: (k + rng.random()) / (RANKED_DRAWS + 1) for name, k in below.items()})
        converged.append(fit.converged)
    return pd.DataFrame(rows), np.array(converged)


def uniformity(ranks):
    """Kolmogorov and Smirnov's p-value for each column."""
    return ranks.apply(lambda column: stats.kstest(column, "uniform").pvalue)
