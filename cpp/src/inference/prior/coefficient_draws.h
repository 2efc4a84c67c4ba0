#pragma once

#include "filbert/random.h"
#include "latent/problem.h"
#include "support/progress.h"

namespace filbert {

// Exact draws of the working coefficients from their normal prior, given that the cuts increase.
//
// The chance that many cuts increase by luck is tiny. So their gaps are proposed one after another
// from shifted, truncated normals, and accepted or rejected together. The shifts are those that
// make the bound on the weights tightest (Botev 2017).
class CoefficientDrawer {
 public:
  explicit CoefficientDrawer(const Problem& problem);

  [[nodiscard]] Vector draw(Random& random, Progress& progress) const;

 private:
  void choose_axes();
  void find_shifts();
  // Draws z, and says whether it is accepted.
  bool propose(Random& random, Vector& z) const;

  // The coefficients are mean + root^-T e for standard normal e, and the gaps are
  // gap_means + gaps' e.
  Vector mean_;
  DenseCholesky root_;
  Vector gap_means_;
  Matrix gaps_;

  // With z = axes' e, the independent gaps are positive where z + coupling z > floors.
  Matrix axes_;
  Matrix coupling_;  // strictly lower triangular
  Vector floors_;
  Vector shifts_;
  double log_bound_ = 0;
};

}  // namespace filbert
