"""Seeded tables, formulas, terms and options that are odd, but that someone could mean."""

import numpy as np
import pandas as pd

import filbert as fb

FAMILIES = [
    *("gaussian", "gaussian", "poisson", "poisson", "binomial", "binomial", "lognormal"),
    *("student_t", "beta_binomial", "beta", "negative_binomial", "gamma", "tweedie"),
    *("zero_inflated_poisson", "zero_inflated_negative_binomial"),
]
FIXED = [
    *("1", "x", "x", "x + z", "x * f", "0 + f", "0 + x", "f + scale(z)", "poly(x, 2)", "x + flag"),
    *("bs(z, df=4)", "x + I(2 * x)", "f:flag", "C(t)", "x + offset(z / 10)", "0"),
]
BARS = [
    *("", "", "(1 | g)", "(1 | g)", "(1 + x | g)", "(1 + z || g)", "(1 | g/f)", "(1 | g:flag)"),
    *("(1 | g) + (1 | f)", "(0 + f | g)", "(1 | row)"),
]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def odd_numbers(rng, rows):
    plain = rng.normal(size=rows)
    return pick(
        rng,
        *[plain] * 6,
        plain * 1e6,
        plain * 1e-6,
        2000 + rng.integers(0, 20, rows),
        1.7e9 + 1e3 * plain,
        rng.standard_cauchy(rows),
        np.where(np.arange(rows) == 0, 1.0, 0.0),
        np.full(rows, 3.0),
        plain.astype(np.float32),
    )


def odd_labels(rng, rows):
    codes = rng.integers(0, pick(rng, 1, 2, 3, 5, 5, 12, 12, rows), rows)
    text = np.array([f"level {code}" for code in codes], dtype=object)
    dates = np.datetime64("2020-01-01") + codes.astype("m8[D]")
    return pick(rng, codes, codes / 2, text, pd.Categorical(text), dates, codes - 2**40)


def odd_response(rng, family, eta, trials):
    rows, chance = len(eta), 1 / (1 + np.exp(-eta))
    if family in ("gaussian", "student_t"):
        y = (eta + pick(rng, 1, 1, 1e-3, 0) * rng.standard_t(3, rows)) * pick(rng, 1, 1, 1e6, 1e-6)
        y = y + pick(rng, 0, 0, 1e4)
    elif family in ("lognormal", "gamma"):
        y = np.exp(eta + rng.normal(0, pick(rng, 0.01, 1, 3), rows)) * pick(rng, 1, 1e5, 1e-5)
    elif family == "beta":
        y = np.clip(rng.beta(0.1 + 5 * chance, 5.1 - 5 * chance), 1e-12, 1 - 1e-12)
    elif family in ("binomial", "beta_binomial"):
        y = rng.binomial(trials, chance)
    else:
        y = rng.poisson(np.exp(np.minimum(eta, 5)) * pick(rng, 1, 1, 5, 0.05, 1e5))
        y = y * rng.gamma(2, 0.5, rows) if family == "tweedie" else y
    y = pick(rng, *[y] * 12, np.full(rows, y[0]), np.sort(y)).astype(float)
    y[rng.random(rows) < pick(rng, *[0] * 8, 0.2, 0.2, 0.9)] = np.nan
    return y


def odd_graph(rng, nodes):
    pairs = rng.integers(0, nodes, (pick(rng, 0, 1, nodes, 3 * nodes), 2))
    return fb.Graph.from_edges(pairs[pairs[:, 0] != pairs[:, 1]], nodes=range(nodes))


def odd_terms(rng, graph):
    options = pick(rng, *[{}] * 4, {"by": "z"}, {"replicate": "flag"})
    roots = rng.normal(size=(9, pick(rng, 2, 9, 20)))
    makers = [
        *[list] * 5,
        lambda: [fb.icar("area", graph=graph, **options)],
        lambda: [fb.bym2("area", graph=graph, **options)],
        lambda: [fb.leroux("area", graph=graph, **options)],
        lambda: [fb.rw1("t", **options)],
        lambda: [fb.rw2("t", **options)],
        lambda: [fb.rw2("t", cyclic=12)],
        lambda: [fb.rw2("x", knots=6, name="smooth")],
        lambda: [fb.ar1("t", **options)],
        lambda: [fb.icar("area", graph=graph), fb.rw1("t")],
        lambda: [fb.kron(fb.icar("area", graph=graph), pick(rng, fb.rw1, fb.ar1, fb.iid)("t"))],
        lambda: [fb.known("area", covariance=roots @ roots.T, labels=range(9), **options)],
        lambda: [fb.matern(["x", "z"], mesh=square_mesh())],
    ]
    return pick(rng, *makers)()


def square_mesh(side=6, reach=5):
    ids = np.arange(side**2).reshape(side, side)
    a, b, c, d = (q.ravel() for q in (ids[:-1, :-1], ids[1:, :-1], ids[1:, 1:], ids[:-1, 1:]))
    vertices = np.stack(np.meshgrid(*[np.linspace(-reach, reach, side)] * 2), axis=-1)
    return fb.Mesh(vertices.reshape(-1, 2), np.r_[np.c_[a, b, c], np.c_[a, c, d]])


def odd_arguments(seed):
    """Return the formula, table and options of a model. It may raise an InputError."""
    rng = np.random.default_rng(seed)
    rows, family = pick(rng, 1, 2, 5, 12, 30, 30, 60, 60, 60), pick(rng, *FAMILIES)
    data = pd.DataFrame(
        {
            "x": odd_numbers(rng, rows),
            "z": rng.normal(size=rows),
            "flag": rng.random(rows) < pick(rng, 0.5, 0.5, 0.05),
            "f": rng.choice(["a", "b", "c"], rows),
            "g": odd_labels(rng, rows),
            "t": rng.choice(pick(rng, np.arange(8), [1, 2, 3, 7], [0, 0.001, 5], [4]), rows),
            "area": rng.integers(0, pick(rng, 1, 4, 9, 9), rows),
            "row": np.arange(rows),
            "trials": rng.integers(*pick(rng, (1, 2), (0, 4), (5, 30), (10**5, 10**6)), rows),
            "size": rng.lognormal(pick(rng, 0, 0, 10), pick(rng, 0.1, 2), rows),
            "weight": pick(rng, rng.integers(0, 4, rows), rng.lognormal(0, 2, rows)),
        }
    )
    group = pd.factorize(data.g)[0]
    eta = pick(rng, 0, 0.5, 0.5, 4) * rng.normal(size=rows)[group] + pick(rng, 0, 1, 5) * data.z
    options = {"family": family, "latent": odd_terms(rng, odd_graph(rng, 9))}
    if family == "beta_binomial" or (family == "binomial" and rng.random() < 0.5):
        options["trials"] = "trials"
    data["y"] = odd_response(rng, family, eta.to_numpy(), data.trials if "trials" in options else 1)
    if family == "binomial":
        options["family"] = fb.Family(family, pick(rng, "logit", "logit", "probit", "cloglog"))
    if family in ("poisson", "negative_binomial", "tweedie") and rng.random() < 0.4:
        options["exposure"] = "size"
    if rng.random() < 0.2:
        options["weights"] = "weight"
    if rng.random() < 0.2:
        options["priors"] = {"coefficients": fb.Normal(0, pick(rng, 0.01, 1, 1000))}
    formula = " + ".join(filter(None, [f"y ~ {pick(rng, *FIXED)}", pick(rng, *BARS)]))
    return formula, data.set_axis(rng.permutation(rows) + 100), options
