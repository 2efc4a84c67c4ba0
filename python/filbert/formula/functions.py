"""Everything that a formula may call or name, besides columns."""

from collections.abc import Callable
from typing import Any

import numpy as np

_NUMPY = (
    "abs absolute arccos arcsin arcsinh arctan arctan2 arctanh cbrt ceil clip cos cosh exp exp2 "
    "expm1 floor hypot log log10 log1p log2 maximum minimum power rint round sign sin sinh sqrt "
    "square tan tanh trunc where"
)

# Each row's result depends on that row alone. The prefix "np." is optional.
ELEMENTWISE: dict[str, Callable[..., Any]] = {name: getattr(np, name) for name in _NUMPY.split()}
ELEMENTWISE["round"] = lambda values, decimals=0: np.round(values, int(decimals))
ELEMENTWISE["exp10"] = lambda values: np.power(10.0, values)
ELEMENTWISE["logit"] = lambda values: np.log(values) - np.log1p(-values)
ELEMENTWISE["expit"] = lambda values: 1 / (1 + np.exp(-values))

CONSTANTS = {"np.pi": np.pi, "np.e": np.e, "np.inf": np.inf, "np.nan": np.nan}

# formulaic's transforms, which remember what they learn from the fitted rows.
SPLINES = frozenset({"bs", "cc", "cr", "cs"})
STATEFUL = SPLINES | {"center", "poly", "scale", "standardize"}

# formulaic's contrasts, for the second argument of C().
CONTRASTS = frozenset(
    {"Treatment", "Sum", "Helmert", "Diff", "Poly"}
    | {f"contr.{name}" for name in ("treatment", "sum", "helmert", "diff", "poly", "SAS")}
)

_SUMMARY = "It would change with the rows predicted: use center(x) or scale(x), which remember."
_TRIALS = 'Put the successes before the ~, and pass trials="<column of totals>".'
SMOOTH_ALONE = "Add each smooth on its own, and write s(x, by=f) for one that varies with f."
ADVICE = {
    **dict.fromkeys(
        ("mean", "average", "median", "std", "sd", "var", "sum", "min", "max"), _SUMMARY
    ),
    **dict.fromkeys(("factor", "as.factor", "as.character"), "Write C(x) for a factor."),
    **dict.fromkeys(("ordered", "as.ordered"), "Write C(x, Poly) for R's ordered contrasts."),
    **dict.fromkeys(("as.numeric", "as.integer", "as.double"), "Convert it with pd.to_numeric."),
    **dict.fromkeys(("cbind", "trials", "p", "prop"), _TRIALS),
    **dict.fromkeys(("s", "te", "ti"), SMOOTH_ALONE),
    "t2": "Write te(x, z).",
    "f": "Write s(x) for a smooth, (1 | g) for groups, or pass a term in latent=.",
    "c": "Write a list in square brackets, as in [5, 8].",
    **dict.fromkeys(("Surv", "between"), "It can only be the whole of the left side."),
    "strata": 'Pass strata="<column>" to the model.',
    **dict.fromkeys(("frailty", "cluster"), "Write (1 | g) for an effect of each group."),
    "relevel": "Write C(x, Treatment('b')) to choose the reference level.",
    "ns": "Write cr(x, df=4, constraints='center') for a natural spline.",
    "ifelse": "Write where(condition, a, b).",
    "Q": "Put an unusual name in backticks.",
    "offset": "offset() must be added to the formula on its own.",
}

# The covariance structures of glmmTMB and lme4, which wrap a bar. The fields are the bar's effects,
# those without "0 +", and its grouping.
_SAME_CORRELATION = "Write (1 | {group}) + (1 | {group}:{over}) for one positive correlation."
_SERIES = 'Pass latent=[fb.ar1("{over}", replicate="{group}")], in which gaps in time count.'
_FIELD = 'Pass latent=[fb.matern(["x", "y"])], with the two columns of coordinates.'
_GENERAL = "Write ({effects} | {group}) for any covariance, or give your own to fb.gmrf."
BAR_ADVICE = {
    "us": "Write ({effects} | {group}), whose effects are correlated.",
    "diag": "Write ({effects} || {group}), whose effects are independent.",
    "homdiag": "Write (1 | {group}:{over}) for independent effects with one variance.",
    **dict.fromkeys(("ar1", "hetar1", "ou"), _SERIES),
    **dict.fromkeys(("cs", "homcs"), _SAME_CORRELATION),
    **dict.fromkeys(("exp", "gau", "mat"), _FIELD),
    **dict.fromkeys(("toep", "homtoep", "rr"), _GENERAL),
    "propto": "Pass latent=[fb.known(...)] with the covariance matrix.",
}


def is_function(name: str) -> bool:
    """Say whether a formula may call this name."""
    known = name in ("C", "I") or name in STATEFUL or name in CONTRASTS
    return known or name.removeprefix("np.") in ELEMENTWISE


def from_formulaic(name: str) -> Any:
    """Return one of STATEFUL or CONTRASTS."""
    from formulaic.transforms import TRANSFORMS  # Slow to import, and many models do without.

    owner, _, member = name.partition(".")
    return getattr(TRANSFORMS[owner], member) if member else TRANSFORMS[owner]
