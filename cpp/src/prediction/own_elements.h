#pragma once

#include <vector>

#include "filbert/model.h"
#include "prediction/draw_set.h"

// A latent element is a row's own if no other row with a response uses it, as in a disease map. The
// row then all but decides it, and importance sampling cannot undo that. Given everything else,
// though, the element has a normal prior, so it can be integrated out of the row's likelihood.

namespace filbert {

struct IntegratedRows {
  std::vector<int> rows;      // those of weight 1 that have elements of their own
  std::vector<double> gains;  // row, draw: what integrating adds to the log likelihood
};

IntegratedRows integrate_own_elements(const Model& model, const DrawSet& draws, int part,
                                      const RunOptions& run);

}  // namespace filbert
