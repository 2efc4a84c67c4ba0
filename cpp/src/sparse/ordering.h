#pragma once

#include <vector>

#include "filbert/sparse_matrix.h"

namespace filbert {

// The graph's nodes in an order that keeps the factor small: the better of approximate minimum
// degree and `proposal`, which may be empty and is only asked where its time can be repaid.
std::vector<int> fill_reducing_order(const SparseMatrix& graph, const Ordering& proposal);

}  // namespace filbert
