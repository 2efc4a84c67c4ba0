#include "latent/terms/matrices.h"

#include <cmath>
#include <cstdint>
#include <limits>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert::terms {

std::vector<Triplet> triplets_of(const SparseMatrix& matrix) {
  std::vector<Triplet> result;
  result.reserve(matrix.entries());
  for (int row = 0; row < matrix.rows; ++row) {
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      result.push_back({row, matrix.indices[at], matrix.values[at]});
    }
  }
  return result;
}

SparseMatrix lower_triangle(const SparseMatrix& matrix) {
  std::vector<Triplet> triplets = triplets_of(matrix);
  std::erase_if(triplets, [](const Triplet& t) { return t.column > t.row || t.value == 0; });
  for (int i = 0; i < matrix.rows; ++i) triplets.push_back({i, i, 0});
  return SparseMatrix::from_triplets(matrix.rows, matrix.rows, triplets);
}

SparseMatrix kronecker(const SparseMatrix& first, const SparseMatrix& second) {
  constexpr std::string_view kWhat = "The product of two terms";
  const int entries = checked_product(first.entries(), second.entries(), kWhat);
  SparseMatrix result = SparseMatrix::zero(checked_product(first.rows, second.rows, kWhat),
                                           checked_product(first.columns, second.columns, kWhat));
  result.indices.reserve(entries);
  result.values.reserve(entries);
  for (int row = 0; row < result.rows; ++row) {
    const int outer = row / second.rows;
    const int inner = row % second.rows;
    for (int a = first.starts[outer]; a < first.starts[outer + 1]; ++a) {
      for (int b = second.starts[inner]; b < second.starts[inner + 1]; ++b) {
        result.indices.push_back(first.indices[a] * second.columns + second.indices[b]);
        result.values.push_back(first.values[a] * second.values[b]);
      }
    }
    result.starts[row + 1] = static_cast<int>(result.indices.size());
  }
  return result;
}

bool is_singular(const SparseMatrix& pattern, std::span<const double> precision,
                 std::span<const double> covariance) {
  double inflation = 0;
  for (int i = 0; i < pattern.rows; ++i) {
    const int diagonal = pattern.starts[i + 1] - 1;
    inflation += precision[diagonal] * covariance[diagonal];
  }
  return !(inflation < 3e14);
}

int checked_product(int first, int second, std::string_view what) {
  constexpr double kBytesWhileBuilding = 64;
  const std::int64_t result = std::int64_t{first} * second;
  if (result > std::numeric_limits<int>::max()) {
    throw InputError(text(what, " would have ", first, " times ", second,
                          " entries, and the limit is 2^31 - 1. Use fewer levels."));
  }
  require_memory(kBytesWhileBuilding * static_cast<double>(result), what);
  return static_cast<int>(result);
}

void check_mirrored(double lower, double upper, double size, int row, int column,
                    std::string_view what) {
  constexpr double kRounding = 1e-7;  // of single precision
  if (std::abs(lower - upper) > kRounding * (size + std::abs(lower) + std::abs(upper))) {
    throw InputError(text("The ", what, " is not symmetric: its entry (", row, ", ", column,
                          ") is ", lower, " but (", column, ", ", row, ") is ", upper,
                          ". Give both triangles."));
  }
}

void check_symmetric(const SparseMatrix& matrix, std::string_view what) {
  check_matrix(matrix, text("the ", what));
  if (matrix.rows != matrix.columns || matrix.rows == 0) {
    throw InputError(text("The ", what, " must be square and not empty, but it is ", matrix.rows,
                          " by ", matrix.columns, "."));
  }
  const auto value_at = [&](int row, int column) {
    const int at = matrix.find(row, column);
    return at < 0 ? 0 : matrix.values[at];
  };
  std::vector<double> roots(matrix.rows);
  for (int i = 0; i < matrix.rows; ++i) roots[i] = std::sqrt(std::abs(value_at(i, i)));
  for (const auto& [i, j, value] : triplets_of(matrix)) {
    check_mirrored(value, value_at(j, i), roots[i] * roots[j], i, j, what);
  }
}

}  // namespace filbert::terms
