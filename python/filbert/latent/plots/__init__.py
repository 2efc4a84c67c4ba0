"""Pictures of a latent Gaussian fit."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from filbert._labels import listing
from filbert._run import one_or_several
from filbert.errors import InputError
from filbert.latent.plots.check import check_panels
from filbert.latent.plots.effects import effect_panels
from filbert.latent.plots.panels import FLAT, LARGE, SMALL, WIDE, draw_grids
from filbert.latent.plots.parameters import estimate, has_posterior, posterior, trace
from filbert.latent.plots.survival import survival_panels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from filbert.latent.fit import Fit

_KINDS = ("overview", "posterior", "trace", "check", "survival")
_MOST_PARAMETERS = 24
_MOST_PANELS_OF_A_TERM = 12
_MOST_PANELS_IN_OVERVIEW = 4


def _chosen(fit: "Fit", parameters: str | Iterable[str] | None) -> list[str]:
    names = fit._names
    if parameters is None:
        coefficients = list(fit.model._own_names(fit.model._design.coefficient_names))
        hyper = names[len(coefficients) :]
        return [*coefficients[: max(4, _MOST_PARAMETERS - len(hyper))], *hyper][:_MOST_PARAMETERS]
    chosen = one_or_several(parameters)
    if not chosen or any(name not in names for name in chosen):
        raise InputError(f"parameters must be some of {listing(names)}, not {parameters!r}.")
    return chosen


def plot_fit(
    fit: "Fit", what: str, parameters: str | Iterable[str] | None, geometry: Any, scale: str
) -> "Figure":
    """Do the work of `Fit.plot`."""
    terms = fit.model._terms
    if not isinstance(what, str) or (
        what not in _KINDS and what.removesuffix(".effect") not in terms
    ):
        choices = ", ".join(map(repr, [*_KINDS, *terms]))
        raise InputError(f"plot() draws one of {choices}, not {what!r}.")
    if what == "overview" and geometry is not None and len(terms) == 1:
        what = f"{next(iter(terms))}.effect"
    if what not in _KINDS:
        name = what.removesuffix(".effect")
        panels = effect_panels(fit, name, geometry, _MOST_PANELS_OF_A_TERM, scale)
        return draw_grids((panels, LARGE))
    if scale != "link":
        raise InputError("scale goes with the name of a smooth or a lag.")
    if geometry is not None:
        raise InputError(
            f"geometry goes with a term's name; the terms are {listing(terms) or 'none'}."
        )
    if what == "check":
        return draw_grids((check_panels(fit), LARGE))
    if what == "survival":
        return draw_grids((survival_panels(fit), LARGE))
    names = _chosen(fit, parameters)
    if what == "trace":
        if fit.method != "nuts":
            raise InputError(f"A fit by {fit.method!r} has no chains to trace. Only 'nuts' has.")
        return draw_grids(([partial(trace, fit=fit, name=name) for name in names], WIDE))
    effects = [
        panel
        for name in (terms if what == "overview" else ())
        for panel in effect_panels(fit, name, None, _MOST_PANELS_IN_OVERVIEW)
    ]
    posteriors = [partial(posterior, fit=fit, name=n) for n in names if has_posterior(fit, n)]
    estimates = [partial(estimate, fit=fit, name=n) for n in names if not has_posterior(fit, n)]
    return draw_grids((posteriors, SMALL), (estimates, FLAT), (effects, LARGE), legend=True)
