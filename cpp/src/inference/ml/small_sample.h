#pragma once

#include <vector>

#include "filbert/fit.h"
#include "inference/ml/surface.h"

namespace filbert {

// Learns how the coefficients' moments depend on the hyperparameters at a restricted maximum,
// and how well those are known there.
class SmallSampleProbe {
 public:
  explicit SmallSampleProbe(LikelihoodSurface& surface) : surface_(surface) {}

  // For the search to that maximum, whose probes of the curvature give the slopes for nothing.
  void observe(int axis, double step);
  // With the evaluator still at the maximum, from which this may move it.
  [[nodiscard]] SmallSample finish(Maximum restricted);

 private:
  LikelihoodSurface& surface_;
  Matrix centre_;
  std::vector<Matrix> slopes_;  // of LikelihoodSurface::conditional_moments
  std::vector<int> probes_;     // how many each slope is the mean of
};

// The same, from the settled maximum of the full likelihood, whose coefficients the evaluator
// holds.
SmallSample small_sample_near(LikelihoodSurface& surface, const Maximum& full);

}  // namespace filbert
