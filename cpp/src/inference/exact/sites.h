#pragma once

#include "latent/hessian.h"
#include "latent/latent_prior.h"
#include "latent/likelihood.h"
#include "support/progress.h"

namespace filbert {

// A quadratic stand-in for each observation's log likelihood, in a = eta - offset:
//
//     slope' (a - centre) + (a - centre)' curvature (a - centre) / 2
//
// With the prior of x they make a Gaussian, the guide. With one predictor the curvature is
// negative. With several it need not be: most observations of a mean and a spread are saddles,
// which only together make a peak, and to round each off would make the guide far too narrow.
struct Sites {
  Vector centre;
  Vector slope;
  Vector curvature;  // packed

  [[nodiscard]] double value(const RowLayout& layout, const Vector& a) const;
};

// The guide at one theta. One for each worker.
class GuideGaussian {
 public:
  GuideGaussian(const Problem& problem, int threads, Progress& progress);

  // For the prior's theta and these sites: factorises the precision and finds the mean. Saddles
  // that leave no peak at this theta are rounded off first.
  [[nodiscard]] bool solve();
  // These need no factor. The mean solves H mean = right_side().
  [[nodiscard]] const Vector& right_side();
  void multiply(const Vector& x, Vector& result);  // by H

  // Makes the sites the second-order expansion of the likelihood about `a`, with a curvature that
  // is negative everywhere.
  void expand_about(const Vector& a);
  // Moves the sites towards the Gaussian closest to the posterior of x (in Kullback-Leibler
  // divergence): each takes its row's slope and curvature, averaged over the guide. Unlike an
  // expansion at the mode, that allows for skew, and needs no mode to exist.
  [[nodiscard]] bool refine();
  // Gives the sites the likelihood's slope and curvature, averaged over normals about their
  // centres, with this packed covariance.
  void average_over_rows(const Vector& variances, Sites& averaged);

  LatentPrior prior;
  Likelihood likelihood;
  std::optional<SummedRows> summed;  // then there are no sites, and the guide is the posterior
  Hessian hessian;
  Sites sites;
  Vector mean;
  Vector mean_rows;  // A mean

 private:
  void average_alone(const Vector& sds, Sites& averaged);
  void average_coupled(const Vector& variances, Sites& averaged);
  bool round_off_saddles();

  const Problem& problem_;
  int threads_;
  Progress& progress_;
  Vector by_row_;
  Vector pull_;
  Vector right_side_;
};

}  // namespace filbert
