#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/terms/matrices.h"
#include "latent/terms/times.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert::terms {

SparseMatrix level_design(std::span<const int> codes, int levels) {
  SparseMatrix result = SparseMatrix::identity(static_cast<int>(codes.size()));
  result.columns = levels;
  std::ranges::copy(codes, result.indices.begin());
  check_matrix(result, "the design of levels");
  return result;
}

SparseMatrix interpolation_design(std::span<const double> values, std::span<const double> knots,
                                  double period) {
  check_times(knots, period, 2, "Interpolation");
  const int count = static_cast<int>(knots.size());
  SparseMatrix result = SparseMatrix::zero(static_cast<int>(values.size()), count);
  result.indices.reserve(2 * values.size());
  result.values.reserve(2 * values.size());
  const auto add = [&](int column, double value) {
    if (value == 0) return;
    result.indices.push_back(column);
    result.values.push_back(value);
  };
  for (int row = 0; row < std::ssize(values); ++row) {
    if (!std::isfinite(values[row])) throw InputError(text("Value ", row, " is not finite."));
    const double value = wrapped(values[row], knots.front(), period);
    const int after = static_cast<int>(std::ranges::upper_bound(knots, value) - knots.begin());
    const int right = std::clamp(after, 1, period > 0 ? count : count - 1);
    const double end = right == count ? knots.front() + period : knots[right];
    const double share = (value - knots[right - 1]) / (end - knots[right - 1]);
    if (right == count) add(0, share);
    add(right - 1, 1 - share);
    if (right < count) add(right, share);
    result.starts[row + 1] = static_cast<int>(result.indices.size());
  }
  return result;
}

SparseMatrix row_kronecker(const SparseMatrix& first, const SparseMatrix& second) {
  check_matrix(first, "the first design");
  check_matrix(second, "the second design");
  if (first.rows != second.rows) {
    throw InputError(text("The designs have ", first.rows, " and ", second.rows, " rows."));
  }
  SparseMatrix result = SparseMatrix::zero(
      first.rows, checked_product(first.columns, second.columns, "The product of two designs"));
  result.indices.reserve(std::max(first.entries(), second.entries()));
  result.values.reserve(result.indices.capacity());
  for (int row = 0; row < first.rows; ++row) {
    for (int a = first.starts[row]; a < first.starts[row + 1]; ++a) {
      for (int b = second.starts[row]; b < second.starts[row + 1]; ++b) {
        result.indices.push_back(first.indices[a] * second.columns + second.indices[b]);
        result.values.push_back(first.values[a] * second.values[b]);
      }
    }
    result.starts[row + 1] = static_cast<int>(result.indices.size());
  }
  return result;
}

SparseMatrix scale_rows(SparseMatrix design, std::span<const double> by) {
  check_matrix(design, "the design");
  if (std::ssize(by) != design.rows) {
    throw InputError(text("The design has ", design.rows, " rows, but `by` has ", by.size(), "."));
  }
  for (int row = 0; row < design.rows; ++row) {
    for (int at = design.starts[row]; at < design.starts[row + 1]; ++at) {
      design.values[at] *= by[row];
    }
  }
  return design;
}

}  // namespace filbert::terms
