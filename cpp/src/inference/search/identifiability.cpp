#include "inference/search/identifiability.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "filbert/errors.h"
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

bool has_free_noise(const Problem& problem) {
  return problem.family().traits().quadratic &&
         is_estimated(problem, problem.structure.offsets.back().parameters);
}

void check_levels(Job& job, int term) {
  const Design::Structure& structure = job.problem.structure;
  const TermLayout& layout = structure.layout(term);
  if (!layout.exchangeable || layout.parameters.empty() ||
      !is_estimated(job.problem, structure.offsets[term].parameters))
    return;

  const ModelTerm& own = structure.spec.terms[term];
  std::vector<double> rows_of_level(layout.effects.rows / layout.components);
  bool plain = true;  // no covariate tells the effect from the noise
  for (int row = 0; row < own.design.rows; ++row) {
    const int at = own.design.starts[row];
    const double weight = job.problem.observed.weights[row];
    if (weight == 0 || at == own.design.starts[row + 1]) continue;
    rows_of_level[own.design.indices[at] / layout.components] += std::max(weight, 1.0);
    plain = plain && own.design.values[at] == 1;
  }
  if (std::ranges::count_if(rows_of_level, [](double rows) { return rows > 0; }) < 2) {
    report(job,
           text("'", own.name,
                "' has only one level with data, which cannot show a standard deviation"),
           "Drop the term, or fix its sd.");
  } else if (plain && has_free_noise(job.problem) && std::ranges::max(rows_of_level) <= 1) {
    report(job,
           text("'", own.name, "' has one row for each level, so its sd cannot be told from sigma"),
           "Drop the term, or fix one of the two.");
  }
}

}  // namespace

void check_identifiability(Job& job) {
  const Problem& problem = job.problem;
  const Design::Structure& structure = problem.structure;
  if (!problem.observed.varies && !problem.family().traits().parameters.empty() &&
      is_estimated(problem, structure.offsets.back().parameters) &&
      problem.observed.total_weight > 1) {
    throw FitError("The response is the same in every row, so its spread cannot be estimated.");
  }
  for (const std::vector<int>& group : problem.coefficients.aliased) {
    const std::string names = quoted_coefficients(structure, group);
    report(job,
           group.size() == 1 ? text("the column ", names, " is zero in every observed row")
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
  for (int term = 0; term < structure.term_count(); ++term) check_levels(job, term);
  for (const std::string& note : structure.line_notes) job.note(note, false);
  for (const std::string& message : far_origins(problem, job.options.method != Method::kMl)) {
    job.note(message);
  }
}

}  // namespace filbert
