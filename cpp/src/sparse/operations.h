#pragma once

#include <span>
#include <string_view>

#include "filbert/sparse_matrix.h"

namespace filbert {

// Throws InputError, naming `what`, unless the arrays agree and every value is finite.
void check_matrix(const SparseMatrix& matrix, std::string_view what);

SparseMatrix transpose(const SparseMatrix& matrix);
bool is_identity(const SparseMatrix& matrix);
SparseMatrix product(const SparseMatrix& left, const SparseMatrix& right);

// result += matrix * x, and result += matrix' * x.
void add_product(const SparseMatrix& matrix, std::span<const double> x, std::span<double> result);
void add_transposed_product(const SparseMatrix& matrix, std::span<const double> x,
                            std::span<double> result);
// result += M x, for the symmetric M with `values` on `pattern`, a lower triangle with its
// diagonal.
void add_symmetric_product(const SparseMatrix& pattern, std::span<const double> values,
                           std::span<const double> x, std::span<double> result);

// x' M x for the same.
double symmetric_form(const SparseMatrix& pattern, std::span<const double> values,
                      std::span<const double> x);

}  // namespace filbert
