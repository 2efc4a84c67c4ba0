#pragma once

#include <span>

// Vectorised functions of each element, good to a few units in the last place. `out` is at least
// as long as `x`, and may be `x` itself. A result depends only on its own argument, never on its
// position or on the alignment of the spans.

namespace filbert {

void vector_exp(std::span<const double> x, std::span<double> out);
void vector_log(std::span<const double> x, std::span<double> out);
void vector_log1p(std::span<const double> x, std::span<double> out);

}  // namespace filbert
