"""A simulated study of any size, with a column for every term and a response for every family."""

import math

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import special

import filbert as fb

ROWS_FOR_EACH_LEVEL = 10
TRIALS = 10


def gamma_noise(rng, eta):
    return rng.gamma(4, np.exp(eta) / 4)


def proportion(rng, eta):
    return rng.beta(30 * special.expit(eta), 30 * special.expit(-eta))


def zeroed(rng, counts):
    return counts * (rng.random(len(counts)) > 0.2)


# Each family's response, given the linear predictor.
RESPONSES = {
    "gaussian": lambda rng, eta: rng.normal(eta, 0.5),
    "lognormal": lambda rng, eta: rng.lognormal(eta, 0.5),
    "student_t": lambda rng, eta: eta + 0.5 * rng.standard_t(5, len(eta)),
    "binomial": lambda rng, eta: rng.binomial(TRIALS, special.expit(eta)),
    "beta_binomial": lambda rng, eta: rng.binomial(TRIALS, proportion(rng, eta)),
    "beta": proportion,
    "poisson": lambda rng, eta: rng.poisson(np.exp(eta)),
    "negative_binomial": lambda rng, eta: rng.poisson(gamma_noise(rng, eta)),
    "gamma": gamma_noise,
    "tweedie": lambda rng, eta: rng.gamma(2 * rng.poisson(np.exp(eta / 2)), np.exp(eta / 2) / 2),
    "zero_inflated_poisson": lambda rng, eta: zeroed(rng, rng.poisson(np.exp(eta))),
    "zero_inflated_negative_binomial": lambda rng, eta: zeroed(
        rng, rng.poisson(gamma_noise(rng, eta))
    ),
}


class Study:
    """Rows in the cells of a square lattice. A cell's number also serves as a group and a time."""

    def __init__(self, rows):
        self.rng = rng = np.random.default_rng(1)
        side = round(math.sqrt(rows / ROWS_FOR_EACH_LEVEL))
        self.cells = side**2
        ids = np.arange(self.cells).reshape(side, side)
        self.edges = np.r_[
            np.c_[ids[:-1].ravel(), ids[1:].ravel()], np.c_[ids[:, :-1].ravel(), ids[:, 1:].ravel()]
        ]
        self.graph = fb.Graph.from_edges(self.edges)
        links = sp.csr_array((np.ones(len(self.edges)), self.edges.T), shape=2 * [self.cells])
        self.adjacency = links + links.T
        self.laplacian = sp.diags_array(self.adjacency.sum(axis=0)) - self.adjacency

        cell, x = np.arange(rows) % self.cells, rng.normal(size=rows)
        east, north = (np.divmod(cell, side) + rng.random((2, rows))) / side
        surface = 0.5 * np.sin(6 * east) * np.cos(5 * north)
        self.eta = 1 + 0.2 * x + surface + rng.normal(0, 0.2, self.cells)[cell]
        columns = {"cell": cell, "x": x, "east": east, "north": north, "trials": TRIALS}
        self.data = pd.DataFrame(columns | {"year": rng.integers(4, size=rows)})

    def model(self, formula="y ~ x + (1 | cell)", family="poisson", latent=()):
        """Return a function that builds the model, so that simulating `y` is not timed."""
        name = family if isinstance(family, str) else family.name
        data = self.data.assign(y=RESPONSES[name](self.rng, self.eta))
        trials = "trials" if name in ("binomial", "beta_binomial") else None
        return lambda: fb.Model(formula, data, family=family, latent=latent, trials=trials)

    def write_graph(self, path):
        """Write the lattice in R-INLA's text format."""
        neighbours = np.split(self.adjacency.indices + 1, self.adjacency.indptr[1:-1])
        records = ([node, len(others), *others] for node, others in enumerate(neighbours, 1))
        lines = (" ".join(map(str, record)) for record in records)
        path.write_text("\n".join([str(self.cells), *lines]))
