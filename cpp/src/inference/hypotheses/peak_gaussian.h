#pragma once

#include <vector>

#include "filbert/hypotheses.h"
#include "inference/ml/likelihood_chart.h"
#include "inference/ml/likelihood_model.h"
#include "latent/laplace.h"

namespace filbert {

// The Gaussian of the effects and coefficients at the maximum of a fit by kMl. It refers to the
// fit.
class PeakGaussian {
 public:
  PeakGaussian(const Model& model, const Fit& fit, const FitOptions& options);

  [[nodiscard]] const Design::Structure& structure() const { return laplace_.problem.structure; }
  [[nodiscard]] const Vector& latent() const { return latent_; }
  [[nodiscard]] const LatentPrior& prior() const { return laplace_.finder.prior; }
  // x becomes S x.
  void solve(Vector& x);

  // Each row is a function of u and of the coefficients. The `terms` that it reads have their
  // parameters taken as known, as their conditional variances do.
  std::vector<Estimate> estimate(const SparseMatrix& of_latent, const SparseMatrix& of_coefficients,
                                 std::span<const int> terms);

 private:
  // Of each row, with the coefficients known.
  struct OwnVariances {
    Vector whole;
    Vector sampling;  // without what the penalties of the terms add
  };

  void visit(const Vector& point);
  OwnVariances own_variances(const SparseMatrix& of_latent, std::span<const int> terms);
  Vector own_dfs(const SparseMatrix& of_latent, const OwnVariances& variances,
                 std::span<const int> terms);

  const Fit& fit_;
  LikelihoodModel model_;
  Progress progress_;
  Laplace laplace_;
  LikelihoodChart chart_;
  Maximum peak_;
  Vector latent_;
};

}  // namespace filbert
