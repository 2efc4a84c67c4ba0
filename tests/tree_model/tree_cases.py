"""Simulated data for the tree model's tests, and slow dense versions of its mathematics."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

import filbert as fb

PATHS = [f"r.{block}.{code}" for block in "abc" for code in (1, 2, 3)]
SHIFTS = {"r": 0.4, "r.b": 0.8, "r.c.2": -1.0}


def ancestors(tree, labels):
    """Mark, for each label, the nodes on its way to the root."""
    parent = dict(tree.edges[["child", "parent"]].itertuples(index=False))
    marks = np.zeros((len(labels), len(tree)))
    for row, node in enumerate(labels):
        while node is not None:
            marks[row, tree.nodes.get_loc(node)], node = 1, parent.get(node)
    return marks


@dataclass
class Study:
    """Matched sets. `members` is (set, member, column), with the case first."""

    tree: fb.Tree
    outcome: np.ndarray
    members: np.ndarray
    k: int
    beta: pd.DataFrame

    @property
    def differences(self):
        return self.members[:, :1] - self.members[:, 1:]

    @property
    def x(self):
        return self.differences[:, 0, : self.k]

    @property
    def w(self):
        return self.differences[:, 0, self.k :]

    def pairs(self, **options):
        return fb.TreeModel(self.tree, self.outcome, self.x, self.w, **options)

    def table(self):
        sets, size, columns = self.members.shape
        names = [f"x{j + 1}" if j < self.k else f"w{j + 1 - self.k}" for j in range(columns)]
        return pd.DataFrame(self.members.reshape(-1, columns), columns=names).assign(
            outcome=np.repeat(self.outcome, size),
            stratum=np.repeat(np.arange(sets), size),
            case=np.tile(np.arange(size) == 0, sets),
        )

    def sets(self, table=None, **options):
        table = self.table() if table is None else table
        arguments = {
            "exposures": [name for name in table if name[0] == "x"],
            "covariates": [name for name in table if name[0] == "w"],
            **{role: role for role in ("outcome", "stratum", "case")},
        }
        return fb.TreeModel.from_sets(self.tree, table, **arguments | options)


def simulate(n=1500, k=2, m=2, *, controls=1, seed=0, tree=None, shifts=SHIFTS, confounding=0.5):
    rng = np.random.default_rng(seed)
    tree = tree or fb.Tree.from_paths(PATHS)
    effect = ancestors(tree, tree.leaves) @ [shifts.get(node, 0) for node in tree.nodes]
    beta = np.outer(effect, (-0.5) ** np.arange(k))
    theta = rng.normal(0.3, 0.2, (len(beta), m))
    leaf = rng.integers(len(beta), size=n)
    z = rng.normal(size=(n, controls + 1, k + m))
    if m:
        z[..., k] = confounding * z[..., 0] + np.sqrt(1 - confounding**2) * z[..., k]
    score = np.einsum("ijc,ic->ij", z, np.hstack([beta, theta])[leaf])
    order = np.argsort(-score - rng.gumbel(size=score.shape), axis=1)
    order[:, 1:] = np.sort(order[:, 1:], axis=1)
    members = np.take_along_axis(z, order[..., None], axis=1)
    return Study(tree, tree.leaves.to_numpy()[leaf], members, k, pd.DataFrame(beta, tree.leaves))


def predictor_moments(study, q, z):
    """Return the mean and the variance of each row of `z` times its coefficients, node by node."""
    x, w, p = z[:, : study.k], z[:, study.k :], q.inclusion
    above = ancestors(study.tree, study.outcome)
    slab = x @ q.slab_mean.T
    variance = p * np.einsum("ia,uab,ib->iu", x, q.slab_cov, x) + p * (1 - p) * slab**2
    variance += np.einsum("ia,uab,ib->iu", w, q.covariate_cov, w)
    return (above * (p * slab + w @ q.covariate_mean.T)).sum(1), (above * variance).sum(1)


def _divergence(mean, covariance, variance):
    if not len(mean):
        return 0
    log_prior = stats.norm(0, np.sqrt(variance)).logpdf(mean).sum()
    entropy = np.linalg.slogdet(2 * np.pi * np.e * covariance)[1] / 2
    return np.trace(covariance) / (2 * variance) - log_prior - entropy


def dense_elbo(study, q, priors=((1, 1), (1, 1))):
    """Return the expected log joint density plus the entropy, with the likelihood bounded."""
    controls = np.moveaxis(study.differences, 1, 0)
    if len(controls) == 1:
        mean, variance = predictor_moments(study, q, controls[0])
        total = np.sum(mean / 2 - np.log(2 * np.cosh(np.sqrt(mean**2 + variance) / 2)))
    else:
        centred = study.members - study.members.mean(axis=1, keepdims=True)
        moments = [predictor_moments(study, q, z) for z in np.moveaxis(centred, 1, 0)]
        mean, variance = np.moveaxis(moments, 1, 0)
        total = special.log_softmax(mean, axis=0)[0].sum() - variance.sum() / 4
    log_in, log_out = special.digamma([q.a, q.b]) - special.digamma(q.a + q.b)
    for u, f in enumerate(q.levels.get_indexer(study.tree.levels)):
        p, spike = q.inclusion[u], q.spike_var[u] * np.eye(study.k)
        total += p * (log_in[f] - _divergence(q.slab_mean[u], q.slab_cov[u], q.tau[f]))
        total += (1 - p) * (log_out[f] - _divergence(np.zeros(study.k), spike, q.tau[f]))
        total += special.entr([p, 1 - p]).sum()
        total -= _divergence(q.covariate_mean[u], q.covariate_cov[u], q.omega[f])
    for f, (a, b) in enumerate(priors):
        total += (a - 1) * log_in[f] + (b - 1) * log_out[f] - special.betaln(a, b)
        total += stats.beta(q.a[f], q.b[f]).entropy()
    return total


class DensePosterior:
    """The Laplace approximation for one set of included nodes, at its own mode."""

    def __init__(self, study):
        self.k, self.d = study.k, study.members.shape[2]
        self.z, self.level = study.differences, study.tree.levels.to_numpy()
        self.leaf = study.tree.leaves.get_indexer(study.outcome)
        self.above = ancestors(study.tree, study.tree.leaves)
        self.is_leaf = study.tree.nodes.isin(study.tree.leaves)
        self.mean = np.zeros((len(self.above), self.d))

    def _derivatives(self):
        odds = np.exp(-np.einsum("ijc,ic->ij", self.z, self.mean[self.leaf]))
        total = 1 + odds.sum(axis=1, keepdims=True)
        weighted = self.z * (odds / total)[..., None]
        average = weighted.sum(axis=1)
        spread = weighted.transpose(0, 2, 1) @ self.z - average[:, :, None] * average[:, None, :]
        member = np.equal.outer(np.arange(len(self.above)), self.leaf).astype(float)
        blocks = np.tensordot(member, spread, 1)
        curvature = np.einsum("vw,vab->vawb", np.eye(len(blocks)), blocks)
        return (
            -np.log(total).sum(),
            (member @ average).ravel(),
            curvature.reshape(self.mean.size, -1),
        )

    def fit(self, included, tau, omega, scatter=0):
        """Return the log evidence, and the mean and sd by (leaf, column)."""
        by_node = [
            included * np.take(tau, self.level) + scatter * self.is_leaf,
            np.take(omega, self.level),
        ]
        sd = np.sqrt(np.repeat(by_node, [self.k, self.d - self.k], axis=0).T.ravel())
        design = np.kron(self.above, np.eye(self.d)) * sd
        for _ in range(30):
            value, gradient, curvature = self._derivatives()
            precision = design.T @ curvature @ design + np.eye(len(sd))
            white = np.linalg.solve(
                precision, design.T @ (gradient + curvature @ self.mean.ravel())
            )
            previous, self.mean = self.mean, (design @ white).reshape(self.mean.shape)
            if np.abs(self.mean - previous).max() < 1e-6:
                break
        variance = np.einsum("ij,ji->i", design, np.linalg.solve(precision, design.T))
        evidence = value - (white @ white + np.linalg.slogdet(precision)[1]) / 2
        return evidence, self.mean, np.sqrt(variance).reshape(self.mean.shape)


def quick_fit(model, **options):
    return model.fit(**{"seed": 1, "restarts": 2, "draws": 100, "progress": False} | options)


def assert_same_fit(fit, other, rtol=0.0):
    np.testing.assert_allclose(fit.elbo, other.elbo, rtol=rtol)
    for table in ("exposure_effects", "covariate_effects", "group_effects"):
        got, want = getattr(fit, table)(), getattr(other, table)()
        np.testing.assert_allclose(got, want, rtol=rtol, atol=rtol)
    np.testing.assert_allclose(fit.nodes.inclusion, other.nodes.inclusion, atol=rtol, rtol=0)
