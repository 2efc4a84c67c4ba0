#pragma once

#include <optional>
#include <span>
#include <vector>

#include "latent/problem.h"
#include "latent/strata/conditional_likelihood.h"

namespace filbert {

// The log likelihood's derivatives in the predictors. An empty span is not wanted.
struct RowDerivatives {
  // NOLINTBEGIN(readability-redundant-member-init): each is optional
  std::span<double> first = {};
  std::span<double> second = {};  // packed
  std::span<double> third = {};   // in each row's own predictor
  // NOLINTEND(readability-redundant-member-init)
};

// Every factor's kernel over its observations, with their weights. `parameters` are the families'
// own. One for each worker.
class Likelihood {
 public:
  static constexpr int kAllFactors = -1;

  // With one factor, it leaves the rows of the others as it finds them.
  Likelihood(const Problem& problem, int threads, int factor = kAllFactors);

  // The sum of the kernels.
  double kernel(std::span<const double> eta, std::span<const double> parameters,
                const RowDerivatives& out = {});
  // The rest of the log likelihood. Adds to `gradient`, unless it is empty.
  double constant(std::span<const double> parameters, std::span<double> gradient = {});
  // A packed stand-in for l'' that is never convex.
  void negative_curvature(std::span<const double> eta, std::span<const double> parameters,
                          std::span<double> out);

  // As in Kernel, for all rows.
  void contract_third(std::span<const double> eta, std::span<const double> parameters,
                      std::span<const double> variances, std::span<double> out,
                      std::span<double> third);
  // Adds the derivatives in the parameters of sum(l + moves' l' + tr(variances l'') / 2).
  void add_slopes(std::span<const double> eta, std::span<const double> parameters,
                  std::span<const double> moves, std::span<const double> variances,
                  std::span<double> gradient);

  [[nodiscard]] bool misses_curvature() const {
    return conditional_ && conditional_->misses_curvature();
  }
  // False if the packed curvature is all of l''. Otherwise out = (l'' less that) move.
  bool missed_curvature(std::span<const double> eta, const Vector& move, Vector& out);

 private:
  struct Block;
  template <typename Body>
  double sum_blocks(int factor, const Body& body);
  template <typename Body>
  double sum_blocks(const Body& body);

  const Problem& problem_;
  int threads_;
  int first_factor_;
  int end_factor_;
  std::vector<double> chunk_sums_;
  std::optional<ConditionalLikelihood> conditional_;  // with strata, in place of the kernel
};

}  // namespace filbert
