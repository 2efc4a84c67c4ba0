"""The pages that a latent Gaussian model and its fits show."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from filbert._display import Page, counted

if TYPE_CHECKING:
    from filbert.latent.fit import Fit
    from filbert.latent.fittable import Fittable
    from filbert.latent.model import Model

_TITLES = {
    "nuts": "Posterior by NUTS",
    "nested": "Posterior by nested Laplace approximations",
    "mode": "Posterior with the hyperparameters held at their mode",
    "ml": "Maximum likelihood",
    "prior": "Prior",
}


def _rows(model: "Model") -> str:
    table = model._table
    missing = int(np.isnan(model._response).sum()) if model._has_response else 0
    asides = {"without a response": missing, "dropped": table.given_rows - table.rows}
    shown = ", ".join(f"{count:,} {what}" for what, count in asides.items() if count)
    return f"{table.rows:,} ({shown})" if shown else f"{table.rows:,}"


def _part_facts(model: "Model") -> dict[str, object]:
    family = model.family
    facts: dict[str, object] = {
        "formula": "; ".join(model.formula) if isinstance(model.formula, list) else model.formula,
        "family": f"{family.name}, {family.link} link" if family.link else family.name,
    }
    for argument, source in model._recipe.sources.items():
        facts[argument] = source if isinstance(source, str) else "an array"
    facts["rows"] = _rows(model)
    facts["terms"] = ", ".join(
        f"{name} ({counted(len(term.labels), 'effect')})" for name, term in model._terms.items()
    )
    return {name: fact for name, fact in facts.items() if fact}


def _model_facts(model: "Fittable[Any]") -> dict[str, object]:
    return {
        f"{prefix} {name}".lstrip(): fact
        for prefix, part in model._parts.items()
        for name, fact in _part_facts(part).items()
    }


def _prior_text(prior: object) -> str:
    if isinstance(prior, str):
        return f"equal to {prior}"
    return f"fixed at {prior:g}" if isinstance(prior, float) else repr(prior)


def model_page(model: "Fittable[Any]") -> Page:
    """Return a model's parts and, if it has a response, its priors."""
    table = None
    if all(part._has_response for part in model._parts.values()):
        table = pd.Series(model.priors, name="prior", dtype=object).map(_prior_text).to_frame()
    return Page("Latent Gaussian model", _model_facts(model), table)


def fit_page(fit: "Fit") -> Page:
    """Return a fit's model, its summary and its findings."""
    title, facts = _TITLES[fit.method], _model_facts(fit.model)
    if fit.method == "nuts":
        draws = fit._result.draws
        title += "" if fit.exact else " on the Laplace marginal"
        facts["draws"] = f"{counted(draws.chains, 'chain')} of {draws.count:,}, seed {fit.seed}"
    if fit.method == "prior":
        facts["draws"] = f"{fit._result.draws.count:,}, seed {fit.seed}"
    if fit._result.reml:
        title = "Restricted maximum likelihood"
    if fit.log_evidence is not None:
        facts["log evidence"] = f"{fit.log_evidence:.2f}"
        if fit.log_evidence_error is not None:
            facts["log evidence"] = f"{facts['log evidence']} (se {fit.log_evidence_error:.2f})"
    if fit.log_likelihood is not None:
        criteria = f"AIC {fit._result.aic:.1f}, BIC {fit._result.bic:.1f}"
        facts["log likelihood"] = f"{fit.log_likelihood:.2f} ({criteria})"
    notes = [
        f"{'Warning' if serious else 'Note'}: {text}" for text, serious in fit._result.findings
    ]
    return Page(
        title + ("" if fit.converged else ", not to be trusted"), facts, fit.summary(), notes
    )
