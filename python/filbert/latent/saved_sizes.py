"""The check that a loaded fit belongs to its model, whose sizes the core takes on trust."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from filbert import _core

if TYPE_CHECKING:
    from filbert.latent.fittable import Fittable


def check_sizes(
    model: Fittable[Any], result: _core.Fit, draws: _core.Draws | None, method: str
) -> None:
    """Raise a ValueError unless each array has the length that the model and method imply."""
    if method != result.method:
        raise ValueError(f"its method is both {method!r} and {result.method!r}")
    for record, lengths in _expected_lengths(model, result, draws, method):
        for name, length in lengths.items():
            if (found := len(getattr(record, name))) != length:
                raise ValueError(f"{name} has {found:,} values in place of {length:,}")


def _expected_lengths(
    model: Fittable[Any], result: _core.Fit, draws: _core.Draws | None, method: str
) -> Iterator[tuple[Any, dict[str, int]]]:
    coefficients, parameters = map(
        len, (model._design.coefficient_names, model._design.parameter_names)
    )
    free = len(model.hyper_names)
    latent = model._latent_size
    effects = sum(bound.term.effect_count for bound in model._terms.values())

    rows = coefficients + free
    yield result, {"names": rows, "summary": rows, "covariance": coefficients**2}
    if method != "prior":
        yield result.pilot, {"mode": free, "covariance": free**2, "inverse_metric": free**2}
    if draws is not None:
        if min(draws.chains, draws.count, draws.thinning) < 1:
            raise ValueError("it has no draws")
        count = draws.chains * draws.count
        yield draws, {"coefficients": count * coefficients, "parameters": count * parameters}
        yield draws, {"latent": draws.chains * draws.kept * latent}

    marginals = result.effect_marginals
    approximate = method not in ("nuts", "prior")
    components = max(len(marginals.weights), approximate)
    yield marginals, {"weights": components}
    yield marginals, dict.fromkeys(("mean", "sd", "skewness"), components * effects)
    if approximate:
        approximation = result.approximation
        points = max(len(approximation.weights), 1)
        samples = len(approximation.samples) // max(free, 1)
        yield approximation, {"weights": points, "points": points * free, "samples": samples * free}
        yield approximation, {"coefficients": coefficients, "parameters": parameters}
        yield approximation, {"point_modes": points if approximation.point_modes else 0}
        own = approximation.coefficient_marginals  # which older files do not have
        yield own, dict.fromkeys(("mean", "sd", "skewness"), len(own.weights) * coefficients)
    if method == "ml":
        yield (
            result.small_sample,
            {
                "covariance": coefficients**2,
                "covariance_slopes": free * coefficients**2,
                "theta_covariance": free**2,
                "step": free if len(result.small_sample.step) else 0,
                "inflation": coefficients**2 if len(result.small_sample.inflation) else 0,
            },
        )
