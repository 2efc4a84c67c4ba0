#pragma once

#include <functional>

#include "inference/ml/likelihood_chart.h"
#include "inference/search/maximise.h"
#include "support/progress.h"

namespace filbert {

// The log likelihood, under the evaluator's treatment of the coefficients, as a function of a
// point: the chart's coordinates and then, where they are searched too, the working coefficients.
class LikelihoodSurface {
 public:
  using Observer = std::function<void(int axis, double step)>;  // as SearchOptions::observe

  LikelihoodSurface(Laplace& laplace, Progress& progress, LikelihoodChart chart);
  LikelihoodSurface(const LikelihoodSurface&) = delete;
  LikelihoodSurface& operator=(const LikelihoodSurface&) = delete;

  double evaluate(const Vector& point, Vector& gradient);
  // For points of this size.
  [[nodiscard]] SearchOptions options(Eigen::Index size, double tolerance) const;

  // The hyperparameters' initial values.
  [[nodiscard]] Maximum first_guess() const;
  // These four read the last evaluation, which must not be under Treatment::kHeld.
  // The covariance of the working coefficients with theta known.
  [[nodiscard]] Matrix conditional_covariance() const;
  // The same, and then a column of their conditional means.
  [[nodiscard]] Matrix conditional_moments() const;
  // Extends a point and its curvature to these coefficients.
  void append_coefficients(const Vector& working, Maximum& at) const;
  // Anchors the chart at the last evaluation, and finds `noise` there.
  void anchor(Maximum& at);

  // Climbs from a start that is not far from the chart's anchor to a confirmed maximum, and anchors
  // again until the chart suits that. The result is not yet settled.
  Maximum summit(Maximum start, const Observer& observe);

  // The rounding error in the slopes, and the relative one in the coefficients' covariance.
  [[nodiscard]] double noise() const { return noise_; }

  Laplace& laplace;
  LikelihoodChart chart;
  const Objective objective;

 private:
  Progress& progress_;
  double noise_ = 0;
};

// The treatment whose maximum a fit reports.
Treatment likelihood_treatment(const Problem& problem, bool reml);

}  // namespace filbert
