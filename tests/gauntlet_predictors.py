"""The gauntlet's kinds with hurdles, levels, and formulas for a family's parameters."""

from functools import partial

import brute_force as bf
import numpy as np
from densities import FAMILIES, TRIALS, distribution, draw_levels, link, ordinal_probabilities
from scipy import special

import filbert as fb

NEW_FAMILIES = [name for name in FAMILIES if name.startswith("hurdle") or name.endswith("_1")]
# Where a parameter's likelihood levels off, the prior alone ends the posterior.
PARAMETER_SD = 2.5


def _model(family, formulas, data, axes, modelled=()):
    usual = {name: value for name, value in FAMILIES[family][1].items() if name not in modelled}
    priors = usual | {"coefficients": fb.Normal(0, bf.WIDE)}
    priors |= {name: axis.prior for name, axis in axes.items()}
    trials = TRIALS if family == "beta_binomial" else None
    return fb.Model(formulas, data, family=family, trials=trials, priors=priors)


def _groups(rng):
    """Groups of very unequal size, with skewed effects and a few small ones far out."""
    sizes = np.r_[rng.integers(4, 14, rng.integers(5, 14)), rng.integers(1, 3, rng.integers(2, 7))]
    effects = rng.choice([0, 0.3, 0.8]) * (rng.exponential(size=len(sizes)) - 1)
    effects[-2:] += rng.choice([0, 1.5]) * rng.choice([-1, 1])
    g = np.repeat(np.arange(len(sizes)), sizes)
    return g, effects[g].clip(-3, 3)


def _skewed_rows(rng):
    """A skewed covariate, and the effect of it, which a few far rows do not have."""
    x = rng.gamma(3, 0.5, rng.integers(50, 120)) - 1.5
    bad = int(len(x) * rng.uniform(0, 0.08))
    x[:bad] = rng.uniform(2, 5) + rng.normal(0, 0.2, bad)
    return x, np.where(np.arange(len(x)) < bad, 0, x)


def groups(family, rng):
    g, effects = _groups(rng)
    y = distribution(family, 0.5 + effects).draw(rng)
    name, usual = next(iter(FAMILIES[family][1].items()))
    own = {name: bf.uniform(reach=3.5) if name == "zero" else bf.positive(usual, 1.2)}
    model = _model(family, "y ~ (1 | g)", {"y": y, "g": g}, {"g.sd": bf.scale()} | own)

    def log_density(eta, value):
        with np.errstate(all="ignore"):
            found = distribution(family, eta, **{name: link(name, value)}).log_density(y[:, None])
        return np.nan_to_num(found, nan=-1e6, posinf=-1e6)

    return model, bf.random_intercepts(log_density, g, own)


def groups_in_parameter(family, rng):
    """Only the parameter varies between groups. The mean is known."""
    g, effects = _groups(rng)
    name, usual = next(iter(FAMILIES[family][1].items()))
    y = distribution(family, 1.0, **{name: link(name, usual) + effects}).draw(rng)
    axes = {f"{name}.g.sd": bf.scale()}
    data = {"y": y, "g": g, "known": 1.0}
    model = _model(family, ["y ~ 0 + offset(known)", f"{name} ~ (1 | g)"], data, axes, [name])
    found = bf.random_intercepts(
        lambda own: distribution(family, 1.0, **{name: own}).log_density(y[:, None]), g, {}
    )
    wanted = ("g.sd", "Intercept")
    return model, bf.Truth({f"{name}.{key}": found.marginals[key] for key in wanted})


def two_regressions(family, rng):
    x, effect = _skewed_rows(rng)
    name, usual = next(iter(FAMILIES[family][1].items()))
    own = link(name, usual) + rng.uniform(-0.6, 0.6) * effect
    y = distribution(family, 0.7 + 0.4 * effect, **{name: own}).draw(rng)
    y = y.clip(1e-4, 1 - 1e-4) if family == "beta" else y
    axes = {"Intercept": bf.coefficient(), "x": bf.coefficient(2)}
    axes |= {f"{name}.{key}": bf.coefficient(6, PARAMETER_SD) for key in ("Intercept", "x")}

    def log_likelihood(a, b, c, d):
        found = distribution(family, a + b * x[:, None], **{name: c + d * x[:, None]})
        return np.nan_to_num(found.log_density(y[:, None]), nan=-1e6, posinf=-1e6).sum(0)

    model = _model(family, ["y ~ x", f"{name} ~ x"], {"y": y, "x": x}, axes, [name])
    return model, bf.by_importance(axes, log_likelihood, [[0.7, 0.4, link(name, usual), 0]])


def _level_model(family, y, x):
    y[-3:] = 0, 1, 2
    priors = {"coefficients": fb.Normal(0, bf.WIDE)}
    return fb.Model("y ~ x", {"y": y, "x": x}, family=family, priors=priors)


def ratings(link, rng):
    """The middle level can be rare, which leaves its two cuts against each other."""
    x, effect = _skewed_rows(rng)
    y = draw_levels(ordinal_probabilities(effect, [-0.5, rng.choice([-0.45, 1])], link), rng)
    model = _level_model(fb.Family("ordinal", link), y, x)
    axes = {name: bf.coefficient(3) for name in ("cut[0|1]", "cut[1|2]", "x")}

    def log_likelihood(low, high, slope):
        own = ordinal_probabilities(slope * x[:, None], [low, high], link)[y, range(len(y))]
        return np.log(2) + np.log(own.clip(1e-300)).sum(0)  # half of the prior is increasing

    return model, bf.by_importance(axes, log_likelihood, [[-0.5, 0, 0.7]])


def choices(rng):
    x, effect = _skewed_rows(rng)
    etas = np.array([0 * x, 0.3 + effect, rng.choice([-3, 0]) - 0.5 * effect])
    y = draw_levels(special.softmax(etas, axis=0), rng)
    model = _level_model("categorical", y, x)
    axes = {f"{k}.{name}": bf.coefficient() for k in (1, 2) for name in ("Intercept", "x")}

    def log_likelihood(a, b, c, d):
        own = np.array([0 * b * x[:, None], a + b * x[:, None], c + d * x[:, None]])
        return special.log_softmax(own, axis=0)[y, range(len(y))].sum(0)

    return model, bf.by_importance(axes, log_likelihood, [[0.3, 1, -1, -0.5]])


KINDS = {
    **{f"groups, {name}": partial(groups, name) for name in NEW_FAMILIES},
    **{
        f"groups in a parameter, {name}": partial(groups_in_parameter, name)
        for name in ("gaussian", "student_t", "hurdle_poisson")
    },
    **{f"two regressions, {name}": partial(two_regressions, name) for name in FAMILIES},
    **{f"levels, {link}": partial(ratings, link) for link in ("logit", "probit", "cloglog")},
    "levels, categorical": choices,
}
