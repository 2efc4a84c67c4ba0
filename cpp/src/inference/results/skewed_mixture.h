#pragma once

#include <cstddef>

#include "filbert/fit.h"
#include "support/interval.h"

namespace filbert {

// One marginal of the mixture. Each component is the shifted log-normal with the given three
// moments.
Summary summarise_mixture(const EffectMarginals& mixture, std::size_t index,
                          const Interval& interval = Interval());

}  // namespace filbert
