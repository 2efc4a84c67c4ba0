#include "latent/strata/conditional_likelihood.h"

#include <algorithm>
#include <cmath>

#include "filbert/memory.h"
#include "latent/families/builtin.h"
#include "latent/families/variates.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

double binomial_cdf(double count, double trials, double p) {
  if (count < 0) return 0;
  return count >= trials ? 1 : beta_cdf(1 - p, p, trials - count, count + 1);
}

}  // namespace

ConditionalLikelihood::ConditionalLikelihood(const StratumTotals& totals)
    : totals_(totals), values_(totals.strata.size()), expected_(totals.responses.size()) {}

template <typename Body>
void ConditionalLikelihood::for_rows(int stratum, const Body& body) const {
  const StratumRows& rows = totals_.rows;
  for (int place = rows.starts[stratum]; place < rows.starts[stratum + 1]; ++place)
    body(place, rows.members[place]);
}

// All exponentials are taken in one call, since a stratum is too short to fill a vector.
void ConditionalLikelihood::expand_multinomials(std::span<const double> eta) {
  for (int index = 0; index < totals_.rows.size(); ++index) {
    double highest = -HUGE_VAL;
    for_rows(index, [&](int, int row) { highest = std::max(highest, eta[row]); });
    double value = 0;
    for_rows(index, [&](int place, int row) {
      expected_[place] = eta[row] - highest;
      value += totals_.responses[place] * expected_[place];
    });
    values_[index] = value;
  }
  vector_exp(expected_, expected_);
  for (int index = 0; const StratumTotals::Stratum& stratum : totals_.strata) {
    if (stratum.law == Law::kMultinomial) {
      double sum = 0;
      for_rows(index, [&](int place, int) { sum += expected_[place] *= totals_.trials[place]; });
      for_rows(index,
               [&, each = stratum.total / sum](int place, int) { expected_[place] *= each; });
      values_[index] -= stratum.total * std::log(sum);
    } else if (stratum.law == Law::kCertain) {
      for_rows(index, [&](int place, int) { expected_[place] = totals_.responses[place]; });
      values_[index] = 0;
    }
    ++index;
  }
}

void ConditionalLikelihood::set_trials(int stratum, std::span<const double> eta) {
  constexpr double kManyTrials = 1e6;
  places_.clear();
  log_odds_.clear();
  for_rows(stratum, [&](int place, int row) {
    const double trials = totals_.trials[place];
    if (trials > kManyTrials) require_memory(64 * trials, "A stratum with so many trials");
    for (auto left = static_cast<std::int64_t>(trials); left > 0; --left) {
      places_.push_back(place);
      log_odds_.push_back(eta[row]);
    }
  });
  recursion_.set(log_odds_, static_cast<int>(totals_.strata[stratum].total));
}

void ConditionalLikelihood::match_weights() {
  by_trial_.resize(places_.size());
  fill_rows(by_trial_,
            [&](auto i) { return recursion_.inclusion()[i] * recursion_.exclusion()[i]; });
  weights_.set(by_trial_);
}

void ConditionalLikelihood::expand_cases(int stratum, std::span<const double> eta,
                                         std::span<double> second) {
  set_trials(stratum, eta);
  values_[stratum] = -recursion_.log_normaliser()[0];
  for_rows(stratum, [&](int place, int row) {
    values_[stratum] += totals_.responses[place] * eta[row];
    expected_[place] = 0;
  });
  for (std::size_t i = 0; i < places_.size(); ++i)
    expected_[places_[i]] += recursion_.inclusion()[i];
  if (second.empty()) return;
  match_weights();
  for (std::size_t i = 0; i < places_.size(); ++i)
    second[row_of(i)] -= totals_.strata[stratum].weight * weights_[i];
}

double ConditionalLikelihood::expand(std::span<const double> eta, std::span<double> first,
                                     std::span<double> second) {
  std::ranges::fill(first, 0.0);
  std::ranges::fill(second, 0.0);
  expand_multinomials(eta);
  double sum = 0;
  for (int index = 0; const StratumTotals::Stratum& stratum : totals_.strata) {
    if (stratum.law == Law::kSeveralCases) expand_cases(index, eta, second);
    if (stratum.law == Law::kMultinomial && !second.empty())
      for_rows(index,
               [&](int place, int row) { second[row] = -stratum.weight * expected_[place]; });
    if (!first.empty()) {
      for_rows(index, [&](int place, int row) {
        first[row] = stratum.weight * (totals_.responses[place] - expected_[place]);
      });
    }
    sum += stratum.weight * values_[index++];
  }
  return sum;
}

// Of the trials' covariance with `by_trial_`, times the stratum's weight. The recursion multiplies
// by the lower half of that matrix, and in reverse order by the upper.
void ConditionalLikelihood::subtract_covariance_product(int stratum, std::span<double> out) {
  product_.resize(places_.size());
  const auto subtract_half = [&] {
    recursion_.half_covariance_times(by_trial_, product_);
    for (std::size_t i = 0; i < places_.size(); ++i)
      out[row_of(i)] -= totals_.strata[stratum].weight * product_[i];
  };
  subtract_half();
  std::ranges::reverse(places_);
  std::ranges::reverse(log_odds_);
  std::ranges::reverse(by_trial_);
  recursion_.set(log_odds_, static_cast<int>(totals_.strata[stratum].total));
  subtract_half();
}

// The slope of a trial's variance p (1 - p) is 1 - 2 p times its row of the covariance.
void ConditionalLikelihood::contract_cases(int stratum, std::span<const double> eta,
                                           std::span<const double> variances,
                                           std::span<double> out) {
  set_trials(stratum, eta);
  match_weights();
  fill_rows(by_trial_, [&](auto i) { return variances[row_of(i)]; });
  weights_.pullback(by_trial_);
  fill_rows(by_trial_, [&](auto i) {
    return by_trial_[i] * (recursion_.exclusion()[i] - recursion_.inclusion()[i]);
  });
  subtract_covariance_product(stratum, out);
}

bool ConditionalLikelihood::misses_curvature() const {
  return std::ranges::count(totals_.strata, Law::kSeveralCases, &StratumTotals::Stratum::law) > 0;
}

void ConditionalLikelihood::missed_curvature(std::span<const double> eta,
                                             std::span<const double> move, std::span<double> out) {
  std::ranges::fill(out, 0.0);
  for (int index = 0; index < totals_.rows.size(); ++index) {
    if (totals_.strata[index].law != Law::kSeveralCases) continue;
    set_trials(index, eta);
    match_weights();
    fill_rows(by_trial_, [&](auto i) { return move[row_of(i)]; });
    double mean = 0;
    for (std::size_t i = 0; i < places_.size(); ++i) mean += weights_.share(i) * by_trial_[i];
    for (std::size_t i = 0; i < places_.size(); ++i)
      out[row_of(i)] += totals_.strata[index].weight * weights_[i] * (by_trial_[i] - mean);
    subtract_covariance_product(index, out);
  }
}

void ConditionalLikelihood::contract_third(std::span<const double> eta,
                                           std::span<const double> variances,
                                           std::span<double> out) {
  std::ranges::fill(out, 0.0);
  expand_multinomials(eta);
  for (int index = 0; const StratumTotals::Stratum& stratum : totals_.strata) {
    if (stratum.law == Law::kSeveralCases) contract_cases(index, eta, variances, out);
    if (stratum.law == Law::kMultinomial) {
      double sum = 0;
      for_rows(index, [&](int place, int row) { sum += expected_[place] * variances[row]; });
      for_rows(index, [&, mean = sum / stratum.total](int place, int row) {
        out[row] = stratum.weight * expected_[place] * (mean - variances[row]);
      });
    }
    ++index;
  }
}

void ConditionalLikelihood::write_means(std::span<double> out) const {
  for (std::size_t place = 0; place < expected_.size(); ++place)
    out[totals_.rows.members[place]] = expected_[place];
}

void ConditionalLikelihood::simulate(std::span<const double> eta, Random& random,
                                     std::span<double> out) {
  write_means(out);
  for (int index = 0; const StratumTotals::Stratum& stratum : totals_.strata) {
    if (stratum.law == Law::kSeveralCases) {
      set_trials(index, eta);
      by_trial_.resize(places_.size());
      recursion_.draw(random, by_trial_);
      for_rows(index, [&](int, int row) { out[row] = 0; });
      for (std::size_t i = 0; i < places_.size(); ++i) out[row_of(i)] += by_trial_[i];
    } else if (stratum.law == Law::kMultinomial) {
      double left = stratum.total;
      double to_come = stratum.total;  // the means of the rows from here on
      for_rows(index, [&](int place, int row) {
        const bool takes_all =
            place + 1 == totals_.rows.starts[index + 1] || expected_[place] >= to_come;
        left -= out[row] =
            takes_all || left == 0 ? left : draw_binomial(left, expected_[place] / to_come, random);
        to_come -= expected_[place];
      });
    }
    ++index;
  }
}

void ConditionalLikelihood::write_tails(std::span<const double> eta, std::span<double> below,
                                        std::span<double> up_to) {
  for (int index = 0; const StratumTotals::Stratum& stratum : totals_.strata) {
    if (stratum.law == Law::kSeveralCases) set_trials(index, eta);
    int first_trial = 0;
    for_rows(index++, [&](int place, int row) {
      const double y = totals_.responses[place];
      if (stratum.law == Law::kSeveralCases) {
        const auto trials = static_cast<int>(totals_.trials[place]);
        const auto up_to_count = [&](double count) {
          return recursion_.at_most(static_cast<int>(count), first_trial, trials);
        };
        below[row] = up_to_count(y - 1);
        up_to[row] = up_to_count(y);
        first_trial += trials;
      } else if (stratum.law == Law::kMultinomial) {
        const double share = std::min(expected_[place] / stratum.total, 1.0);
        below[row] = binomial_cdf(y - 1, stratum.total, share);
        up_to[row] = binomial_cdf(y, stratum.total, share);
      }
    });
  }
}

// For binary rows, the cases over the odds that the controls are expected to have.
double ConditionalLikelihood::intercept(int stratum, std::span<const double> eta) const {
  const double total = totals_.strata[stratum].total;
  if (total == 0) return -kLargestExponent;
  double highest = -HUGE_VAL;
  for_rows(stratum, [&](int, int row) { highest = std::max(highest, eta[row]); });
  double sum = 0;
  for_rows(stratum, [&](int place, int row) {
    const double controls = std::max(totals_.trials[place] - expected_[place], 0.0);
    sum += (totals_.binary ? controls : 1) * std::exp(eta[row] - highest);
  });
  return std::min(std::log(total / sum), kLargestExponent) - highest;
}

}  // namespace filbert
