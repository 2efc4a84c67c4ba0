"""Small models on data that do not follow them, each with its true posterior.

A kind takes a random generator and returns a model and its truth. The data are contaminated,
skewed or unbalanced, so that rival explanations are common.
"""

import warnings
from functools import partial

import brute_force as bf
import dense_terms as dense
import gauntlet_predictors
import numpy as np
import simulated
from scipy import special, stats
from scipy.special import gammaln, log_expit

import filbert as fb

TRIALS = simulated.TRIALS
# The true probabilities that may lie below a fit's quantiles, and its evidence's largest error.
BANDS = {"q2.5": (0.004, 0.07), "q50": (0.39, 0.61), "q97.5": (0.93, 0.996)}
EVIDENCE = 0.5


def _choose(y):
    return gammaln(TRIALS + 1) - gammaln(y + 1) - gammaln(TRIALS - y + 1)


def _poisson(y, eta):
    return y * eta - np.exp(eta) - gammaln(y + 1)


def _negative_binomial(y, eta, shape):
    odds = eta - np.log(shape)
    ways = gammaln(y + shape) - gammaln(shape) - gammaln(y + 1)
    return ways + y * log_expit(odds) + shape * log_expit(-odds)


def _inflated(y, counts, zero):
    return np.logaddexp(np.where(y == 0, np.log(zero), -np.inf), np.log1p(-zero) + counts)


def _beta(y, eta, precision):
    a, b = precision * special.expit(eta), precision * special.expit(-eta)
    return (a - 1) * np.log(y) + (b - 1) * np.log1p(-y) - special.betaln(a, b)


def _beta_binomial(y, eta, precision):
    a, b = precision * special.expit(eta), precision * special.expit(-eta)
    return _choose(y) + special.betaln(y + a, TRIALS - y + b) - special.betaln(a, b)


def _tweedie(y, eta, dispersion):
    """At the power 1.5 the amounts are exponential, and their series is a Bessel function."""
    root, size = np.exp(eta / 2), np.where(y > 0, y, 1)
    z = 4 * np.sqrt(size) / dispersion
    series = np.log(2 * special.ive(1, z) / (dispersion * np.sqrt(size))) + z
    return -2 * (root + y / root) / dispersion + np.where(y > 0, series, 0)


# Each family's log density, its one free parameter if it has any, and those that are fixed.
FAMILIES = {
    "gaussian": (stats.norm.logpdf, {"sigma": bf.positive(0.7, 0.5)}, {}),
    "lognormal": (
        lambda y, eta, sigma: stats.norm.logpdf(np.log(y), eta, sigma) - np.log(y),
        {"sigma": bf.positive(0.7, 0.5)},
        {},
    ),
    "student_t": (
        lambda y, eta, sigma: np.log(
            2 / (np.pi * 3**0.5 * sigma) / (1 + ((y - eta) / sigma) ** 2 / 3) ** 2
        ),
        {"sigma": bf.positive(0.7, 0.5)},
        {"df": 3},
    ),
    "binomial": (lambda y, eta: log_expit(np.where(y > 0, eta, -eta)), {}, {}),
    "beta_binomial": (_beta_binomial, {"precision": bf.positive(8, 1.2)}, {}),
    "beta": (_beta, {"precision": bf.positive(10, 0.9)}, {}),
    "poisson": (_poisson, {}, {}),
    "negative_binomial": (_negative_binomial, {"shape": bf.positive(3, 1.3)}, {}),
    "gamma": (
        lambda y, eta, k: k * (np.log(k * y) - eta - y / np.exp(eta)) - np.log(y) - gammaln(k),
        {"shape": bf.positive(3, 0.9)},
        {},
    ),
    "tweedie": (_tweedie, {"dispersion": bf.positive(1.5, 0.7)}, {"power": 1.5}),
    "zero_inflated_poisson": (
        lambda y, eta, zero: _inflated(y, _poisson(y, eta), zero),
        {"zero": bf.uniform(reach=8)},
        {},
    ),
    "zero_inflated_negative_binomial": (
        lambda y, eta, zero: _inflated(y, _negative_binomial(y, eta, 2.0), zero),
        {"zero": bf.uniform(reach=8)},
        {"shape": 2},
    ),
}


def _respond(family, eta, rng):
    y = simulated.respond(family, eta, rng)
    return y.clip(1e-4, 1 - 1e-4) if family == "beta" else y


def _model(family, formula, data, axes, latent=(), fixed=None):
    priors = {"coefficients": fb.Normal(0, bf.WIDE)} | FAMILIES[family][2] | (fixed or {})
    priors |= {name.partition("(")[0]: axis.prior for name, axis in axes.items()}
    trials = TRIALS if family == "beta_binomial" else None
    return fb.Model(formula, data, family=family, trials=trials, latent=latent, priors=priors)


def groups(family, rng):
    """Groups of very unequal size. Some small ones are far out, and so are some single rows."""
    sizes = np.r_[rng.integers(4, 14, rng.integers(5, 14)), rng.integers(1, 3, rng.integers(2, 7))]
    g = np.repeat(np.arange(len(sizes)), sizes)
    effects = rng.choice([0, 0.3, 1]) * (rng.exponential(size=len(sizes)) - 1)
    effects[-2:] += rng.choice([0, 2.5, 3.5]) * rng.choice([-1, 1])
    stray = rng.random(len(g)) < rng.choice([0, 0.05])
    far = 6 if family == "student_t" else 2
    y = _respond(family, (0.5 + effects[g] + far * stray).clip(-7, 7 if far > 2 else 4), rng)
    log_pdf, own, _ = FAMILIES[family]
    model = _model(family, "y ~ (1 | g)", {"y": y, "g": g}, {"g.sd": bf.scale()} | own)
    return model, bf.random_intercepts(partial(log_pdf, y[:, None]), g, own)


def regression(family, rng):
    """A skewed covariate, with a cluster of rows that are far out in it and off the line."""
    rows = rng.integers(40, 100)
    x = rng.gamma(3, 0.5, rows) - 1.5
    eta, bad = 0.5 + 0.8 * x, int(rows * rng.uniform(0, 0.15))
    x[:bad], eta[:bad] = rng.uniform(3, 9) + rng.normal(0, 0.2, bad), rng.choice([-3, 0])
    y, (log_pdf, own, _) = _respond(family, eta, rng), FAMILIES[family]
    axes = {"Intercept": bf.coefficient(), "x": bf.coefficient(2)} | own

    def log_likelihood(a, b, *rest):
        return log_pdf(y[:, None], a + b * x[:, None], *rest).sum(0)

    hints = [[0.5, slope, *[0] * len(own)] for slope in (0.8, 0)]
    model = _model(family, "y ~ x", {"y": y, "x": x}, axes)
    return model, bf.by_importance(axes, log_likelihood, hints)


def hidden_series(family, rng):
    """An autoregression under a family that is not Gaussian, on two rhythms and a few spikes."""
    t = np.arange(rng.integers(30, 70))
    eta = rng.uniform(0, 1) * (-1.0) ** t + rng.uniform(0, 1.3) * np.sin(t / rng.uniform(3, 9))
    y = _respond(family, 0.7 + eta + 2.0 * (rng.random(len(t)) < rng.choice([0, 0.05])), rng)
    log_pdf, own, _ = FAMILIES[family]
    fixed = {name: simulated.FAMILIES[family][1][name] for name in own}
    axes = {"t.sd": bf.scale(), "t.rho": bf.uniform()}
    model = _model(
        family, "y ~ 1", {"y": y, "t": t}, axes, [fb.ar1("t")], fixed | {"Intercept": 0.7}
    )
    return model, bf.autoregression(
        lambda effect: log_pdf(y[:, None], 0.7 + effect, *fixed.values())
    )


def split_levels(rng):
    """A robust regression in which several levels each have a few rows that disagree."""
    sizes = np.r_[30, rng.integers(2, 4, rng.integers(2, 8))]
    level = np.repeat(np.arange(len(sizes)), sizes)
    y = rng.normal(0, 0.5, len(level)) + (level > 0) * rng.uniform(3, 7, len(sizes))[level] * (
        -1.0
    ) ** np.arange(len(level))
    log_pdf, own, _ = FAMILIES["student_t"]
    (sigmas, prior), (means, step) = own["sigma"].grid(80), np.linspace(-20, 20, 2001, retstep=True)
    members = np.eye(len(sizes))[level].T
    cube = np.array([members @ log_pdf(y[:, None], means, sigma) for sigma in sigmas])
    cube += stats.norm.logpdf(means, 0, bf.WIDE) + np.log(step)
    by_level = special.logsumexp(cube, 2)
    log_masses = by_level.sum(1) + prior
    marginals = {"sigma": (sigmas, log_masses)}
    for k in (1, len(sizes) - 1):
        given = cube[:, k] + (log_masses - by_level[:, k])[:, None]
        marginals[f"C(level)[{k}]"] = means, special.logsumexp(given, 0)
    return _model("student_t", "y ~ 0 + C(level)", {"y": y, "level": level}, own), bf.Truth(
        marginals
    )


class Layout:
    """Rows in areas, times, groups and the plane, whose response varies on several scales."""

    ROWS, SIDE = 56, 5

    def __init__(self, rng):
        count = self.SIDE**2
        self.area = rng.choice(count, self.ROWS, p=rng.dirichlet(np.full(count, 0.7)))
        self.t = np.arange(self.ROWS) // rng.choice([1, 2])
        self.g = rng.choice(9, self.ROWS, p=rng.dirichlet(np.full(9, 0.5)))
        self.x = rng.exponential(size=self.ROWS) - 1
        self.sites = rng.beta(1.5, 2.5, (self.ROWS, 2))
        self.times = np.unique(self.t).astype(float)
        self.graph = fb.Graph.from_edges(dense.lattice_edges(self.SIDE))
        self.laplacian = dense.laplacian(count, dense.lattice_edges(self.SIDE))
        self.icar = dense.between(dense.icar_covariance(self.laplacian), self.area)
        self.lags = np.abs(np.subtract.outer(self.t, self.t))
        self.rng = rng

    def signal(self, along):
        """A slow wave and a fast one, of random sizes."""
        along = (along - along.min()) / np.ptp(along)
        slow, fast = self.rng.choice([0, 0.5, 1.5], 2)
        return slow * np.sin(5 * along) + fast * np.sin(self.rng.uniform(25, 70) * along)

    def levels(self, codes):
        """Effects with heavy tails."""
        return self.rng.choice([0, 0.3, 1]) * self.rng.standard_t(2, codes.max() + 1)[codes]

    def walk(self, order, period=None):
        return dense.between(dense.walk_covariance(order, self.times, period), self.t)

    def field(self):
        """A Matérn term, and its covariance for a stack of ranges."""
        side, ids = np.linspace(-0.5, 1.5, 13), np.arange(169).reshape(13, 13)
        a, b, c, d = (q.ravel() for q in (ids[:-1, :-1], ids[1:, :-1], ids[1:, 1:], ids[:-1, 1:]))
        vertices = np.stack(np.meshgrid(side, side, indexing="ij"), -1).reshape(-1, 2)
        mesh = fb.Mesh(vertices, np.r_[np.c_[a, b, c], np.c_[a, c, d]])
        mass, stiffness = dense.finite_elements(mesh)
        values, vectors = np.linalg.eigh(stiffness / np.sqrt(np.outer(mass, mass)))
        rows = dense.barycentric(mesh, self.sites) / np.sqrt(mass) @ vectors

        def covariance(range_):
            kappa_squared = 8 / range_**2
            return (
                rows * (4 * np.pi * kappa_squared / (kappa_squared + values.clip(0)) ** 2) @ rows.T
            )

        return fb.matern(["east", "north"], mesh, name="u"), covariance


SD, RHO, RANGE = bf.scale(), bf.uniform(-1, 1), bf.positive(1, 0.6)


def _crossed(at):
    g, area = dense.same(at.g), dense.same(at.area)
    terms = [fb.iid("g"), fb.iid("area")]
    signal = at.levels(at.g) + at.levels(at.area)
    return terms, {"g.sd": SD, "area.sd": SD}, lambda a, b: a**2 * g + b**2 * area, signal


def _slopes(at):
    def covariance(a, b, r):
        return dense.same(at.g) * (
            a**2 + a * b * r * np.add.outer(at.x, at.x) + b**2 * np.outer(at.x, at.x)
        )

    axes = {"g.sd": SD, "g.x.sd": SD, "g.cor(Intercept,x)": bf.uniform(-1, 1, fb.LKJ(1))}
    return "(x | g)", axes, covariance, at.levels(at.g) + at.levels(at.g) * at.x


def _one_scale(term, unit, signal):
    return [term], {f"{term.name}.sd": SD}, lambda sd: sd**2 * unit, signal


def _bym2(at):
    def covariance(sd, mix):
        return sd**2 * ((1 - mix) * dense.same(at.area) + mix * at.icar)

    axes = {"area.sd": SD, "area.mix": bf.uniform()}
    return [fb.bym2("area", at.graph)], axes, covariance, at.signal(at.area) + at.levels(at.area)


def _leroux(at):
    values, vectors = np.linalg.eigh(at.laplacian)
    rows, axes = vectors[at.area], {"area.sd": SD, "area.mix": bf.uniform()}

    def covariance(sd, mix):
        return rows * (sd**2 / (1 - mix + mix * values.clip(0))) @ rows.T

    return [fb.leroux("area", at.graph)], axes, covariance, at.signal(at.area)


def _rw2(at):
    line, unit = bf.WIDE * (at.t - at.times.mean()), at.walk(2)
    return (
        [fb.rw2("t")],
        {"t.sd": bf.scale(high=6)},
        lambda sd: sd**2 * unit + np.outer(line, line),
        at.signal(at.t),
    )


def _powers(rho, lags):
    return (rho[:, 0] ** np.arange(lags.max() + 1))[:, lags]


def _ar1(at, replicate=None):
    copies = dense.same(at.g) if replicate else 1
    signal = at.signal(at.t) + at.rng.choice([0, 0.8]) * (-1.0) ** at.t
    axes = {"t.sd": SD, "t.rho": RHO}
    return (
        [fb.ar1("t", replicate=replicate)],
        axes,
        lambda sd, rho: sd**2 * copies * _powers(rho, at.lags),
        signal,
    )


def _kron(at):
    term = fb.kron(fb.icar("area", at.graph), fb.ar1("t"), name="u")
    axes, signal = {"u.sd": SD, "u.rho": RHO}, at.signal(at.area) * at.signal(at.t)
    return [term], axes, lambda sd, rho: sd**2 * at.icar * _powers(rho, at.lags), signal


def _matern(at):
    term, unit = at.field()
    axes = {"u.sd": SD, "u.range": RANGE}
    return [term], axes, lambda sd, range_: sd**2 * unit(range_), at.signal(at.sites[:, 0])


def _matern_and_walk(at):
    (term, unit), walk = at.field(), at.walk(1)
    axes, signal = (
        {"u.sd": SD, "u.range": RANGE, "t.sd": SD},
        at.signal(at.sites[:, 0]) + at.signal(at.t),
    )
    return [term, fb.rw1("t")], axes, lambda a, range_, b: a**2 * unit(range_) + b**2 * walk, signal


def _walk_and_noise(at):
    walk, own = at.walk(1), dense.same(at.t // 2)
    terms, axes = [fb.rw1("t"), fb.iid(at.t // 2, name="pair")], {"t.sd": SD, "pair.sd": SD}
    return terms, axes, lambda a, b: a**2 * walk + b**2 * own, at.signal(at.t)


def _known(at):
    markers = at.rng.normal(size=(25, 12)) * at.rng.lognormal(0, 1.5, 12)
    kinship = markers @ markers.T / (markers**2).sum(1).mean()
    term = fb.known("area", covariance=kinship, labels=range(25))
    signal = (markers / markers.std(0))[at.area, at.rng.integers(12)]
    return _one_scale(term, dense.between(kinship, at.area), signal)


def _gmrf(at):
    values, vectors = np.linalg.eigh(at.laplacian)
    rows, normal = vectors[at.area], stats.norm(0, 2)
    mixture = fb.Mixture([np.eye(25), at.laplacian], np.exp)
    term = fb.gmrf(
        "area", precision=mixture, init={"a": 0, "b": 0}, log_prior=lambda _: 0.0, labels=range(25)
    )
    axes = dict.fromkeys(
        ["area.a", "area.b"], bf.Axis(fb.Normal(0, 2), lambda t: t, normal.logpdf, -7, 7)
    )
    return (
        [term],
        axes,
        lambda a, b: rows / (np.exp(a) + np.exp(b) * values.clip(0)) @ rows.T,
        at.signal(at.area),
    )


# Each gives terms or a bar, their parameters, the rows' covariance given those, and a signal.
TERMS = {
    "crossed": _crossed,
    "slopes": _slopes,
    "by": lambda at: _one_scale(
        fb.iid("g", by="x"), dense.same(at.g) * np.outer(at.x, at.x), at.levels(at.g) * at.x
    ),
    "icar": lambda at: _one_scale(fb.icar("area", at.graph), at.icar, at.signal(at.area)),
    "bym2": _bym2,
    "leroux": _leroux,
    "rw1": lambda at: _one_scale(fb.rw1("t"), at.walk(1), at.signal(at.t)),
    "rw2": _rw2,
    "cyclic rw2": lambda at: _one_scale(
        fb.rw2("t", cyclic=len(at.times)), at.walk(2, len(at.times)), at.signal(at.t)
    ),
    "ar1": _ar1,
    "replicate": partial(_ar1, replicate="g"),
    "kron": _kron,
    "matern": _matern,
    "matern and rw1": _matern_and_walk,
    "rw1 and iid": _walk_and_noise,
    "known": _known,
    "gmrf": _gmrf,
}


def structured(name, rng):
    """A Gaussian model with these terms, whose noise is skewed or has heavy tails."""
    at = Layout(rng)
    terms, axes, covariance, signal = TERMS[name](at)
    noise = rng.standard_t(3, at.ROWS) if rng.random() < 0.5 else rng.exponential(size=at.ROWS)
    y, axes = signal + rng.choice([0.2, 0.6]) * noise, axes | {"sigma": bf.scale()}
    data = {"y": y, "area": at.area, "t": at.t, "g": at.g, "x": at.x}
    data["east"], data["north"] = at.sites.T
    likelihood = bf.gaussian_likelihood(
        y, lambda *p: covariance(*p[:-1]) + p[-1] ** 2 * np.eye(at.ROWS) + bf.WIDE**2
    )
    formula, latent = (f"y ~ {terms}", ()) if isinstance(terms, str) else ("y ~ 1", terms)
    return _model("gaussian", formula, data, axes, latent), bf.by_importance(axes, likelihood)


KINDS = {
    **{f"groups, {name}": partial(groups, name) for name in FAMILIES},
    **{f"regression, {name}": partial(regression, name) for name in FAMILIES},
    **{
        f"series, {name}": partial(hidden_series, name)
        for name in FAMILIES
        if name not in ("gaussian", "lognormal")
    },
    "split levels": split_levels,
    **{f"terms, {name}": partial(structured, name) for name in TERMS},
    **gauntlet_predictors.KINDS,
}


def draw(kind, seed):
    """Return a model and its truth, which is None where the brute force is not precise enough."""
    return KINDS[kind](np.random.default_rng([seed, *kind.encode()]))


def faults(fit, truth):
    """Say what a fit gets wrong."""
    rows = fit.summary()
    if "last" in truth.marginals:
        rows.loc["last"] = fit.predict(kind="link").iloc[-1]
    for name in truth.marginals:
        for column, (low, high) in BANDS.items():
            if not low < (below := truth.below(name, rows.loc[name, column])) < high:
                yield f"{below:.3f} lies below the {column} of {name}"
    if abs(error := fit.log_evidence - truth.log_evidence) > EVIDENCE:
        yield f"the log evidence is off by {error:.2f}"


def judge(model, truth, method, seed):
    """Return "right", "flagged" or "silently wrong", and the reasons."""
    try:
        with warnings.catch_warnings(action="ignore"):
            fit = model.fit(method, seed=seed, threads=1, progress=False)
    except fb.FitError as error:
        return "flagged", [str(error)]
    if not fit.converged:
        return "flagged", fit.diagnostics
    found = list(faults(fit, truth))
    return "silently wrong" if found else "right", found
