#include "latent/strata/stratum_rows.h"

#include <algorithm>
#include <numeric>

#include "filbert/errors.h"
#include "filbert/memory.h"

namespace filbert {
namespace {

struct WeightedMean {
  WeightedMean(std::span<const int> rows, const Vector& weights, const Vector& values) {
    for (const int row : rows) {
      total += weights[row];
      mean += weights[row] * values[row];
    }
    mean = total == 0 ? 0 : mean / total;
  }

  double total = 0;
  double mean = 0;
};

// The columns that any of these rows has, in rising order.
void list_columns(const SparseMatrix& design, std::span<const int> rows, std::vector<int>& result) {
  result.clear();
  for (const int row : rows) {
    result.insert(result.end(), design.indices.begin() + design.starts[row],
                  design.indices.begin() + design.starts[row + 1]);
  }
  std::ranges::sort(result);
  result.erase(std::unique(result.begin(), result.end()), result.end());
}

}  // namespace

StratumRows::StratumRows(std::span<const int> codes) : members(codes.size()) {
  if (codes.empty()) return;
  std::vector<int> bad;
  for (int row = 0; row < std::ssize(codes); ++row) {
    if (codes[row] < 0 || codes[row] >= std::ssize(codes)) bad.push_back(row);
  }
  if (!bad.empty())
    throw RowError("strata", "must be counted from 0, and be less than the number of rows", bad);
  starts.resize(*std::ranges::max_element(codes) + 2);
  for (const int code : codes) ++starts[code + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int> next = starts;
  for (int row = 0; row < std::ssize(codes); ++row) members[next[codes[row]]++] = row;
}

void StratumRows::add_implied(double scale, const Vector& diagonal, const Vector& by_row,
                              Vector& result) const {
  for (int stratum = 0; stratum < size(); ++stratum) {
    const double mean = WeightedMean((*this)[stratum], diagonal, by_row).mean;
    for (const int row : (*this)[stratum]) result[row] -= scale * diagonal[row] * mean;
  }
}

double StratumRows::implied_form(const Vector& diagonal, const Vector& by_row) const {
  double sum = 0;
  for (int stratum = 0; stratum < size(); ++stratum) {
    const WeightedMean own((*this)[stratum], diagonal, by_row);
    sum -= own.total * own.mean * own.mean;
  }
  return sum;
}

SparseMatrix StratumRows::centred(const SparseMatrix& design) const {
  SparseMatrix result = SparseMatrix::zero(design.rows, design.columns);
  std::vector<int> columns;
  double entries = 0;
  for (int stratum = 0; stratum < size(); ++stratum) {
    list_columns(design, (*this)[stratum], columns);
    for (const int row : (*this)[stratum])
      result.starts[row + 1] = static_cast<int>(columns.size());
    entries += static_cast<double>(columns.size() * (*this)[stratum].size());
  }
  require_memory(entries * (sizeof(double) + sizeof(int)), "X within its strata");
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  result.indices.resize(result.entries());
  result.values.resize(result.entries());

  std::vector<int> places(design.columns);
  for (int stratum = 0; stratum < size(); ++stratum) {
    const auto rows = (*this)[stratum];
    list_columns(design, rows, columns);
    for (int k = 0; k < std::ssize(columns); ++k) places[columns[k]] = k;
    for (const int row : rows) {
      std::ranges::copy(columns, result.indices.begin() + result.starts[row]);
      for (int at = design.starts[row]; at < design.starts[row + 1]; ++at)
        result.values[result.starts[row] + places[design.indices[at]]] = design.values[at];
    }
    for (int k = 0; k < std::ssize(columns); ++k) {
      const auto value = [&](int row) -> double& { return result.values[result.starts[row] + k]; };
      const double first = value(rows[0]);
      double sum = 0;
      for (const int row : rows) sum += value(row) -= first;
      for (const int row : rows) value(row) -= sum / static_cast<double>(rows.size());
    }
  }
  return result;
}

}  // namespace filbert
