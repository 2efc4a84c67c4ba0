#pragma once

#include <memory>
#include <span>
#include <vector>

#include "latent/terms/extension.h"

namespace filbert::terms {

// The parameters of a product's second factor: an sd of 1, and those that follow the first's.
std::vector<double> second_parameters(const Term& first, std::span<const double> parameters);

// Extends the product of two weighted sums. Null if a factor cannot reach its new levels.
std::unique_ptr<LinearExtension> extend_product(const TermPointer& first, const TermPointer& second,
                                                const NewLevels& levels);

}  // namespace filbert::terms
