#pragma once

#include <vector>

#include "latent/terms/weighted_sum.h"

// A factor of kron that leaves a line free is a curve plus that line. Multiplied out, the product
// is then a sum of independent parts, each with an sd of its own: curve by curve, line by curve,
// and so on.

namespace filbert::terms {

// The parts of a weighted sum. One that is not such a product is its own only part.
std::vector<ProductPart> parts_of(const TermPointer& term);

// The one line of a weighted sum, as a term whose sd is that of the line's coefficient.
TermPointer line_as_term(const TermPointer& term);

// The sum of parts that have the same parameters. Its own are those of the first part, and then the
// sd of each other part.
WeightedSum sum_of_parts(std::vector<ProductPart> parts);

}  // namespace filbert::terms
