#pragma once

#include <functional>

#include "inference/job.h"
#include "inference/maximise.h"

namespace filbert {

// Estimates how far the error of the Laplace approximation moves a maximum. The error is taken as
// the next term of the expansion, and its slope comes from the evaluations that measure the
// curvature.
class LaplaceCheck {
 public:
  explicit LaplaceCheck(Job& job) : job_(job) {}

  // For SearchOptions::observe.
  void observe(int axis, double step);
  // Adds a finding if the approximation is poor. `theta_of` maps a point of the search to theta.
  void report(const Maximum& maximum, const std::function<Vector(const Vector&)>& theta_of) const;

 private:
  [[nodiscard]] double own_row_terms(double& magnitude) const;
  [[nodiscard]] double row_pair_term() const;

  Job& job_;
  bool negligible_ = true;
  double at_maximum_ = 0;
  std::vector<double> slopes_;
};

}  // namespace filbert
