#pragma once

#include <memory>
#include <span>
#include <vector>

#include "latent/problem.h"
#include "latent/row_map.h"

namespace filbert {

// The prior of x at one theta: every term's, and the coefficients'. One for each worker.
// Gradients here are in the natural values of all parameters.
class LatentPrior {
 public:
  explicit LatentPrior(const Problem& problem);

  // Without their prior, as maximum likelihood wants, the coefficients have precision zero.
  // `anchored` adds CoefficientPrior::anchor, about these working coefficients.
  void use_coefficient_prior(bool use, const Vector* anchored = nullptr);
  // Null if it is zero.
  [[nodiscard]] const Matrix* coefficient_precision() const;

  // False if theta is impossible.
  [[nodiscard]] bool move_to(std::span<const double> theta);

  // As the terms take them, which is not always as they are reported.
  [[nodiscard]] std::span<const double> parameters() const { return parameters_; }
  [[nodiscard]] std::span<const double> family_parameters() const {
    return problem_.of_family(parameters());
  }
  [[nodiscard]] RowMap row_map() const { return {problem_.structure, parameters_}; }
  [[nodiscard]] std::span<const double> values() const { return values_; }  // of Q, for u
  [[nodiscard]] const Vector& mean() const { return mean_; }

  // result = Q x.
  void multiply(const Vector& x, Vector& result) const;
  // Returns (x - mu)' Q (x - mu) / 2, and writes its gradient.
  double energy(const Vector& x, Vector& gradient);
  double energy(const Vector& x);
  void add_pull_of_mean(Vector& result) const;  // Q mu

  // These add to `gradient`, unless it is empty.

  double log_determinant(std::span<double> gradient);
  double log_prior_of_terms(std::span<double> gradient);
  void pullback(std::span<const double> values_adjoint, std::span<const double> mean_adjoint,
                std::span<double> gradient);

 private:
  template <typename T>
  std::span<T> part(std::span<T> all, int term, int TermOffsets::* field) const;

  const Problem& problem_;
  std::vector<std::unique_ptr<Precision>> terms_;
  bool flat_ = false;
  Matrix anchored_;  // the precision, while there is an anchor
  std::vector<double> parameters_;
  std::vector<double> values_;
  Vector mean_;
  Vector centred_;
};

}  // namespace filbert
