#pragma once

#include <cstddef>

#include "filbert/fit.h"

namespace filbert {

// The 97.5% quantile of the standard normal.
inline constexpr double kNormal975 = 1.959963984540054;

// One marginal of the mixture. Each component is the shifted log-normal with the given three
// moments.
Summary summarise_mixture(const EffectMarginals& mixture, std::size_t index);

}  // namespace filbert
