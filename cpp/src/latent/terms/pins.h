#pragma once

#include <vector>

#include "filbert/sparse_matrix.h"

namespace filbert::terms {

// One pin for each constraint, placed so that together they hold any null space of `precision`, a
// lower triangle. Empty if the precision is not positive semidefinite.
std::vector<int> choose_pins(const SparseMatrix& precision, const SparseMatrix& constraints,
                             const Ordering& ordering);

}  // namespace filbert::terms
