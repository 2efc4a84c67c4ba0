#pragma once

#include <vector>

#include "latent/terms/weighted_sum.h"

// A constraint and its pin cost the engine two solves at every evaluation. A change of basis costs
// it a few more entries in each row of the design instead.
//
// The constraints of a WeightedSum come in groups that share a support, and supports are disjoint.

namespace filbert::terms {

// Whether a basis is cheaper than the constraints of so many copies, independent or coupled.
bool pays_to_absorb(const TermLayout& layout, int copies, bool independent);

// The same term in an orthonormal basis that obeys the constraints, other than those that `kept`
// marks. The basis is hierarchical (Haar's, or Alpert's for a group), so an effect involves only a
// logarithmic number of its vectors, and the conditioning and the determinant do not change.
WeightedSum absorb_constraints(WeightedSum sum, const std::vector<bool>& kept = {});

}  // namespace filbert::terms
