#include "latent/strata/stratum_totals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "filbert/errors.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

// Only under the canonical link is the total sufficient for a stratum's intercept.
bool is_canonical(const Family& family) {
  if (family.traits().name != "binomial") return family.traits().name == "poisson";
  const std::array one{1.0};
  std::array mean{0.0};
  family.mean(one, one, {}, mean);
  return std::abs(mean[0] - logistic(1)) < 1e-9;
}

double log_choices(double trials, double cases) {
  if (cases == 0 || cases == trials) return 0;
  return log_gamma(trials + 1) - log_gamma(cases + 1) - log_gamma(trials - cases + 1);
}

// Marks the columns in which the first row has a value that the second has not.
void mark_differences(const SparseMatrix& design, int row, int other, std::vector<bool>& varies) {
  constexpr double kRounding = 1e-13;
  for (int at = design.starts[row]; at < design.starts[row + 1]; ++at) {
    if (varies[design.indices[at]]) continue;
    const int same = design.find(other, design.indices[at]);
    const double gap = design.values[at] - (same < 0 ? 0 : design.values[same]);
    varies[design.indices[at]] = std::abs(gap) > kRounding * std::abs(design.values[at]);
  }
}

}  // namespace

void check_strata(const ModelSpec& spec) {
  if (spec.strata.empty()) return;
  if (std::ssize(spec.strata) != spec.fixed.rows) {
    throw InputError(
        text("strata has ", spec.strata.size(), " values for ", spec.fixed.rows, " rows."));
  }
  if (!spec.family || !is_canonical(*spec.family)) {
    throw InputError(
        "strata needs the poisson family, or the binomial with its logit link. In any other, "
        "give each stratum an effect instead, such as (1 | stratum).");
  }
}

StratumTotals::StratumTotals(const Family& family, const StratumRows& all,
                             const Observations& observed, std::span<const double> weights)
    : binary(family.traits().takes_trials), strata(all.size()) {
  std::vector<int> unequal;
  for (int index = 0; Stratum& stratum : strata) {
    double room = 0;
    for (const int row : all[index++]) {
      if (weights[row] == 0) continue;
      if (stratum.weight == 0) stratum.weight = weights[row];
      if (weights[row] != stratum.weight) unequal.push_back(row);
      rows.members.push_back(row);
      const double y = responses.emplace_back(observed.response[row]);
      room += trials.emplace_back(observed.trials.empty() ? 1 : observed.trials[row]);
      stratum.total += y;
      stratum.constant += binary ? log_choices(trials.back(), y) : -log_gamma(y + 1);
    }
    if (!binary) stratum.constant += log_gamma(stratum.total + 1);
    const bool several_rows = std::ssize(rows.members) - rows.starts.back() > 1;
    rows.starts.push_back(static_cast<int>(rows.members.size()));
    if (several_rows && stratum.total > 0 && !(binary && stratum.total == room)) {
      stratum.law = binary && stratum.total > 1 ? Law::kSeveralCases : Law::kMultinomial;
    } else {
      stratum.constant = 0;
    }
  }
  if (unequal.empty()) return;
  std::ranges::sort(unequal);
  throw RowError("weights", "must be the same in all rows of a stratum, or else 0", unequal);
}

int StratumTotals::uninformative() const {
  return static_cast<int>(std::ranges::count(strata, Law::kCertain, &Stratum::law));
}

void StratumTotals::clear_uninformative(std::span<double> weights) const {
  if (uninformative() == rows.size()) {
    throw InputError(
        text("No stratum holds any information. One that does has two rows or more, and ",
             binary ? "both a case and a control." : "a count above 0."));
  }
  clear(Law::kCertain, weights);
}

void StratumTotals::clear(Law law, std::span<double> by_row) const {
  for (int index = 0; index < rows.size(); ++index) {
    if (strata[index].law != law) continue;
    for (const int row : rows[index]) by_row[row] = 0;
  }
}

void StratumTotals::require_variation(const ModelSpec& spec, std::span<const int> columns) const {
  std::vector<bool> varies(spec.fixed.columns);
  for (int index = 0; index < rows.size(); ++index) {
    if (strata[index].law == Law::kCertain) continue;
    for (const int row : rows[index].subspan(1)) {
      mark_differences(spec.fixed, row, rows[index][0], varies);
      mark_differences(spec.fixed, rows[index][0], row, varies);
    }
  }
  std::vector<std::string> names;
  for (const int j : columns) {
    if (j < spec.fixed.columns && !varies[j])
      names.push_back(text("'", spec.coefficient_names[j], "'"));
  }
  if (names.empty()) return;
  throw InputError(text(listed(names, 8), names.size() == 1 ? " never varies" : " never vary",
                        " within a stratum that holds information, so the strata absorb any "
                        "effect. Drop such a column, or keep only its interaction with one that "
                        "varies."));
}

}  // namespace filbert
