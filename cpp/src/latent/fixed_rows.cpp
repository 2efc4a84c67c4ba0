#include "latent/fixed_rows.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/memory.h"
#include "latent/orthonormal.h"
#include "support/polling.h"

namespace filbert {
namespace {

// A design this narrow is fastest dense, whatever it holds.
constexpr int kAlwaysDense = 12;
constexpr double kFullShare = 0.2;
constexpr Eigen::Index kVarianceBlock = 256;

template <typename Body>
void for_entries(const SparseMatrix& matrix, int row, const Body& body) {
  for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at)
    body(matrix.indices[at], matrix.values[at]);
}

// Calls body(i, column, value) for the entries of row first + i.
template <typename Body>
void for_sparse_entries(const SparseMatrix& matrix, int first, std::size_t count,
                        const Body& body) {
  if (matrix.entries() == 0) return;
  for (int i = 0; std::cmp_less(i, count); ++i) {
    for_entries(matrix, first + i, [&](int column, double value) { body(i, column, value); });
  }
}

}  // namespace

FixedRows::FixedRows(const SparseMatrix& design)
    : working_index_(design.columns, -1), magnitudes_(design.columns) {
  std::vector<int> counts(design.columns);
  for (int at = 0; at < design.entries(); ++at) {
    const int column = design.indices[at];
    counts[column] += design.values[at] != 0 ? 1 : 0;
    magnitudes_[column] = std::max(magnitudes_[column], std::abs(design.values[at]));
  }
  std::ranges::replace(magnitudes_, 0.0, 1.0);
  int next = 0;
  for (int j = 0; j < design.columns; ++j) {
    if (design.columns <= kAlwaysDense || counts[j] >= kFullShare * design.rows)
      working_index_[j] = next++;
  }
  require_memory(8.0 * design.rows * next, "The design of the coefficients");
  dense_.setZero(design.rows, next);
  for (int& index : working_index_) index = index < 0 ? next++ : index;

  sparse_.columns = design.columns;
  for (int row = 0; row < design.rows; ++row) {
    poll_now_and_then(row);
    for_entries(design, row, [&](int column, double value) {
      if (working_index_[column] < full()) {
        dense_(row, working_index_[column]) = value;
      } else if (value != 0) {
        sparse_.indices.push_back(working_index_[column]);
        sparse_.values.push_back(value / magnitudes_[column]);
      }
    });
    if (full() == design.columns) continue;
    sparse_.starts.push_back(static_cast<int>(sparse_.indices.size()));
    ++sparse_.rows;
  }

  const Orthonormal basis = Orthonormal::in_place(dense_);
  transform_.setZero(design.columns, design.columns);
  for (int j = 0; j < design.columns; ++j) {
    const int index = working_index_[j];
    if (index < full()) {
      transform_.row(j).head(full()) = basis.transform.row(index);
    } else {
      transform_(j, index) = 1 / magnitudes_[j];
    }
    log_determinant_ += std::log(transform_(j, index));
  }
}

double FixedRows::row_product(int row, std::span<const double> coefficients) const {
  double sum = 0;
  for (Eigen::Index j = 0; j < full(); ++j) sum += dense_(row, j) * coefficients[j];
  for_sparse_entries(sparse_, row, 1,
                     [&](int, int column, double value) { sum += value * coefficients[column]; });
  return sum;
}

void FixedRows::add_product(int first, std::span<const double> coefficients,
                            std::span<double> result) const {
  add_combinations(1, dense_.middleRows(first, std::ssize(result)),
                   as_const_vector(coefficients.first(full())), as_vector(result));
  for_sparse_entries(sparse_, first, result.size(), [&](int i, int column, double value) {
    result[i] += value * coefficients[column];
  });
}

void FixedRows::add_transposed(int first, std::span<const double> by_row,
                               std::span<double> result) const {
  add_inner_products(1, dense_.middleRows(first, std::ssize(by_row)), as_const_vector(by_row),
                     as_vector(result.first(full())));
  for_sparse_entries(sparse_, first, by_row.size(),
                     [&](int i, int column, double value) { result[column] += value * by_row[i]; });
}

void FixedRows::add_gram(int first, std::span<const double> weights, const LatentRows& latent,
                         Matrix& cross, Matrix& corner, Matrix& scratch) const {
  const auto rows = dense_.middleRows(first, std::ssize(weights));
  if (scratch.rows() < rows.rows() || scratch.cols() != full()) scratch.resize(rows.rows(), full());
  auto weighted = scratch.topRows(rows.rows());
  for (Eigen::Index j = 0; j < full(); ++j) {
    weighted.col(j) = rows.col(j).cwiseProduct(as_const_vector(weights));
    if (cross.size() > 0)
      latent.add_transposed(first, as_span(weighted.col(j)), as_span(cross.col(j)));
  }
  add_inner_products(1, rows, weighted, corner.topLeftCorner(full(), full()));

  for_sparse_entries(sparse_, first, weights.size(), [&](int i, int column, double value) {
    const double factor = weights[i] * value;
    for (Eigen::Index j = 0; j < full(); ++j)
      corner(column, j) = corner(j, column) += factor * rows(i, j);
    for_entries(sparse_, first + i,
                [&](int other, double x) { corner(other, column) += factor * x; });
    if (cross.size() == 0) return;
    for_entries(latent.map(), first + i,
                [&](int node, double z) { cross(node, column) += factor * z; });
  });
}

void FixedRows::add_variances(int first, const LatentRows& latent, const Matrix& cross,
                              const Matrix& corner, std::span<double> result) const {
  Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kVarianceBlock, 1> half;
  for (Eigen::Index done = 0; done < std::ssize(result); done += kVarianceBlock) {
    const Eigen::Index count = std::min(kVarianceBlock, std::ssize(result) - done);
    const auto rows = dense_.middleRows(first + done, count);
    for (Eigen::Index j = 0; j < full(); ++j) {
      half = 0.5 * corner(j, j) * rows.col(j);
      add_combinations(1, rows.leftCols(j), corner.col(j).head(j), half);
      latent.add_product(first + static_cast<int>(done), as_span(cross.col(j)), as_span(half));
      as_vector(result).segment(done, count) += 2 * half.cwiseProduct(rows.col(j));
    }
  }

  for_sparse_entries(sparse_, first, result.size(), [&](int i, int column, double value) {
    double sum = 0;
    for (Eigen::Index j = 0; j < full(); ++j) sum += 2 * corner(j, column) * dense_(first + i, j);
    for_entries(sparse_, first + i, [&](int other, double x) { sum += corner(other, column) * x; });
    for_entries(latent.map(), first + i,
                [&](int node, double z) { sum += 2 * cross(node, column) * z; });
    result[i] += value * sum;
  });
}

}  // namespace filbert
