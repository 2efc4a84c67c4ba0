#pragma once

#include "filbert/hypotheses.h"

namespace filbert {

// That a term is zero, with the lines that are its own coefficients.
Test test_smooth(const Model& model, const Fit& fit, int term, const FitOptions& options);

}  // namespace filbert
