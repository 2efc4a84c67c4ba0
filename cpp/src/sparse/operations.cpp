#include "sparse/operations.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "filbert/errors.h"
#include "support/dense.h"
#include "support/polling.h"
#include "support/text.h"

namespace filbert {

SparseMatrix SparseMatrix::zero(int rows, int columns) {
  return {rows, columns, std::vector<int>(rows + 1), {}, {}};
}

SparseMatrix SparseMatrix::identity(int size) {
  SparseMatrix result{size, size, std::vector<int>(size + 1), std::vector<int>(size),
                      std::vector<double>(size, 1.0)};
  std::iota(result.starts.begin(), result.starts.end(), 0);
  std::iota(result.indices.begin(), result.indices.end(), 0);
  return result;
}

SparseMatrix SparseMatrix::from_triplets(int rows, int columns, std::span<const Triplet> triplets) {
  if (std::cmp_greater(triplets.size(), std::numeric_limits<int>::max())) {
    throw InputError("A sparse matrix may have at most 2^31 - 1 entries.");
  }
  // Grouping by column and then transposing sorts every row in linear time.
  SparseMatrix by_column = zero(columns, rows);
  for (const auto& [row, column, value] : triplets) {
    if (row < 0 || row >= rows || column < 0 || column >= columns) {
      throw InputError(
          text("Entry (", row, ", ", column, ") is outside a ", rows, " by ", columns, " matrix."));
    }
    ++by_column.starts[column + 1];
  }
  std::partial_sum(by_column.starts.begin(), by_column.starts.end(), by_column.starts.begin());
  by_column.indices.resize(triplets.size());
  by_column.values.resize(triplets.size());
  std::vector<int> next = by_column.starts;
  for (const auto& [row, column, value] : triplets) {
    by_column.indices[next[column]] = row;
    by_column.values[next[column]++] = value;
  }

  SparseMatrix result = transpose(by_column);
  int kept = 0;
  for (int row = 0, at = 0; row < rows; ++row) {
    for (const int first = kept; at < result.starts[row + 1]; ++at) {
      if (kept > first && result.indices[kept - 1] == result.indices[at]) {
        result.values[kept - 1] += result.values[at];
      } else {
        result.indices[kept] = result.indices[at];
        result.values[kept++] = result.values[at];
      }
    }
    result.starts[row + 1] = kept;
  }
  result.indices.resize(kept);
  result.values.resize(kept);
  return result;
}

int SparseMatrix::find(int row, int column) const {
  const auto last = indices.begin() + starts[row + 1];
  const auto found = std::lower_bound(indices.begin() + starts[row], last, column);
  return found != last && *found == column ? static_cast<int>(found - indices.begin()) : -1;
}

void check_matrix(const SparseMatrix& matrix, std::string_view what) {
  if (matrix.rows < 0 || matrix.columns < 0 || std::ssize(matrix.starts) != matrix.rows + 1 ||
      matrix.starts.front() != 0 || !std::ranges::is_sorted(matrix.starts) ||
      std::ssize(matrix.indices) != matrix.entries() ||
      std::ssize(matrix.values) != matrix.entries()) {
    throw InputError(text("The arrays of ", what, " are not a matrix in compressed rows."));
  }
  for (int row = 0; row < matrix.rows; ++row) {
    int previous = -1;
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      if (matrix.indices[at] <= previous || matrix.indices[at] >= matrix.columns) {
        throw InputError(
            text("Row ", row, " of ", what, " has columns out of order or out of range."));
      }
      previous = matrix.indices[at];
      if (!std::isfinite(matrix.values[at])) {
        throw InputError(text("Row ", row, ", column ", previous, " of ", what, " is not finite."));
      }
    }
  }
}

SparseMatrix transpose(const SparseMatrix& matrix) {
  SparseMatrix result = SparseMatrix::zero(matrix.columns, matrix.rows);
  for (const int column : matrix.indices) ++result.starts[column + 1];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  result.indices.resize(matrix.indices.size());
  result.values.resize(matrix.indices.size());
  std::vector<int> next = result.starts;
  for (int row = 0; row < matrix.rows; ++row) {
    poll_now_and_then(row);
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      const int slot = next[matrix.indices[at]]++;
      result.indices[slot] = row;
      result.values[slot] = matrix.values[at];
    }
  }
  return result;
}

bool is_identity(const SparseMatrix& matrix) {
  if (matrix.rows != matrix.columns || matrix.entries() != matrix.rows) return false;
  for (int row = 0; row < matrix.rows; ++row) {
    if (matrix.starts[row] != row || matrix.indices[row] != row || matrix.values[row] != 1)
      return false;
  }
  return true;
}

SparseMatrix product(const SparseMatrix& left, const SparseMatrix& right) {
  if (is_identity(right)) return left;
  SparseMatrix result = SparseMatrix::zero(left.rows, right.columns);
  std::vector<int> seen_in(right.columns, -1);
  std::vector<double> sums(right.columns);
  result.indices.reserve(right.entries() == 0 ? 0 : left.entries());
  result.values.reserve(result.indices.capacity());
  for (int row = 0; row < left.rows; ++row) {
    poll_now_and_then(row);
    for (int at = left.starts[row]; at < left.starts[row + 1]; ++at) {
      const int middle = left.indices[at];
      for (int other = right.starts[middle]; other < right.starts[middle + 1]; ++other) {
        const int column = right.indices[other];
        if (std::exchange(seen_in[column], row) != row) result.indices.push_back(column);
        sums[column] += left.values[at] * right.values[other];
      }
    }
    const auto columns = std::span(result.indices).subspan(result.starts[row]);
    if (!std::ranges::is_sorted(columns)) std::ranges::sort(columns);
    for (const int column : columns) result.values.push_back(std::exchange(sums[column], 0.0));
    result.starts[row + 1] = static_cast<int>(result.indices.size());
  }
  return result;
}

void add_product(const SparseMatrix& matrix, std::span<const double> x, std::span<double> result) {
  for (int row = 0; row < matrix.rows; ++row) {
    double sum = result[row];
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      sum += matrix.values[at] * x[matrix.indices[at]];
    }
    result[row] = sum;
  }
}

void add_transposed_product(const SparseMatrix& matrix, std::span<const double> x,
                            std::span<double> result) {
  for (int row = 0; row < matrix.rows; ++row) {
    const double factor = x[row];
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      result[matrix.indices[at]] += matrix.values[at] * factor;
    }
  }
}

namespace {

// Whether a row of a lower triangle has every column from its first to the diagonal.
bool is_long_run(const SparseMatrix& pattern, int row) {
  constexpr int kLongRun = 16;
  const int count = pattern.starts[row + 1] - 1 - pattern.starts[row];
  return count >= kLongRun && pattern.indices[pattern.starts[row]] == row - count;
}

}  // namespace

double symmetric_form(const SparseMatrix& pattern, std::span<const double> values,
                      std::span<const double> x) {
  double total = 0;
  for (int row = 0; row < pattern.rows; ++row) {
    const int diagonal = pattern.starts[row + 1] - 1;
    double sum = 0.5 * values[diagonal] * x[row];
    if (const int count = diagonal - pattern.starts[row]; is_long_run(pattern, row)) {
      sum += as_const_vector(values.subspan(pattern.starts[row], count))
                 .dot(as_const_vector(x.subspan(row - count, count)));
    } else {
      for (int at = pattern.starts[row]; at < diagonal; ++at)
        sum += values[at] * x[pattern.indices[at]];
    }
    total += sum * x[row];
  }
  return 2 * total;
}

void add_symmetric_product(const SparseMatrix& pattern, std::span<const double> values,
                           std::span<const double> x, std::span<double> result) {
  for (int row = 0; row < pattern.rows; ++row) {
    const int diagonal = pattern.starts[row + 1] - 1;
    const double own = x[row];
    double sum = values[diagonal] * own;
    if (const int count = diagonal - pattern.starts[row]; is_long_run(pattern, row)) {
      const auto run = as_const_vector(values.subspan(pattern.starts[row], count));
      result[row] += sum + run.dot(as_const_vector(x.subspan(row - count, count)));
      as_vector(result.subspan(row - count, count)) += own * run;
      continue;
    }
    for (int at = pattern.starts[row]; at < diagonal; ++at) {
      sum += values[at] * x[pattern.indices[at]];
      result[pattern.indices[at]] += values[at] * own;
    }
    result[row] += sum;
  }
}

}  // namespace filbert
