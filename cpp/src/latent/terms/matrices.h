#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "filbert/sparse_matrix.h"

// The matrix algebra that building a term needs.

namespace filbert::terms {

std::vector<Triplet> triplets_of(const SparseMatrix& matrix);
// With the whole diagonal, so that it is a pattern too.
SparseMatrix lower_triangle(const SparseMatrix& matrix);
SparseMatrix kronecker(const SparseMatrix& first, const SparseMatrix& second);

// Rounding can let a singular precision through a factorisation, but leaves it vast variances. Both
// matrices lie on the pattern.
bool is_singular(const SparseMatrix& pattern, std::span<const double> precision,
                 std::span<const double> covariance);

// Returns the product, or throws InputError if it is more than a sparse matrix can index.
int checked_product(int first, int second, std::string_view what);

// Throws InputError unless two mirrored entries agree up to rounding. `size` is the geometric mean
// of the two diagonal entries.
void check_mirrored(double lower, double upper, double size, int row, int column,
                    std::string_view what);
// Throws InputError unless the matrix is well formed, not empty, and symmetric.
void check_symmetric(const SparseMatrix& matrix, std::string_view what);

}  // namespace filbert::terms
