#pragma once

#include <vector>

#include "filbert/fit.h"

// Parts of a joint model that share nothing are independent, and are fitted fastest one by one.
// These put the results together. `pieces` are joint models of those parts, under the same names.

namespace filbert {

// The fits must be made with different seeds, and otherwise alike. The result can be summarised
// and predicted from. `make_draws` and `with_intervals` take the pieces' own fits.
Fit side_by_side(const Model& whole, const std::vector<Model>& pieces,
                 const std::vector<const Fit*>& fits);

// The draws must agree in their chains, count and thinning.
Draws side_by_side(const Model& whole, const std::vector<Model>& pieces,
                   const std::vector<const Draws*>& draws);

}  // namespace filbert
