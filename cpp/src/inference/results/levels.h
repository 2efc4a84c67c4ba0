#pragma once

#include <cstddef>
#include <vector>

#include "filbert/fit.h"
#include "support/interval.h"

// The pieces of a fit's summary at other levels than the one that it holds.

namespace filbert {

// Throws InputError unless the fit has `stored` what another level needs.
void require_stored(bool stored);

// The marginal of one coefficient of a fit by kNested or kMode.
Summary skewed_coefficient(const Fit& fit, std::size_t coefficient, const Interval& interval);

// The mean, sd and quantiles of each coefficient and free hyperparameter.
std::vector<Summary> summarise_parameters(const Model& model, const Draws& draws, double level);

}  // namespace filbert
