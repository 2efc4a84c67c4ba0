#pragma once

#include <functional>
#include <vector>

#include "inference/job.h"
#include "inference/search/effect_cumulants.h"
#include "inference/search/maximise.h"

namespace filbert {

// The next term in the expansion of log p(y | theta), at the evaluator's last evaluation: an
// estimate of the error of the Laplace approximation.
double laplace_error(Laplace& laplace, const EffectCumulants& effects);

// Where a family is not concave, a coefficient's posterior can have a shoulder that no skewed
// normal follows. Adds a finding if one does around the last evaluation of the job's evaluator.
void note_shoulders(Job& job);

// Estimates how far that error moves a maximum. Its slope comes from the evaluations that measure
// the curvature.
class LaplaceCheck {
 public:
  explicit LaplaceCheck(Job& job) : job_(job) {}

  // For SearchOptions::observe.
  void observe(int axis, double step);
  [[nodiscard]] double error() const { return at_maximum_; }
  // The error's gradient along each axis of the search; empty if there is no error.
  [[nodiscard]] const std::vector<double>& slopes() const { return slopes_; }

  // Adds a finding if the approximation is poor. `theta_of` maps a point of the search to theta.
  void report(const Maximum& maximum, const std::function<Vector(const Vector&)>& theta_of);
  // After `report`: the error is too large for its first term to be a safe correction.
  [[nodiscard]] bool poor() const { return poor_; }

 private:
  Job& job_;
  bool poor_ = false;
  double at_maximum_ = 0;
  std::vector<double> slopes_;
};

}  // namespace filbert
