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
  // Blocks of a matrix shaped like H.
  struct Blocks {
    Vector values;
    Matrix cross;
    Matrix corner;
  };
  void assemble(std::span<const double> weights, Border border, Blocks& result);
  void assemble_products(std::span<const double> weights, Border border, Blocks& result);
  [[nodiscard]] Vector covariances(const RowProduct& product) const;

  const Problem& problem_;
  int threads_;
  std::unique_ptr<ConditionalGaussian> gaussian_;
  Blocks blocks_;
  std::span<const double> parameters_;  // of the last factorisation
  // For one quadratic predictor, A' diag(precisions) A: its W is always a multiple of that.
  Blocks unit_;
  int counted_row_ = -1;
  double counted_precision_ = 1;
  std::vector<double> curvature_;  // with strata, that of the last factorisation
  Matrix scratch_;

  Border inverted_ = Border::kFree;
  std::vector<double> covariance_;
  Matrix cross_covariance_;
  Matrix coefficient_covariance_;
};

}  // namespace filbert
