#pragma once

#include <vector>

#include "latent/problem.h"

namespace filbert {

// Changes of eta, within the span of the coefficients' columns, that fit at least half of the rows
// well and ignore the others (least trimmed squares on Kernel::start; Rousseeuw and Van Driessen
// 2006). They differ from each other, the best is first, and there are at most `most`.
std::vector<Vector> trimmed_regressions(const Problem& problem, int factor, const Vector& eta,
                                        int most);

}  // namespace filbert
