"""Pictures of a latent Gaussian fit. Each kind is a function, whose signature is its options."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from filbert._extras import require
from filbert._labels import listing
from filbert._run import one_or_several
from filbert.errors import InputError
from filbert.latent.plots.check import check_panels
from filbert.latent.plots.effects import effect_panels
from filbert.latent.plots.means import plot_means
from filbert.latent.plots.panels import FLAT, LARGE, MEDIUM, SMALL, WIDE, draw_grids
from filbert.latent.plots.parameters import estimate, has_posterior, posterior, trace
from filbert.latent.plots.predictions import plot_prediction
from filbert.latent.plots.residuals import residual_panels
from filbert.latent.plots.survival import survival_panels
from filbert.latent.summaries import DEFAULT_LEVEL, check_level

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from filbert.latent.fit import Fit

Names = str | Iterable[str] | None

_MOST_PARAMETERS = 24
_MOST_PANELS_OF_A_TERM = 12
_MOST_PANELS_IN_OVERVIEW = 4


def _chosen(fit: "Fit", parameters: Names) -> list[str]:
    names = fit._names
    if parameters is None:
        coefficients = list(fit.model._own_names(fit.model._design.coefficient_names))
        hyper = names[len(coefficients) :]
        return [*coefficients[: max(4, _MOST_PARAMETERS - len(hyper))], *hyper][:_MOST_PARAMETERS]
    chosen = one_or_several(parameters)
    if not chosen or any(name not in names for name in chosen):
        raise InputError(f"parameters must be some of {listing(names)}, not {parameters!r}.")
    return chosen


def _parameters(fit: "Fit", names: list[str], terms: Iterable[str], level: float) -> "Figure":
    effects = [
        panel
        for name in terms
        for panel in effect_panels(fit, name, None, _MOST_PANELS_IN_OVERVIEW, "link", level)
    ]
    posteriors = [partial(posterior, fit=fit, name=n) for n in names if has_posterior(fit, n)]
    points = [name for name in names if not has_posterior(fit, name)]
    table = fit.summary(level) if points else None
    estimates = [partial(estimate, table=table, name=name, level=level) for name in points]
    return draw_grids((posteriors, SMALL), (estimates, FLAT), (effects, LARGE), legend=True)


def _overview(
    fit: "Fit",
    *,
    parameters: Names = None,
    geometry: Any = None,
    level: float = DEFAULT_LEVEL,
) -> "Figure":
    terms = fit.model._terms
    if geometry is None:
        return _parameters(fit, _chosen(fit, parameters), terms, level)
    if len(terms) != 1:
        raise InputError(
            f'geometry goes with "prediction" or a term\'s name; the terms are '
            f"{listing(terms) or 'none'}."
        )
    return _term(next(iter(terms)), fit, geometry=geometry, level=level)


def _posterior(fit: "Fit", *, parameters: Names = None, level: float = DEFAULT_LEVEL) -> "Figure":
    return _parameters(fit, _chosen(fit, parameters), (), level)


def _trace(fit: "Fit", *, parameters: Names = None) -> "Figure":
    names = _chosen(fit, parameters)
    if fit.method != "nuts":
        raise InputError(f"A fit by {fit.method!r} has no chains to trace. Only 'nuts' has.")
    return draw_grids(([partial(trace, fit=fit, name=name) for name in names], WIDE))


def _check(fit: "Fit", *, level: float = DEFAULT_LEVEL) -> "Figure":
    return draw_grids((check_panels(fit, level), LARGE), legend=True)


def _residuals(
    fit: "Fit", *, covariates: Names = None, seed: int | None = None, level: float = DEFAULT_LEVEL
) -> "Figure":
    return draw_grids((residual_panels(fit, covariates, seed, level), MEDIUM), legend=True)


def _survival(fit: "Fit", *, level: float = DEFAULT_LEVEL) -> "Figure":
    return draw_grids((survival_panels(fit, level), LARGE), legend=True)


def _term(
    name: str,
    fit: "Fit",
    *,
    geometry: Any = None,
    scale: str = "link",
    level: float = DEFAULT_LEVEL,
) -> "Figure":
    panels = effect_panels(fit, name, geometry, _MOST_PANELS_OF_A_TERM, scale, level)
    return draw_grids((panels, LARGE))


_KINDS: dict[str, Callable[..., "Figure"]] = {
    "overview": _overview,
    "posterior": _posterior,
    "trace": _trace,
    "check": _check,
    "residuals": _residuals,
    "survival": _survival,
    "prediction": plot_prediction,
    "means": plot_means,
}
# The method of a fit to which a kind hands the options that are not its own.
_HANDED_TO = {"prediction": "predict"}


def _check_options(
    fit: "Fit",
    what: str,
    draw: Callable[..., Any],
    arguments: Sequence[Any],
    options: Iterable[str],
) -> None:
    own = list(inspect.signature(draw).parameters.values())[1:]
    by_position = [option.name for option in own if option.kind == option.POSITIONAL_OR_KEYWORD]
    if what in _HANDED_TO:
        own += inspect.signature(getattr(fit, _HANDED_TO[what])).parameters.values()
    known = list(dict.fromkeys(option.name for option in own if option.kind != option.VAR_KEYWORD))
    takes = f"Its options are {', '.join(known)}."
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"plot({what!r}) takes no {listing(unknown)}. {takes}")
    if len(arguments) > len(by_position):
        but = f" other than {' and '.join(by_position)}" if by_position else ""
        raise InputError(f"plot({what!r}) needs a name for each option{but}. {takes}")
    if twice := [name for name in by_position[: len(arguments)] if name in options]:
        raise InputError(f"plot({what!r}) was given {listing(twice)} twice.")


def plot_fit(
    fit: "Fit", what: str, arguments: Sequence[Any], options: Mapping[str, Any]
) -> "Figure":
    """Do the work of `Fit.plot`."""
    terms = fit.model._terms
    if not isinstance(what, str) or (
        what not in _KINDS and what.removesuffix(".effect") not in terms
    ):
        choices = ", ".join(map(repr, [*_KINDS, *terms]))
        raise InputError(f"plot() draws one of {choices}, not {what!r}.")
    draw = _KINDS.get(what) or partial(_term, what.removesuffix(".effect"))
    _check_options(fit, what, draw, arguments, options)
    if "level" in options:
        options = {**options, "level": check_level(options["level"])}
    pyplot = require("matplotlib.pyplot", "plots", "plot()")
    before = set(pyplot.get_fignums())
    try:
        return draw(fit, *arguments, **options)
    except BaseException:
        for number in set(pyplot.get_fignums()) - before:  # a notebook would show half a figure
            pyplot.close(number)
        raise
