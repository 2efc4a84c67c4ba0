#pragma once

#include "filbert/fit.h"

namespace filbert {

// The fit by Method::kPrior. Throws InputError for a prior that cannot be drawn from.
Fit draw_from_prior(const Model& model, const FitOptions& options);

}  // namespace filbert
