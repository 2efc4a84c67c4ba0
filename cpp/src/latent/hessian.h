#pragma once

#include <memory>
#include <span>
#include <vector>

#include "latent/latent_prior.h"
#include "latent/problem.h"
#include "sparse/conditional_gaussian.h"

namespace filbert {

using Border = ConditionalGaussian::Border;

// H = Q + A' W A, assembled and factorised. One for each worker.
class Hessian {
 public:
  Hessian(const Problem& problem, int threads);

  // `curvature` is -W, packed. With the border held, the coefficients are left out of H, and the
  // Gaussian must then be asked only for Border::kHeld. False if H is not positive definite.
  [[nodiscard]] bool factorize(const LatentPrior& prior, std::span<const double> curvature,
                               Border border = Border::kFree);
  // The same where the problem has sums, and W is this multiple of their precisions.
  [[nodiscard]] bool factorize(const LatentPrior& prior, double weight,
                               Border border = Border::kFree) {
    return factorize_multiple(prior, weight, problem_.sums->gram, border);
  }

  [[nodiscard]] ConditionalGaussian& gaussian() { return *gaussian_; }
  // The same, for keeps. The next factorisation makes a new one.
  [[nodiscard]] std::unique_ptr<ConditionalGaussian> take_gaussian();
  // x becomes the m that solves H m = x. Without noise, it is that among those that meet the rows.
  void solve_for_mean(const LatentPrior& prior, Vector& x);

  // Of the H that was last factorised.
  [[nodiscard]] const Matrix& coefficient_block() const { return blocks_.corner; }

  // Takes the selected inverse S, which the rest read.
  void invert(Border border);
  [[nodiscard]] std::span<const double> covariance() const {
    return covariance_;
  }  // of u, on the pattern
  [[nodiscard]] const Matrix& cross_covariance() const { return cross_covariance_; }
  [[nodiscard]] const Matrix& coefficient_covariance() const { return coefficient_covariance_; }
  // The blocks of A S A', packed; or its diagonal, if that is all that `result` has room for.
  // With strata, each row of A is less their weighted mean in its stratum.
  void row_variances(std::span<double> result) const;
  // Adds the slope of tr(S A' curvature A) / 2 in each loading, among all parameters.
  void add_loading_slopes(std::span<const double> curvature, std::span<double> gradient) const;

 private:
  void assemble(std::span<const double> weights, Border border, HessianBlocks& result);
  void assemble_products(std::span<const double> weights, Border border, HessianBlocks& result);
  bool factorize_multiple(const LatentPrior& prior, double factor, const HessianBlocks& source,
                          Border border);
  [[nodiscard]] Vector covariances(const RowProduct& product) const;

  const Problem& problem_;
  int threads_;
  std::unique_ptr<ConditionalGaussian> gaussian_;
  HessianBlocks blocks_;
  std::span<const double> parameters_;  // of the last factorisation
  std::vector<double> curvature_;       // with strata, that of the last factorisation
  Matrix scratch_;

  Border inverted_ = Border::kFree;
  std::vector<double> covariance_;
  Matrix cross_covariance_;
  Matrix coefficient_covariance_;
};

}  // namespace filbert
