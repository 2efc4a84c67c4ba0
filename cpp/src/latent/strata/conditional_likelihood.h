#pragma once

#include <span>
#include <utility>
#include <vector>

#include "filbert/random.h"
#include "latent/strata/matched_weights.h"
#include "latent/strata/stratum_totals.h"
#include "support/conditional_bernoulli.h"

namespace filbert {

// The distribution of the responses given their strata's totals. Its value and slopes are exact.
// So is its curvature, but in strata of several cases (matched_weights.h). Spans are by row, unless
// they say otherwise. One for each worker.
class ConditionalLikelihood {
 public:
  explicit ConditionalLikelihood(const StratumTotals& totals);

  // The weighted log likelihood without constants, and what is wanted of its derivatives.
  double expand(std::span<const double> eta, std::span<double> first = {},
                std::span<double> second = {});
  // The slope of tr(V l''), given the variances of the centred rows.
  void contract_third(std::span<const double> eta, std::span<const double> variances,
                      std::span<double> out);
  // out = (l'' less the curvature that `expand` gives) move, which only several cases make nonzero.
  void missed_curvature(std::span<const double> eta, std::span<const double> move,
                        std::span<double> out);
  [[nodiscard]] bool misses_curvature() const;

  // The rest describe the eta of the last expansion, and write only the rows that count.

  // Of one stratum, with its constant and without its weight.
  [[nodiscard]] double log_probability(int stratum) const {
    return values_[stratum] + totals_.strata[stratum].constant;
  }
  void write_means(std::span<double> out) const;
  void simulate(std::span<const double> eta, Random& random, std::span<double> out);
  // For each row, P(Y < y) and P(Y <= y).
  void write_tails(std::span<const double> eta, std::span<double> below, std::span<double> up_to);
  // The intercept at which the stratum's total is about the expected one.
  [[nodiscard]] double intercept(int stratum, std::span<const double> eta) const;

 private:
  using Law = StratumTotals::Law;

  void expand_multinomials(std::span<const double> eta);
  void expand_cases(int stratum, std::span<const double> eta, std::span<double> second);
  void contract_cases(int stratum, std::span<const double> eta, std::span<const double> variances,
                      std::span<double> out);
  void set_trials(int stratum, std::span<const double> eta);
  void match_weights();
  void subtract_covariance_product(int stratum, std::span<double> out);
  [[nodiscard]] int row_of(std::size_t trial) const { return totals_.rows.members[places_[trial]]; }
  // Calls body(place, row) for the rows of a stratum, with their places among all strata's.
  template <typename Body>
  void for_rows(int stratum, const Body& body) const;

  const StratumTotals& totals_;
  std::vector<double> values_;    // by stratum
  std::vector<double> expected_;  // by place

  // A stratum with several cases has an element for each trial.
  std::vector<int> places_;
  std::vector<double> log_odds_;
  std::vector<double> by_trial_;
  std::vector<double> product_;
  ConditionalBernoulli<1> recursion_;
  MatchedWeights weights_;
};

}  // namespace filbert
