#pragma once

#include <vector>

#include "filbert/sparse_matrix.h"

namespace filbert::terms {

// Degrees on the whole diagonal, and -1 for each edge. Throws InputError for a loop, a one-way edge
// or a negative weight.
SparseMatrix laplacian(const SparseMatrix& adjacency);

// The connected component of each node of a symmetric matrix, numbered in order of appearance.
std::vector<int> connected_components(const SparseMatrix& matrix);

}  // namespace filbert::terms
