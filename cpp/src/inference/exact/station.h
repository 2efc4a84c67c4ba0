#pragma once

#include <memory>

#include "filbert/random.h"
#include "inference/exact/guide.h"

namespace filbert {

// The guide at one theta, factorised once. It serves nearby thetas without another factorisation:
// its Gaussian is moved, and stretched term by term. That is a rougher guide, but any fixed guide
// leaves the sampler exact. Immutable, and shared by all chains.
class Station {
 public:
  // It learns from `trials` draws, and `frame` gives it theta's scales. Throws FitError if theta is
  // impossible.
  Station(const Problem& problem, const Guide& guide, const Frame& frame, Vector theta, int trials,
          double tolerance, GuideGaussian& workspace, Random& random);

  [[nodiscard]] const Vector& theta() const { return theta_; }
  // A move of theta adds its quadratic form in this to the variance of the log weight. That is
  // checked as far as where it reaches `tolerance`.
  [[nodiscard]] const Matrix& mismatch() const { return mismatch_; }

  [[nodiscard]] const ConditionalGaussian& gaussian() const { return *gaussian_; }
  // At this theta, x = mean + scales * draw. Returns the log determinant of that Gaussian's
  // precision.
  double move(const Vector& theta, Vector& mean, Vector& scales) const;

  // The part of the mismatch that keeps moves short, since the guide is linear only nearby.
  static double curb(double tolerance);

 private:
  struct Trials;
  void learn(const Vector& steps, Trials& trials);
  [[nodiscard]] double variance_at(const Vector& theta, Trials& trials) const;

  const Design::Structure& structure_;
  Vector theta_;
  std::unique_ptr<ConditionalGaussian> gaussian_;
  double log_determinant_ = 0;
  Vector mean_;
  Matrix mean_slopes_;  // element, theta
  Matrix stretches_;    // term, theta: the slopes of the log scales
  Matrix mismatch_;
};

}  // namespace filbert
