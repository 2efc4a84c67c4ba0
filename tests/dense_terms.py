"""Every term beside its definition in dense algebra."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.linalg import block_diag, null_space
from scipy.sparse.csgraph import connected_components
from scipy.stats import Covariance, multivariate_normal

import filbert as fb

ROWS = 90
SIGMA = 0.7
COEFFICIENT_SD = 2.0


def laplacian(size, edges):
    adjacency = np.zeros((size, size))
    for a, b in edges:
        adjacency[a, b] = adjacency[b, a] = 1
    return np.diag(adjacency.sum(axis=1)) - adjacency


def on_subspace(precision, constraints):
    basis = null_space(np.atleast_2d(constraints))
    return basis @ np.linalg.solve(basis.T @ precision @ basis, basis.T)


def scaled(covariance):
    return covariance / np.exp(np.log(np.diag(covariance)).mean())


def icar_covariance(structure):
    result = np.eye(len(structure))
    count, component = connected_components(structure != 0)
    for nodes in (np.flatnonzero(component == k) for k in range(count)):
        if len(nodes) > 1:
            block = np.ix_(nodes, nodes)
            result[block] = scaled(on_subspace(structure[block], np.ones(len(nodes))))
    return result


def walk_precision(order, times, period=None):
    size = len(times)
    gaps = np.diff(times, append=times[0] + period) if period else np.diff(times)
    slopes = (np.roll(np.eye(size), 1, axis=1) - np.eye(size))[: len(gaps)] / gaps[:, None]
    if order == 1:
        return slopes.T @ (gaps[:, None] * slopes)
    count = size if period else size - 2
    bends = (np.roll(slopes, -1, axis=0) - slopes)[:count]
    return bends.T @ (bends / ((gaps + np.roll(gaps, -1))[:count, None] / 2))


def walk_covariance(order, times, period=None):
    constraints = np.vander(times - times.mean(), 1 if period else order).T
    return scaled(on_subspace(walk_precision(order, times, period), constraints))


def ar1_covariance(times, rho):
    return rho ** np.abs(np.subtract.outer(times, times))


def finite_elements(mesh):
    mass, stiffness = np.zeros(len(mesh.vertices)), np.zeros((len(mesh.vertices),) * 2)
    for corners in mesh.triangles:
        affine = np.column_stack([np.ones(3), mesh.vertices[corners]])
        area, gradients = abs(np.linalg.det(affine)) / 2, np.linalg.inv(affine)[1:]
        mass[corners] += area / 3
        stiffness[np.ix_(corners, corners)] += area * gradients.T @ gradients
    return mass, stiffness


def matern_covariance(mesh, range_):
    mass, stiffness = finite_elements(mesh)
    kappa_squared = 8 / range_**2
    inverse = np.linalg.inv(kappa_squared * np.diag(mass) + stiffness)
    return 4 * np.pi * kappa_squared * inverse @ np.diag(mass) @ inverse


def barycentric(mesh, points):
    design = np.zeros((len(points), len(mesh.vertices)))
    for corners in mesh.triangles:
        affine = np.column_stack([np.ones(3), mesh.vertices[corners]])
        weights = np.column_stack([np.ones(len(points)), points]) @ np.linalg.inv(affine)
        inside = (weights >= 0).all(axis=1)
        design[np.ix_(inside, corners)] = weights[inside]
    return design


def lattice_edges(side):
    ids = np.arange(side * side).reshape(side, side)
    return np.r_[np.c_[ids[:-1].flat, ids[1:].flat], np.c_[ids[:, :-1].flat, ids[:, 1:].flat]]


def between(covariance, codes):
    return covariance[np.ix_(codes, codes)]


def same(codes):
    return np.equal.outer(codes, codes)


@dataclass
class Case:
    """A term called "u", and the covariance and mean that it gives the rows at `values`."""

    term: object
    values: dict
    covariance: np.ndarray
    mean: np.ndarray = field(default_factory=lambda: np.zeros(ROWS))
    formula: str = "y ~ 1"


_rng = np.random.default_rng(4)
# Components {0, 2, 3, 5}, {1, 4}, two triangles and a lone node.
EDGES = [
    (0, 2),
    (2, 3),
    (3, 5),
    (0, 5),
    (0, 3),
    (1, 4),
    (6, 7),
    (7, 8),
    (6, 8),
    (9, 10),
    (10, 11),
    (9, 11),
]
GRAPH = fb.Graph.from_edges(EDGES, nodes=range(13))
STRUCTURE = laplacian(13, EDGES)
TIMES = np.array([1.0, 2, 3, 7, 8, 10, 11, 15])
IRREGULAR = np.array([0.0, 0.31, 0.9, 1.0, 2.7, 3.05, 4.4, 6.0])
MESH = fb.Mesh.from_points([(0, 0), (1, 0), (0, 1), (1, 1)], max_edge=0.5)


def _levels(count):
    return _rng.permutation(np.arange(ROWS) % count)


AREA, TIME, GROUP, MANY = _levels(12), _levels(8), _levels(3), _levels(30)
AREA[AREA == 3] = 12  # node 3 has no data
X, SITES = _rng.normal(size=ROWS), _rng.uniform(size=(ROWS, 2))
DATA = pd.DataFrame(
    {"area": AREA, "t": TIMES[TIME], "s": IRREGULAR[TIME], "g": GROUP, "many": MANY, "x": X}
    | {"z": X**2, "east": SITES[:, 0], "north": SITES[:, 1], "y": _rng.normal(size=ROWS)}
)

_icar = between(icar_covariance(STRUCTURE), AREA)
_leroux = between(np.linalg.inv(0.3 * np.eye(13) + 0.7 * STRUCTURE), AREA)
_rw1, _rw2 = (between(walk_covariance(order, TIMES), TIME) for order in (1, 2))
_ar1 = between(ar1_covariance(TIMES, -0.6), TIME)
_design = barycentric(MESH, SITES)
_field = _design @ matern_covariance(MESH, 0.9) @ _design.T
_markers = _rng.normal(size=(13, 20))
_kinship = _markers @ _markers.T / 20


def _line(centred):
    return COEFFICIENT_SD**2 * np.outer(centred, centred)


def _unit(term, unit_covariance, fixed=0, **values):
    return Case(term, {"sd": 1.3, **values}, 1.3**2 * unit_covariance + fixed)


def _slopes(formula, correlation):
    sds = {"sd": 1.3, "x.sd": 0.5, "z.sd": 0.2}
    names = ["cor(Intercept,x)", "cor(Intercept,z)", "cor(x,z)"]
    values = sds | (dict(zip(names, correlation, strict=True)) if any(correlation) else {})
    matrix = np.eye(3)
    matrix[np.tril_indices(3, -1)] = matrix[np.triu_indices(3, 1)] = correlation
    rows = np.column_stack([np.ones(ROWS), X, X**2]) * list(sds.values())
    return Case(None, values, same(MANY) * (rows @ matrix @ rows.T), formula=formula)


def _known(covariance):
    return _unit(fb.known("area", covariance=covariance, name="u"), between(covariance, AREA))


def _many_components():
    edges = [(a + 36 * k, b + 36 * k) for k in range(5) for a, b in lattice_edges(6)]
    area = np.arange(ROWS) * 2
    term = fb.icar(area, fb.Graph.from_edges(edges), name="u")
    return _unit(term, between(icar_covariance(laplacian(180, edges)), area))


def _knots():
    knots = np.linspace(X.min(), X.max(), 6)
    shares = np.column_stack([np.interp(X, knots, unit) for unit in np.eye(6)])
    covariance = shares @ walk_covariance(2, knots) @ shares.T
    return _unit(fb.rw2("x", knots=6, name="u"), covariance, _line(X - knots.mean()))


def _weights(theta):
    return np.exp(theta[0]) * np.array([1 - theta[1], theta[1]])


def _precision(theta):
    return sp.csc_array(_weights(theta)[0] * np.eye(13) + _weights(theta)[1] * STRUCTURE)


def _precision_gradient(theta):
    return [_precision(theta), sp.coo_array(np.exp(theta[0]) * (STRUCTURE - np.eye(13)))]


def _mean(theta):
    return np.sin(theta[0] + theta[1] * np.arange(13))


def _log_prior(theta):
    return -0.5 * theta @ theta


def _user(g="area", rows=None, precision=_precision, **options):
    theta, rows = np.array([0.4, 0.7]), np.eye(13)[AREA] if rows is None else rows
    matrix = sp.csr_array(precision(theta)).toarray()
    covariance = on_subspace(matrix, options.get("constraints", np.zeros(13)))
    mean = covariance @ matrix @ options["mean"](theta) if "mean" in options else np.zeros(13)
    term = fb.gmrf(
        g,
        precision=precision,
        init={"a": 0, "b": 0.5},
        bounds={"b": (0, 1)},
        log_prior=_log_prior,
        name="u",
        **options,
    )
    copies = same(GROUP) if "replicate" in options else 1
    return Case(term, {"a": 0.4, "b": 0.7}, copies * (rows @ covariance @ rows.T), rows @ mean)


def _singular_user():
    structure = STRUCTURE + block_diag(np.zeros((12, 12)), 1)
    component = connected_components(STRUCTURE != 0)[1]
    sums = (component == np.arange(4)[:, None]) * 1.0
    mixed = np.triu(np.ones((4, 4))) @ sums
    return _user(precision=lambda theta: np.exp(theta.sum()) * structure, constraints=mixed)


def _kron(a, b, covariance, fixed=0, **values):
    return _unit(fb.kron(a, b, name="u"), covariance, fixed, **values)


# The centred lines of rw2 over t and over g, and the curve over g.
_along_t, _along_g = (np.outer(line, line) for line in (TIMES[TIME] - TIMES.mean(), GROUP - 1))
_rw2_g = between(walk_covariance(2, np.arange(3.0)), GROUP)
_SLOPE = {"slope.sd": 0.4}


def _two_curves(**options):
    return fb.kron(fb.rw2("t"), fb.rw2("g"), **options)


def _slopes_of_two_curves(copies=1, **options):
    lines = 0.4**2 * _along_t * _rw2_g + 0.6**2 * _rw2 * _along_g
    fixed = copies * (lines + COEFFICIENT_SD**2 * _along_t * _along_g)
    values = {"t.slope.sd": 0.4, "g.slope.sd": 0.6}
    return _unit(_two_curves(name="u", **options), copies * _rw2 * _rw2_g, fixed, **values)


def _by(term, covariance, average=True, **values):
    return _unit(term, covariance * np.outer(X, X), _line(X) if average else 0, **values)


def _user_by(constraints, average):
    case = _user(constraints=constraints, by="x")
    case.covariance = case.covariance * np.outer(X, X) + average * _line(X)
    return case


_centred_kinship = np.cov(_markers - _markers.mean(axis=0), bias=True)


CASES: dict[str, Callable[[], Case]] = {
    "iid": lambda: _unit(fb.iid("g", name="u"), same(GROUP)),
    "iid crossed": lambda: _unit(fb.iid(["g", "t"], name="u"), same(GROUP) * same(TIME)),
    "iid by": lambda: _unit(fb.iid(GROUP, by="x", name="u"), same(GROUP) * np.outer(X, X)),
    "slopes": lambda: _slopes("y ~ (1 + x + z | u)", [0.5, -0.3, 0.2]),
    "independent slopes": lambda: _slopes("y ~ (1 + x + z || u)", [0, 0, 0]),
    "icar": lambda: _unit(fb.icar("area", GRAPH, name="u"), _icar),
    "icar of many components": _many_components,
    "bym2": lambda: _unit(
        fb.bym2("area", GRAPH, name="u"), 0.3 * same(AREA) + 0.7 * _icar, mix=0.7
    ),
    "bym2 in many copies": lambda: _unit(
        fb.bym2("area", GRAPH, name="u", replicate="many"),
        (0.3 * same(AREA) + 0.7 * _icar) * same(MANY),
        mix=0.7,
    ),
    "leroux": lambda: _unit(fb.leroux("area", GRAPH, name="u"), _leroux, mix=0.7),
    "rw1": lambda: _unit(fb.rw1("t", name="u"), _rw1),
    "rw1 in few copies": lambda: _unit(fb.rw1("t", name="u", replicate="g"), _rw1 * same(GROUP)),
    "rw1 in many copies, by": lambda: _by(
        fb.rw1("t", name="u", replicate="many", by=X), _rw1 * same(MANY)
    ),
    "rw2 by an expression": lambda: _unit(
        fb.rw2("t", name="u", by="2 * x"),
        _rw2 * np.outer(2 * X, 2 * X),
        (1 + _along_t) * _line(2 * X),
    ),
    "bym2, by": lambda: _by(
        fb.bym2("area", GRAPH, name="u", by="x"), 0.3 * same(AREA) + 0.7 * _icar, mix=0.7
    ),
    "leroux, by": lambda: _by(fb.leroux("area", GRAPH, name="u", by="x"), _leroux, False, mix=0.7),
    "known, by": lambda: _by(
        fb.known("area", covariance=_kinship, name="u", by="x"), between(_kinship, AREA), False
    ),
    "known and centred, by": lambda: _by(
        fb.known("area", covariance=_centred_kinship, name="u", by="x"),
        between(_centred_kinship, AREA),
    ),
    "a factor with by": lambda: _by(
        fb.kron(fb.iid("g"), fb.rw1("t", by="x"), name="u"), same(GROUP) * _rw1
    ),
    "gmrf that sums to zero, by": lambda: _user_by(np.ones(13), average=True),
    "gmrf with another constraint, by": lambda: _user_by(np.eye(13)[0], average=False),
    "cyclic rw1": lambda: _unit(
        fb.rw1("t", cyclic=17, name="u"), between(walk_covariance(1, TIMES, 17), TIME)
    ),
    "rw2": lambda: _unit(fb.rw2("t", name="u"), _rw2, _line(TIMES[TIME] - TIMES.mean())),
    "rw2 in many copies": lambda: _unit(
        fb.rw2("t", name="u", replicate=MANY % 13),
        _rw2 * same(MANY % 13),
        _line(TIMES[TIME] - TIMES.mean()) * same(MANY % 13),
    ),
    "cyclic rw2": lambda: _unit(
        fb.rw2(DATA.s + 6.5 * GROUP, cyclic=6.5, name="u"),
        between(walk_covariance(2, IRREGULAR, 6.5), TIME),
    ),
    "rw2 on knots": _knots,
    "ar1": lambda: _unit(fb.ar1("t", name="u"), _ar1, rho=-0.6),
    "ar1 in continuous time": lambda: _unit(
        fb.ar1(DATA.s**1.5, name="u"), between(ar1_covariance(IRREGULAR**1.5, 0.6), TIME), rho=0.6
    ),
    "matern": lambda: _unit(fb.matern(["east", "north"], MESH, name="u"), _field, range=0.9),
    "matern in copies": lambda: _unit(
        fb.matern(SITES, MESH, name="u", replicate="g"), _field * same(GROUP), range=0.9
    ),
    "known precision": lambda: _unit(
        fb.known("area", precision=np.linalg.inv(_kinship), name="u"), between(_kinship, AREA)
    ),
    "known covariance": lambda: _known(_kinship),
    "known of low rank": lambda: _known(_markers[:, :5] @ _markers[:, :5].T),
    "known with twins and a constant": lambda: _known(
        block_diag(between(_kinship, np.arange(12) // 2), 0)
    ),
    "known, nearly singular": lambda: _known(
        np.exp(-(np.subtract.outer(range(13), range(13)) ** 2) / 60)
    ),
    "iid by iid": lambda: _kron(fb.iid("g"), fb.iid("t"), same(GROUP) * same(TIME)),
    "iid by rw1": lambda: _kron(fb.iid("g"), fb.rw1("t"), same(GROUP) * _rw1),
    "icar by iid": lambda: _kron(fb.icar("area", GRAPH), fb.iid("many"), _icar * same(MANY)),
    "icar by rw1": lambda: _kron(fb.icar("area", GRAPH), fb.rw1("t"), _icar * _rw1),
    "rw2 by icar": lambda: _kron(
        fb.rw2("t"), fb.icar("area", GRAPH), _icar * _rw2, 0.4**2 * _icar * _along_t, **_SLOPE
    ),
    "rw2 by iid": lambda: _kron(
        fb.rw2("t"), fb.iid("many"), _rw2 * same(MANY), 0.4**2 * same(MANY) * _along_t, **_SLOPE
    ),
    "matern by rw2": lambda: _kron(
        fb.matern(SITES, MESH),
        fb.rw2("t"),
        _field * _rw2,
        0.4**2 * _field * _along_t,
        range=0.9,
        **_SLOPE,
    ),
    "rw2 by rw2": _slopes_of_two_curves,
    "rw2 by rw2 in copies": lambda: _slopes_of_two_curves(same(MANY % 7), replicate=MANY % 7),
    "rw2 by rw2 without slopes": lambda: _unit(_two_curves(slopes=False, name="u"), _rw2 * _rw2_g),
    "leroux by two of rw2": lambda: _kron(
        fb.leroux("area", GRAPH),
        _two_curves(),
        _leroux * _rw2 * _rw2_g,
        _leroux * (0.16 * _along_t * _rw2_g + 0.36 * _rw2 * _along_g + 0.04 * _along_t * _along_g),
        **{"mix": 0.7, "t.slope.sd": 0.4, "g.slope.sd": 0.6, "t:g.slope.sd": 0.2},
    ),
    "matern by ar1": lambda: _kron(
        fb.matern(SITES, MESH), fb.ar1("t"), _field * _ar1, range=0.9, rho=-0.6
    ),
    "ar1 by ar1": lambda: _kron(
        fb.ar1("t"), fb.ar1("g"), _ar1 * ar1_covariance(GROUP, 0.3), **{"t.rho": -0.6, "g.rho": 0.3}
    ),
    "three factors": lambda: _kron(
        fb.kron(fb.leroux("area", GRAPH), fb.rw1("t")),
        fb.rw1("g"),
        _leroux * _rw1 * between(walk_covariance(1, np.arange(3.0)), GROUP),
        mix=0.7,
    ),
    "gmrf": _user,
    "gmrf mixture": lambda: _user(precision=fb.Mixture([np.eye(13), STRUCTURE], _weights)),
    "gmrf with its gradient": lambda: _user(
        precision_gradient=_precision_gradient, pattern=np.ones((13, 13))
    ),
    "gmrf with a design": lambda: _user(None, _design[:, :13], design=_design[:, :13]),
    "gmrf with a mean, in copies": lambda: _user(mean=_mean, replicate="g"),
    "gmrf with a mean off its constraint": lambda: _user(mean=_mean, constraints=np.arange(13.0)),
    "singular gmrf": _singular_user,
}


def model_of(case):
    priors = {"coefficients": fb.Normal(0, COEFFICIENT_SD)}
    return fb.Model(case.formula, DATA.assign(u=MANY), latent=case.term, priors=priors)


def point_of(case):
    return {f"u.{name}": value for name, value in case.values.items()} | {"sigma": SIGMA}


def dense_log_marginal(y, covariance, mean=None):
    total = covariance + COEFFICIENT_SD**2 + SIGMA**2 * np.eye(len(y))
    return multivariate_normal(mean, Covariance.from_cholesky(np.linalg.cholesky(total))).logpdf(y)


def gaussian_model(data, *terms, **priors):
    priors = {"coefficients": fb.Normal(0, COEFFICIENT_SD), "sigma": SIGMA, **priors}
    return fb.Model("y ~ 1", data, latent=terms, priors=priors)
