#pragma once

#include <span>
#include <vector>

#include "latent/problem.h"

namespace filbert {

// The family over all rows, with their weights. `parameters` are the family's own. One for each
// worker.
class Likelihood {
 public:
  Likelihood(const Problem& problem, int threads);

  // The sum of the kernels. `out` takes the derivatives that are wanted, by row.
  double kernel(std::span<const double> eta, std::span<const double> parameters,
                const Derivatives& out = {});
  // The rest of the log likelihood. Adds to `gradient`, unless it is empty.
  double constant(std::span<const double> parameters, std::span<double> gradient = {});
  // Minus Family::positive_weight: a stand-in for l''.
  void negative_curvature(std::span<const double> eta, std::span<const double> parameters,
                          std::span<double> out) const;

  // The derivative in one parameter of sum(l + moves * l' + variances * l'' / 2).
  double slope(std::span<const double> eta, std::span<const double> parameters, int which,
               std::span<const double> moves, std::span<const double> variances);

 private:
  template <typename Body>
  double sum_blocks(const Body& body);
  [[nodiscard]] Observations rows(int first, int count) const;
  void weigh(int first, std::span<double> values, double sign = 1) const;

  const Problem& problem_;
  int threads_;
  std::vector<double> chunk_sums_;
};

}  // namespace filbert
