"""Posteriors of small models by quadrature and importance sampling, with nothing from Filbert."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats

import filbert as fb

WIDE = 10.0  # the prior sd of a coefficient


@dataclass
class Truth:
    """Each quantity's values with their log masses, whose sum is the evidence."""

    marginals: dict

    @property
    def log_evidence(self):
        return special.logsumexp(next(iter(self.marginals.values()))[1])

    def below(self, name, limit):
        values, log_masses = self.marginals[name]
        distinct, places = np.unique(values, return_inverse=True)
        masses = np.bincount(places.ravel(), special.softmax(log_masses).ravel())
        return np.interp(limit, distinct, masses.cumsum() - masses / 2)


@dataclass
class Axis:
    """A parameter's prior, here and in Filbert, on a scale without bounds from `low` to `high`."""

    prior: object
    value: object
    log_density: object
    low: float
    high: float

    def grid(self, count):
        """Return values, and the log of their prior masses."""
        points, step = np.linspace(self.low, self.high, count, retstep=True)
        return self.value(points), self.log_density(points) + np.log(step)


def scale(low=-9.0, high=4.0):
    def log_density(t):
        return np.log(2) + stats.t.logpdf(np.exp(t), 3) + t

    return Axis(fb.HalfStudentT(3, 1), np.exp, log_density, low, high)


def positive(median, sd):
    centre = np.log(median)
    density = stats.norm(centre, sd).logpdf
    return Axis(fb.LogNormal(centre, sd), np.exp, density, centre - 4.5 * sd, centre + 4.5 * sd)


def uniform(low=0, high=1, prior=None, reach=9.0):
    def value(t):
        return low + (high - low) * special.expit(t)

    return Axis(prior or fb.Beta(1, 1), value, stats.logistic.logpdf, -reach, reach)


def coefficient(reach=4.0, sd=WIDE):
    return Axis(fb.Normal(0, sd), lambda t: t, stats.norm(0, sd).logpdf, -reach, reach)


def _peaks(log_density, starts):
    """Yield the distinct maxima that the starts lead to, with their covariances."""
    size, found = starts.shape[1], []
    steps = 1e-4 * np.r_[np.eye(size), -np.eye(size)]

    def falling(point):
        values = log_density(np.r_[[point], point + steps])
        return -values[0], (values[1 + size :] - values[1 : 1 + size]) / 2e-4

    for start in starts:
        point = optimize.minimize(falling, start, jac=True, method="L-BFGS-B", tol=1e-6).x
        curvature = np.array([falling(point + 10 * step)[1] for step in steps])
        values, vectors = np.linalg.eigh((curvature[:size] - curvature[size:]) / 2e-3)
        if all((point - known) @ precision @ (point - known) > 1 for known, precision in found):
            found.append((point, vectors * np.abs(values).clip(0.1) @ vectors.T))
            yield point, np.linalg.inv(found[-1][1])


def by_importance(axes, log_likelihood, hints=(), draws=12_000):
    """Sample a mixture of t distributions that starts at every peak and adapts to the weights."""
    rng, size = np.random.default_rng(0), len(axes)

    def values_at(points):
        return [
            axis.value(t.clip(axis.low - 8, axis.high + 8))
            for axis, t in zip(axes.values(), points.T, strict=True)
        ]

    def log_density(points):
        prior = sum(axis.log_density(t) for axis, t in zip(axes.values(), points.T, strict=True))
        with np.errstate(all="ignore"):
            return np.nan_to_num(prior + log_likelihood(*values_at(points)), nan=-1e9).clip(-1e9)

    low, high = np.array([(axis.low, axis.high) for axis in axes.values()]).T
    spread = low + (high - low) * stats.qmc.Sobol(size, seed=0).random(512)
    best = spread[np.argsort(-log_density(spread))[:48:4]]
    peaks = list(_peaks(log_density, np.r_[np.reshape(hints, (-1, size)), best]))
    parts = [(point, 1.5 * covariance) for point, covariance in peaks]
    # Where two variances can stand in for each other, a thin arm runs far out along an axis.
    top = max((point for point, _ in peaks), key=lambda point: log_density(point[None])[0])
    for k, pull in itertools.product(range(size), (-6, -4, -2.5, 2.5, 5)):
        start = top + pull * np.eye(size)[k]

        def tethered(points, k=k, place=start[k]):
            return log_density(points) - 2 * (points[:, k] - place) ** 2

        for point, covariance in _peaks(tethered, start[None]):
            if np.diff(log_density(np.array([point, top])))[0] < 12:
                parts.append((point, 2 * covariance))
    shares = np.full(len(parts), 1 / len(parts))
    for count in (draws // 6, draws // 6, draws // 6, draws):
        laws = [stats.multivariate_t(*part, df=4, seed=rng) for part in parts]
        counts = np.maximum(2, (count * shares).round().astype(int))
        points = np.vstack(
            [law.rvs(n).reshape(n, size) for law, n in zip(laws, counts, strict=True)]
        )
        proposals = np.array([law.logpdf(points) for law in laws]) + np.log(counts)[:, None]
        log_masses = log_density(points) - special.logsumexp(proposals, 0)
        claims = special.softmax(proposals, 0) * special.softmax(log_masses)
        shares = 0.85 * claims.sum(1) + 0.15 / len(parts)
        for k, claim in enumerate(claims):
            if claim.sum() ** 2 > 20 * (claim @ claim) > 1e-100:
                parts[k] = claim @ points / claim.sum(), np.cov(points.T, aweights=claim, ddof=0)
    if 1 / (special.softmax(log_masses) ** 2).sum() < draws / 20:
        return None
    return Truth({name: (v, log_masses) for name, v in zip(axes, values_at(points), strict=True)})


def gaussian_likelihood(y, covariance):
    """For a function that gives a stack of covariances, of parameters shaped (point, 1, 1)."""

    def of_block(parameters):
        # With y as a further row, the factor's last row is the whitened y.
        bordered = np.full((parameters.shape[1], len(y) + 1, len(y) + 1), 1e30)
        bordered[:, :-1, :-1], bordered[:, -1, :-1] = covariance(*parameters[..., None, None]), y
        diagonal = np.einsum("kii->ki", bordered)
        diagonal *= 1 + 1e-10
        root = np.linalg.cholesky(bordered)
        half_log_determinant = np.log(np.einsum("kii->ki", root)[:, :-1]).sum(1)
        return stats.norm.logpdf(root[:, -1, :-1]).sum(1) - half_log_determinant

    def log_likelihood(*parameters):
        blocks = np.array_split(np.array(parameters), 1 + len(parameters[0]) // 200, axis=1)
        return np.concatenate([of_block(block) for block in blocks])

    return log_likelihood


def random_intercepts(log_pdf, groups, own):
    """Integrate each group's eta over one fine grid. `own` names at most one family parameter.

    `log_pdf(eta, *parameters)` has a row for each observation. "last" is the last group's eta.
    """
    eta, step = np.linspace(-13, 13, 521, retstep=True)
    means, (sds, of_sds) = eta[160:361], scale(-7, 3).grid(51)
    values, of_values = next(iter(own.values())).grid(60) if own else ([None], np.zeros(1))
    kernels = np.exp((-0.5 * ((eta - means[:, None, None]) / sds[:, None]) ** 2).clip(-300))
    kernels = (
        kernels / np.maximum(kernels.sum(2), sds * np.sqrt(2 * np.pi) / step)[..., None]
    ).reshape(-1, len(eta))
    prior = (stats.norm.logpdf(means, 0, WIDE)[:, None] + np.log(step) + of_sds).ravel()
    members = np.eye(groups.max() + 1)[groups].T
    log_masses, of_last = [], []
    for value, of_value in zip(values, of_values, strict=True):
        by_group = members @ log_pdf(eta, *([value] if own else [])).clip(-1e6)
        tops = by_group.max(1, keepdims=True)
        shapes = np.exp((by_group - tops).clip(-200))
        integrals = kernels @ shapes.T
        log_masses.append(np.log(integrals).sum(1) + tops.sum() + prior + of_value)
        top = log_masses[-1].max()
        weights = (
            np.exp((log_masses[-1] - top).clip(-60))
            / integrals[:, -1]
            * (log_masses[-1] > top - 60)
        )
        of_last.append(np.log(weights @ kernels * shapes[-1] + 1e-300) + top)
    cube = np.reshape(log_masses, (len(values), len(means), len(sds)))
    marginals = {"g.sd": (sds, special.logsumexp(cube, (0, 1)))}
    marginals["Intercept"] = means, special.logsumexp(cube, (0, 2))
    marginals["last"] = eta, special.logsumexp(of_last, 0)
    return Truth(marginals | dict.fromkeys(own, (values, special.logsumexp(cube, (1, 2)))))


def _transitions(effect, rho):
    step, variance = effect[1] - effect[0], 1 - rho**2
    if variance > 0.7 * step**2:
        return special.softmax(
            (-0.5 * (effect - rho * effect[:, None]) ** 2 / variance).clip(-100), 1
        )
    # A normal narrower than the grid: moves to the two neighbours have its mean and variance.
    drift, spread = (abs(rho) - 1) * effect / (2 * step), variance / (2 * step**2)
    moves = np.diag((spread + drift)[:-1], 1) + np.diag((spread - drift)[1:], -1)
    return (moves + np.diag(1 - moves.sum(1)))[:, :: 1 if rho > 0 else -1]


def autoregression(log_pdf):
    """Run the forward algorithm over a grid of the standardised effect, for each sd and rho."""
    effect = np.linspace(-5.5, 5.5, 141)
    (sds, of_sds), (rhos, of_rhos) = scale(-6, 1.6).grid(64), uniform(-1, 1, reach=12).grid(81)
    rows = np.stack([log_pdf(sd * effect) for sd in sds], 1)  # time, sd, effect
    tops = rows.max(2, keepdims=True)
    rows = np.exp((rows - tops).clip(-100))
    log_masses = []
    for rho in rhos:
        moves = _transitions(effect, rho)
        state, total = special.softmax(-0.5 * effect**2), tops.sum((0, 2))
        for row in rows:
            state = state * row
            total = total + np.log(state.sum(1))
            state = state / state.sum(1, keepdims=True) @ moves
        log_masses.append(total)
    square = np.array(log_masses) + of_sds + of_rhos[:, None]
    return Truth(
        {"t.sd": (sds, special.logsumexp(square, 0)), "t.rho": (rhos, special.logsumexp(square, 1))}
    )
