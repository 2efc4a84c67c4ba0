#include "inference/search/identifiability.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "filbert/errors.h"
#include "inference/search/flat_variances.h"
#include "latent/origins.h"
#include "support/text.h"

namespace filbert {
namespace {

void report(Job& job, const std::string& what, const std::string& remedy) {
  if (job.options.method == Method::kMl) {
    throw FitError(text("No maximum-likelihood estimate exists: ", what, ". ", remedy));
  }
  job.note(text("Only the prior determines part of this fit: ", what, ". ", remedy));
}

std::string quoted_coefficients(const Design::Structure& structure,
                                const std::vector<int>& coefficients) {
  std::vector<std::string> names;
  names.reserve(coefficients.size());
  for (const int j : coefficients) names.push_back(text("'", structure.coefficient_names[j], "'"));
  return listed(names, 8);
}

bool is_estimated(const Problem& problem, int parameter) {
  return std::ranges::find(problem.hyper.free(), parameter) != problem.hyper.free().end();
}

void check_spread(const Problem& problem) {
  for (int k = 0; const FactorRows& factor : problem.layout.factors) {
    const ObservedFactor& own = problem.observed.factors[k++];
    const bool has_spread = !factor.traits().modelled.empty() ||
                            (!factor.traits().parameters.empty() &&
                             is_estimated(problem, problem.structure.offsets.back().parameters +
                                                       factor.first_parameter));
    if (!own.varies && has_spread && own.total_weight > 1)
      throw FitError("The response is the same in every row, so its spread cannot be estimated.");
  }
}

void check_variances(Job& job) {
  const std::vector<Parameter>& all = job.problem.hyper.all();
  const std::vector<int> inseparable = inseparable_parameters(job.laplace);
  // A term with a joint prior of its own may have parameters that only that prior is to inform.
  const auto has_own_prior = [&](int index) {
    return job.options.method != Method::kMl && all[index].prior.kind == Prior::Kind::kOfTerm;
  };
  if (std::ranges::all_of(inseparable, has_own_prior)) return;
  std::vector<std::string> names;
  names.reserve(inseparable.size());
  for (const int index : inseparable) names.push_back(text("'", all[index].name, "'"));
  if (names.size() == 1) {
    report(job,
           text("the design says nothing of ", names[0],
                " (as when a term has only one level, or the coefficients already span it)"),
           "Drop the term, or fix that parameter with priors=.");
  } else {
    report(job,
           text("the design cannot separate ", listed(names, 12),
                " (as when a term has one row for each level, or repeats another)"),
           "Drop a term or a slope, or fix some of these with priors=.");
  }
}

void note_fractional_weights(Job& job) {
  for (int k = 0; const FactorRows& factor : job.problem.layout.factors) {
    const FamilyTraits& family = job.problem.structure.spec.parts[factor.part].family->traits();
    const auto is_whole = [](double weight) { return std::abs(std::remainder(weight, 1)) < 1e-9; };
    const ObservedFactor& own = job.problem.observed.factors[k++];
    if (!own.weighted || !family.quadratic || family.takes_precisions ||
        std::ranges::all_of(own.weights, is_whole))
      continue;
    job.note(
        "Some weights are not whole numbers, and weights count copies of a row. If they are "
        "1 / variance for known standard errors, give those as se= instead. If they are relative "
        "precisions, as in lm and lmer, use precision_weights=. Keep weights= only if a row of "
        "weight 2 is as good as two rows.");
  }
}

void note_uninformative_strata(Job& job) {
  const auto& totals = job.problem.observed.totals;
  if (!totals || totals->uninformative() == 0) return;
  job.note(text(totals->uninformative(), " of the ", totals->strata.size(), " strata ",
                totals->uninformative() == 1 ? "holds" : "hold", " no information, having ",
                totals->binary ? "no case, no control" : "a total of 0", " or a single row."),
           false);
}

}  // namespace

void check_identifiability(Job& job) {
  const Problem& problem = job.problem;
  const Design::Structure& structure = problem.structure;
  check_spread(problem);
  note_fractional_weights(job);
  note_uninformative_strata(job);
  for (const std::vector<int>& group : problem.coefficients.aliased) {
    const std::string names = quoted_coefficients(structure, group);
    report(job,
           group.size() == 1 ? text("the column ", names,
                                    problem.observed.totals ? " never varies within a stratum"
                                                            : " is zero in every observed row")
                             : text("the columns ", names, " are collinear"),
           group.size() == 1 ? "Drop it." : "Drop one of them.");
  }
  if (const auto& direction = problem.plain.separating) {
    report(job,
           text("the likelihood rises for ever along ",
                quoted_coefficients(structure, coefficients_along(structure, *direction)),
                " (separation, as when a level has only zeros)"),
           "Merge or drop the levels concerned, or fit with priors that you believe.");
  }
  check_variances(job);
  for (const std::string& note : structure.line_notes) job.note(note, false);
  for (const std::string& message : far_origins(problem, job.options.method != Method::kMl)) {
    job.note(message);
  }
}

}  // namespace filbert
