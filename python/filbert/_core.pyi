import enum
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

class RunOptions:
    seed: int
    threads: int
    def __init__(
        self, seed: int, threads: int, report: Callable[[str, int, int], None] | None
    ) -> None: ...

class Finding:
    message: str
    serious: bool
    def __init__(self, message: str, serious: bool) -> None: ...

def available_threads() -> int: ...
def interruptibly(work: Callable[[], Any]) -> Any: ...

# Sparse matrices and priors

def require_memory(size: float, what: str, /) -> None: ...

class SparseMatrix:
    rows: int
    columns: int
    starts: NDArray[np.int32]
    indices: NDArray[np.int32]
    values: NDArray[np.float64]
    def __init__(
        self, rows: int, columns: int, starts: ArrayLike, indices: ArrayLike, values: ArrayLike, /
    ) -> None: ...

class Prior:
    class Kind(enum.Enum):
        normal = 0
        half_normal = 1
        half_student_t = 2
        exponential = 3
        gamma = 4
        log_normal = 5
        beta = 6
        lkj = 7
        pc_range = 8
        fixed = 9
        tied = 10
        of_term = 11
        joint_normal = 12

    kind: Kind
    first: float
    second: float
    other: str
    def __init__(
        self, kind: Kind, first: float = 0.0, second: float = 0.0, other: str = ""
    ) -> None: ...
    def density(self, value: ArrayLike, lower: float, upper: float) -> NDArray[np.float64]: ...

# Latent Gaussian models

class Formula:
    def __init__(
        self,
        parameter: str,
        fixed: SparseMatrix,
        coefficient_names: list[str],
        terms: list[tuple[str, Term, SparseMatrix, Sequence[str], Sequence[str] | None]],
        offset: ArrayLike,
        /,
    ) -> None: ...

class ModelSpec:
    def __init__(
        self,
        family: Family,
        formulas: list[Formula],
        exposure: ArrayLike,
        weights: ArrayLike,
        priors: dict[str, Prior],
        /,
    ) -> None: ...
    def set_strata(self, codes: ArrayLike, /) -> None: ...
    @staticmethod
    def joint(
        parts: list[tuple[str, ModelSpec]], share: dict[str, str], priors: dict[str, Prior], /
    ) -> ModelSpec: ...

class Design:
    coefficient_names: list[str]
    parameter_names: list[str]
    term_names: list[str]
    def __init__(
        self, spec: ModelSpec, ordering: Callable[[SparseMatrix], NDArray[np.int32]] | None, /
    ) -> None: ...

class Model:
    response: NDArray[np.float64]
    hyper_names: list[str]
    def __init__(
        self,
        design: Design,
        values: ArrayLike,
        trials: ArrayLike,
        upper: ArrayLike = ...,
        entry: ArrayLike = ...,
    ) -> None: ...
    def priors(self) -> list[tuple[str, Prior, bool, tuple[float, float]]]: ...
    def constrain(self, theta: ArrayLike, /) -> NDArray[np.float64]: ...
    def unconstrain(self, values: ArrayLike, /) -> NDArray[np.float64]: ...

class LaplaceMarginal:
    def __init__(self, model: Model, /) -> None: ...
    def log_marginal(self, theta: ArrayLike, /) -> float: ...
    def log_density(self, theta: ArrayLike, /) -> tuple[float, NDArray[np.float64]]: ...

# Families

class Family:
    name: str
    parameters: list[str]
    takes_trials: bool
    takes_exposure: bool
    concave: bool
    discrete: bool
    def with_precisions(self, known: bool, /) -> Family: ...
    def reject(self, response: float, trials: float, /) -> str | None: ...
    def evaluate(
        self, response: ArrayLike, trials: ArrayLike, eta: ArrayLike, parameters: ArrayLike, /
    ) -> dict[str, ArrayLike]: ...
    def simulate(
        self, eta: float, trials: float, parameters: ArrayLike, count: int, seed: int, /
    ) -> NDArray[np.float64]: ...

def make_family(name: str, link: str = "", levels: list[str] = ...) -> Family: ...
def censored(family: Family, lowest: float, highest: float, late_entry: bool, /) -> Family: ...
def cox_family(
    values: ArrayLike,
    trials: ArrayLike,
    upper: ArrayLike,
    entry: ArrayLike,
    strata: list[str],
    weights: ArrayLike,
    /,
) -> Family: ...
def round_counts(values: ArrayLike) -> NDArray[np.float64]: ...

# Fits and batches. A record is made from a dict of its fields.

class _Record:
    fields: tuple[str, ...]
    def __init__(self, values: dict[str, Any], /) -> None: ...

class FitOptions(_Record):
    latent_bytes: int

class Draws(_Record):
    chains: int
    count: int
    thinning: int
    kept: int
    coefficients: NDArray[np.float64]
    parameters: NDArray[np.float64]
    latent: NDArray[np.float64]

class Pilot(_Record):
    mode: NDArray[np.float64]
    covariance: NDArray[np.float64]
    inverse_metric: NDArray[np.float64]
    evaluations: int

class SearchReport(_Record):
    heights: NDArray[np.float64]
    masses: NDArray[np.float64]
    places: NDArray[np.float64]
    starts: list[str]
    start_modes: list[int]
    start_evaluations: list[int]
    choices: list[str]

class Fit(_Record):
    method: str
    exact: bool
    reml: bool
    converged: bool
    names: list[str]
    summary: NDArray[np.float64]
    covariance: NDArray[np.float64]
    findings: list[tuple[str, bool]]
    pilot: Pilot
    search: SearchReport
    log_evidence_error: float
    effect_marginals: Any
    approximation: Any
    small_sample: Any
    peak: Any
    log_evidence: float
    log_likelihood: float
    aic: float
    bic: float
    draws: Draws
    stats: dict[str, NDArray[Any]]

class BatchOptions(_Record): ...

class BatchResult(_Record):
    summary: NDArray[np.float64]
    converged: bool
    message: str
    log_evidence: float
    log_likelihood: float
    seconds: float
    tests: list[Test]

def fit(model: Model, options: FitOptions, /) -> Fit: ...
def with_intervals(model: Model, fit: Fit, options: FitOptions, /) -> Fit: ...
def make_draws(model: Model, fit: Fit, options: FitOptions, /) -> Draws: ...
def fits_side_by_side(whole: Model, pieces: list[Model], fits: list[Fit], /) -> Fit: ...
def draws_side_by_side(whole: Model, pieces: list[Model], draws: list[Draws], /) -> Draws: ...
def summarise_effects(
    design: Design, fit: Fit, term: int, run: RunOptions, level: float, /
) -> NDArray[np.float64]: ...
def contrast(fit: Fit, weights: ArrayLike, level: float = ...) -> NDArray[np.float64]: ...
def summarise(
    model: Model, fit: Fit, level: float, options: FitOptions, /
) -> NDArray[np.float64]: ...
def summarise_draws(values: ArrayLike, chains: int, level: float, /) -> NDArray[np.float64]: ...
def effect_draws(design: Design, draws: Draws, term: int, /) -> NDArray[np.float64]: ...
def summary_names(design: Design, /) -> list[str]: ...
def fit_many(
    design: Design,
    values: ArrayLike,
    trials: ArrayLike,
    upper: ArrayLike,
    entry: ArrayLike,
    options: BatchOptions,
    /,
) -> list[BatchResult]: ...
def q_values(p_values: ArrayLike, /) -> NDArray[np.float64]: ...

# Estimates and tests

class Combinations:
    def __init__(
        self, coefficients: SparseMatrix, terms: list[tuple[int, SparseMatrix]], /
    ) -> None: ...

class Hypothesis(_Record):
    contrasts: SparseMatrix
    smooth: int

class Test(_Record):
    df: float
    reference_df: float
    residual_df: float
    statistic: float
    p_value: float

def coefficient_weights(design: Design, rows: Combinations, /) -> SparseMatrix: ...
def undetermined_rows(model: Model, rows: Combinations, /) -> list[int]: ...
def estimate(
    model: Model, fit: Fit, rows: Combinations, options: FitOptions, /
) -> NDArray[np.float64]: ...
def test(model: Model, fit: Fit, hypothesis: Hypothesis, options: FitOptions, /) -> Test: ...
def mixing_of_chains(draws: ArrayLike, chains: int, /) -> tuple[float, float, float]: ...

# Prediction and checks

class PredictionKind(enum.Enum):
    link = 0
    mean = 1
    rate = 2
    response = 3
    parameter = 4
    probability = 5
    survival = 6

class PredictionRequest:
    def __init__(
        self,
        part: int,
        predictors: list[tuple[SparseMatrix | None, NDArray[np.float64]]],
        terms: list[tuple[int, SparseMatrix | None, NewLevels | None]],
        exposure: ArrayLike,
        trials: ArrayLike,
        kind: PredictionKind,
        of: str,
        scores: list[float],
        groups: ArrayLike,
        weights: ArrayLike,
        average: bool,
        above: float | None,
        draws: int | None,
        run: RunOptions,
        time: float = ...,
        level: float = ...,
    ) -> None: ...
    def set_strata(self, codes: ArrayLike, responses: ArrayLike, /) -> None: ...

class Loo:
    elpd: float
    se: float
    effective_parameters: float
    rows: list[int]
    pointwise: NDArray[np.float64]
    pareto_k: NDArray[np.float64]
    approximated: list[int]
    unreliable: list[int]

class RuledMeans:
    outputs: list[int]
    rows: list[int]
    terms: list[int]
    coefficients: list[int]

def predict(
    design: Design, fit: Fit, draws: Draws, request: PredictionRequest, /
) -> tuple[NDArray[np.float64], NDArray[np.float64], RuledMeans]: ...
def predict_draws(
    design: Design, draws: Draws, request: PredictionRequest, /
) -> NDArray[np.float64]: ...
def loo(model: Model, draws: Draws, run: RunOptions, part: int | None, /) -> Loo: ...
def loo_by_group(model: Model, draws: Draws, groups: ArrayLike, run: RunOptions, /) -> Loo: ...
def standard_error_of_sum(pointwise: ArrayLike, weights: ArrayLike, /) -> float: ...
def log_likelihood_draws(model: Model, draws: Draws, run: RunOptions, /) -> NDArray[np.float64]: ...
def quantile_residuals(model: Model, draws: Draws, run: RunOptions, /) -> NDArray[np.float64]: ...

# Terms

class Mesh:
    def __init__(self, vertices: ArrayLike, triangles: ArrayLike, sphere: bool, /) -> None: ...
    def longest_edges(self) -> NDArray[np.float64]: ...
    def locate(self, points: ArrayLike, /) -> NDArray[np.int32]: ...
    def design(self, points: ArrayLike, /) -> SparseMatrix: ...

EARTH_RADIUS: float

class AzimuthalMap:
    def __init__(self, degrees: ArrayLike, /) -> None: ...
    def to_plane(self, degrees: ArrayLike, /) -> NDArray[np.float64]: ...
    def to_sphere(self, planar: ArrayLike, /) -> NDArray[np.float64]: ...

def sampled_areas(points: ArrayLike, /) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...

class NewLevels:
    def __init__(
        self, count: int = 0, positions: ArrayLike = ..., factors: list[NewLevels] = ...
    ) -> None: ...

class Term:
    size: int
    effect_count: int
    line_count: int
    constraint_count: int

_Ordering = Callable[[SparseMatrix], NDArray[np.int32]] | None
_Theta = NDArray[np.float64]

def slopes(levels: int, components: list[str], correlated: bool, /) -> Term: ...
def icar(adjacency: SparseMatrix, ordering: _Ordering, run: RunOptions, /) -> Term: ...
def bym2(adjacency: SparseMatrix, ordering: _Ordering, run: RunOptions, /) -> Term: ...
def leroux(adjacency: SparseMatrix, ordering: _Ordering, /) -> Term: ...
def random_walk(order: int, times: ArrayLike, period: float, /) -> Term: ...
def ar1(times: ArrayLike, /) -> Term: ...
def matern(
    mesh: Mesh,
    sites: ArrayLike,
    ordering: _Ordering,
    extent: float | None,
    anisotropic: bool,
    barrier: ArrayLike,
    barrier_fraction: float,
    doubt: str,
    /,
) -> Term: ...
def known_precision(precision: SparseMatrix, ordering: _Ordering, /) -> Term: ...
def known_covariance(size: int, covariance: ArrayLike, run: RunOptions, /) -> Term: ...
def kron(first: Term, second: Term, names: tuple[str, str], slopes: bool, /) -> Term: ...
def replicate(term: Term, labels: list[str], /) -> Term: ...
def sums_to_zero(term: Term, /) -> bool: ...
def with_average(term: Term, /) -> Term: ...
def gmrf(
    parameters: list[tuple[str, float, float, float]],
    log_prior: Callable[[_Theta], float] | None,
    precision: Callable[[_Theta], SparseMatrix] | None,
    matrices: list[SparseMatrix],
    weights: Callable[[_Theta], NDArray[np.float64]] | None,
    mean: Callable[[_Theta], NDArray[np.float64]] | None,
    precision_gradient: Callable[[_Theta], list[SparseMatrix]] | None,
    pattern: SparseMatrix | None,
    constraints: SparseMatrix | None,
    difference_step: float,
    check_initial: bool,
    ordering: _Ordering,
) -> Term: ...
def level_design(codes: ArrayLike, levels: int, /) -> SparseMatrix: ...
def interpolation_design(values: ArrayLike, knots: ArrayLike, period: float, /) -> SparseMatrix: ...
def row_kronecker(first: SparseMatrix, second: SparseMatrix, /) -> SparseMatrix: ...
def scale_rows(design: SparseMatrix, by: ArrayLike, /) -> SparseMatrix: ...

# Smooths and lags

class Spline:
    def __init__(self, knots: ArrayLike, cyclic: bool, /) -> None: ...
    @staticmethod
    def for_values(values: ArrayLike, size: int, period: float, dimensions: int, /) -> Spline: ...
    @staticmethod
    def for_lags(lags: int, size: int, /) -> Spline: ...
    @property
    def knots(self) -> NDArray[np.float64]: ...
    @property
    def cyclic(self) -> bool: ...
    @property
    def points(self) -> NDArray[np.float64]: ...
    def design(self, values: ArrayLike, /) -> SparseMatrix: ...

class Averages(enum.Enum):
    none = 0
    all_but_first = 1
    all = 2

class LagSpec:
    def __init__(self, lags: int, lag_spline: Spline, left_out: int, /) -> None: ...

def smooth(axes: Sequence[tuple[str, Spline, ArrayLike]], interaction_only: bool, /) -> Term: ...
def for_each_level(smooth: Term, labels: list[str], averages: Averages, /) -> Term: ...
def lag_histories(
    rows: tuple[ArrayLike, ArrayLike, ArrayLike],
    lags: int,
    earlier: tuple[ArrayLike, ArrayLike, ArrayLike],
    /,
) -> NDArray[np.float64]: ...
def lagged(spec: LagSpec, spline: Spline, values: ArrayLike, /) -> Term: ...
def lagged_design(histories: ArrayLike, lags: int, spline: Spline, /) -> SparseMatrix: ...
def linear_lagged(spec: LagSpec, /) -> Term: ...
def linear_lagged_design(histories: ArrayLike, lags: int, origin: float, /) -> SparseMatrix: ...

# The tree model

class MatchedSets:
    def __init__(self, outcome: ArrayLike, controls: ArrayLike, cases: ArrayLike, /) -> None: ...

class TreeModel:
    def __init__(
        self,
        parent: ArrayLike,
        level: ArrayLike,
        a: list[float],
        b: list[float],
        sets: MatchedSets,
        exposures: list[tuple[str, NDArray[np.float64]]],
        covariates: list[tuple[str, NDArray[np.float64]]],
        event: ArrayLike,
        counts: ArrayLike,
        standardize: bool,
        /,
    ) -> None: ...
    def fit(
        self,
        run: RunOptions,
        restarts: int | None,
        init: dict[str, NDArray[np.float64]] | None,
        tol: float,
        max_iter: int,
        tau: list[float],
        omega: list[float],
        update_hyper: bool,
        draws: int | None,
    ) -> dict[str, Any]: ...
    def update(
        self, state: dict[str, NDArray[np.float64]], update_hyper: bool, run: RunOptions, /
    ) -> dict[str, Any]: ...
    def outcome(self) -> NDArray[np.int32]: ...
    def controls(self) -> NDArray[np.int32]: ...
    def cases(self) -> NDArray[np.int32]: ...
    def counts(self) -> NDArray[np.float64]: ...
    def set_counts(self) -> NDArray[np.int64]: ...
    def names(self) -> list[str]: ...
    def centre(self) -> NDArray[np.float64]: ...
    def scale(self) -> NDArray[np.float64]: ...
    def differences(self) -> NDArray[np.float64]: ...

def same_group(
    parent: ArrayLike, groupings: ArrayLike, nodes: ArrayLike, run: RunOptions, /
) -> NDArray[np.float64]: ...
