#pragma once

#include <functional>
#include <vector>

#include "filbert/sparse_matrix.h"

// Matrices put together from others.

namespace filbert {

using MatrixList = std::vector<std::reference_wrapper<const SparseMatrix>>;

SparseMatrix side_by_side(const MatrixList& blocks, int rows);
// `block` in a matrix of this size that is otherwise zero, from this row and column on.
SparseMatrix embedded(const SparseMatrix& block, int rows, int columns, int row, int column = 0);
// The block of this size from this row and column on.
SparseMatrix block_of(const SparseMatrix& matrix, int rows, int columns, int row, int column = 0);
SparseMatrix one_under_another(const MatrixList& blocks);
SparseMatrix block_diagonal(const MatrixList& blocks);
// The lower triangle `pattern`, widened to hold M'M for each of `maps`. Its values are zero.
SparseMatrix pattern_with_grams(const SparseMatrix& pattern, const MatrixList& maps);

}  // namespace filbert
