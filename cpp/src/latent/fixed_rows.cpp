#include "latent/fixed_rows.h"

#include <algorithm>
#include <cmath>
#include <iterator>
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

// The predictors that a column of X takes part in.
struct ColumnReach {
  int first = -1;
  int last = -1;
  int entries = 0;
  bool full = true;
};

// Calls body(first, end, columns) for each run of predictors that full columns link, with those.
template <typename Body>
void for_linked_segments(const std::vector<ColumnReach>& reaches, int segments, const Body& body) {
  for (int first = 0, end = 1; first < segments; first = end++) {
    for (int segment = first; segment < end; ++segment) {
      for (const ColumnReach& reach : reaches)
        end = reach.full && reach.first == segment ? std::max(end, reach.last + 1) : end;
    }
    std::vector<int> columns;
    for (int j = 0; j < std::ssize(reaches); ++j) {
      if (reaches[j].full && reaches[j].first >= first && reaches[j].first < end)
        columns.push_back(j);
    }
    body(first, end, columns);
  }
}

}  // namespace

void FixedRows::plan_blocks(const SparseMatrix& design, std::span<const int> boundaries) {
  const int segments = static_cast<int>(boundaries.size()) - 1;
  std::vector<ColumnReach> reaches(design.columns);
  for (int segment = 0; segment < segments; ++segment) {
    for (int at = design.starts[boundaries[segment]]; at < design.starts[boundaries[segment + 1]];
         ++at) {
      const int column = design.indices[at];
      ColumnReach& reach = reaches[column];
      if (reach.first < 0) reach.first = segment;
      reach.last = segment;
      reach.entries += design.values[at] != 0 ? 1 : 0;
      magnitudes_[column] = std::max(magnitudes_[column], std::abs(design.values[at]));
    }
  }
  std::ranges::replace(magnitudes_, 0.0, 1.0);
  for (int previous = 0; ColumnReach& reach : reaches) {
    if (reach.first < 0) reach.first = reach.last = previous;
    previous = reach.first;
  }

  for_linked_segments(reaches, segments, [&](int first, int end, const std::vector<int>& columns) {
    const bool narrow = std::ssize(columns) * (end - first) <= kAlwaysDense;
    for (const int j : columns) {
      ColumnReach& reach = reaches[j];
      reach.full = narrow || reach.entries >= kFullShare * (boundaries[reach.last + 1] -
                                                            boundaries[reach.first]);
    }
  });
  for_linked_segments(reaches, segments, [&](int first, int end, const std::vector<int>& columns) {
    Block& block = blocks_.emplace_back(Block{boundaries[first], full_, {}});
    for (const int j : columns) working_index_[j] = full_++;
    const int rows = boundaries[end] - block.first_row;
    require_memory(8.0 * rows * (full_ - block.first_column), "The design of the coefficients");
    block.dense.setZero(rows, full_ - block.first_column);
  });
  for (int j = 0, next = full_; j < design.columns; ++j) {
    if (working_index_[j] < 0) working_index_[j] = next++;
    segments_[working_index_[j]] = reaches[j].first;
  }
}

FixedRows::FixedRows(const SparseMatrix& design, std::span<const int> boundaries)
    : working_index_(design.columns, -1), magnitudes_(design.columns), segments_(design.columns) {
  plan_blocks(design, boundaries);
  sparse_.columns = design.columns;
  Matrix of_full = Matrix::Zero(full_, full_);
  for (Block& block : blocks_) {
    for (int i = 0; i < block.dense.rows(); ++i) {
      poll_now_and_then(i);
      for_entries(design, block.first_row + i, [&](int column, double value) {
        if (working_index_[column] < full_) {
          block.dense(i, working_index_[column] - block.first_column) = value;
        } else if (value != 0) {
          sparse_.indices.push_back(working_index_[column]);
          sparse_.values.push_back(value / magnitudes_[column]);
        }
      });
      if (full_ == design.columns) continue;
      sparse_.starts.push_back(static_cast<int>(sparse_.indices.size()));
      ++sparse_.rows;
    }
    of_full.block(block.first_column, block.first_column, block.width(), block.width()) =
        Orthonormal::in_place(block.dense).transform;
  }

  transform_.setZero(design.columns, design.columns);
  for (int j = 0; j < design.columns; ++j) {
    const int index = working_index_[j];
    if (index < full_) {
      transform_.row(j).head(full_) = of_full.row(index);
    } else {
      transform_(j, index) = 1 / magnitudes_[j];
    }
    log_determinant_ += std::log(transform_(j, index));
  }
}

const FixedRows::Block& FixedRows::block_of(int row) const {
  return *std::prev(std::ranges::upper_bound(blocks_, row, {}, &Block::first_row));
}

// Calls body(block, first, values) for each block's share of the rows.
template <typename Number, typename Body>
void FixedRows::for_blocks(int first, std::span<Number> by_row, const Body& body) const {
  while (!by_row.empty()) {
    const Block& block = block_of(first);
    const auto count = std::min(std::ssize(by_row), block.first_row + block.dense.rows() - first);
    body(block, first, by_row.first(count));
    by_row = by_row.subspan(count);
    first += static_cast<int>(count);
  }
}

double FixedRows::row_product(int row, std::span<const double> coefficients) const {
  const Block& block = block_of(row);
  double sum = 0;
  for (Eigen::Index j = 0; j < block.width(); ++j)
    sum += block.dense(row - block.first_row, j) * coefficients[block.first_column + j];
  for_sparse_entries(sparse_, row, 1,
                     [&](int, int column, double value) { sum += value * coefficients[column]; });
  return sum;
}

void FixedRows::add_product(int first, std::span<const double> coefficients,
                            std::span<double> result) const {
  for_blocks(first, result, [&](const Block& block, int row, std::span<double> own) {
    add_combinations(1, block.rows(row, std::ssize(own)),
                     as_const_vector(coefficients.subspan(block.first_column, block.width())),
                     as_vector(own));
  });
  for_sparse_entries(sparse_, first, result.size(), [&](int i, int column, double value) {
    result[i] += value * coefficients[column];
  });
}

void FixedRows::add_transposed(int first, std::span<const double> by_row,
                               std::span<double> result) const {
  for_blocks(first, by_row, [&](const Block& block, int row, std::span<const double> own) {
    add_inner_products(1, block.rows(row, std::ssize(own)), as_const_vector(own),
                       as_vector(result.subspan(block.first_column, block.width())));
  });
  for_sparse_entries(sparse_, first, by_row.size(),
                     [&](int i, int column, double value) { result[column] += value * by_row[i]; });
}

// What pairs the rows from `a` with X's rows from `b`. Two dense blocks are paired only once.
void FixedRows::add_half_gram(int a, int b, std::span<const double> weights,
                              const LatentRows& latent, Matrix& cross, Matrix& corner,
                              Matrix& scratch) const {
  if (as_const_vector(weights).isZero(0)) return;
  const Block& left = block_of(a);
  const Block& right = block_of(b);
  const auto rows = left.rows(a, std::ssize(weights));
  if (scratch.rows() < rows.rows() || scratch.cols() < right.width())
    scratch.resize(std::max(scratch.rows(), rows.rows()), std::max(scratch.cols(), right.width()));
  auto weighted = scratch.topLeftCorner(rows.rows(), right.width());
  const bool reaches_terms =
      cross.size() > 0 && latent.map().starts[a + rows.rows()] > latent.map().starts[a];
  for (Eigen::Index j = 0; j < right.width() && (reaches_terms || a >= b); ++j) {
    weighted.col(j) = right.rows(b, rows.rows()).col(j).cwiseProduct(as_const_vector(weights));
    if (reaches_terms)
      latent.add_transposed(a, as_span(weighted.col(j)),
                            as_span(cross.col(right.first_column + j)));
  }
  auto own = corner.block(left.first_column, right.first_column, left.width(), right.width());
  if (a == b) {
    add_inner_products(1, rows, weighted, own);
  } else if (a > b) {
    Matrix product = Matrix::Zero(own.rows(), own.cols());
    add_inner_products(1, rows, weighted, product);
    own += product;
    corner.block(right.first_column, left.first_column, own.cols(), own.rows()) +=
        product.transpose();
  }

  for_sparse_entries(sparse_, b, weights.size(), [&](int i, int column, double value) {
    if (weights[i] == 0) return;
    const double factor = weights[i] * value;
    for (Eigen::Index j = 0, place = left.first_column; j < left.width(); ++j, ++place)
      corner(column, place) = corner(place, column) += factor * rows(i, j);
    for_entries(sparse_, a + i, [&](int other, double x) { corner(other, column) += factor * x; });
    if (!reaches_terms) return;
    for_entries(latent.map(), a + i,
                [&](int node, double z) { cross(node, column) += factor * z; });
  });
}

void FixedRows::add_gram(int first, std::span<const double> weights, const LatentRows& latent,
                         Matrix& cross, Matrix& corner, Matrix& scratch) const {
  for_blocks(first, weights, [&](const Block&, int row, std::span<const double> own) {
    add_half_gram(row, row, own, latent, cross, corner, scratch);
  });
}

void FixedRows::add_gram(int first, int other, std::span<const double> weights,
                         const LatentRows& latent, Matrix& cross, Matrix& corner,
                         Matrix& scratch) const {
  add_half_gram(first, other, weights, latent, cross, corner, scratch);
  if (other != first) add_half_gram(other, first, weights, latent, cross, corner, scratch);
}

// result += factor * (Z_a cross X_b' + X_a corner X_b' / 2), except that two dense blocks give all
// of their part when a is the later, and none when it is the earlier.
void FixedRows::add_half_covariances(int a, int b, double factor, const LatentRows& latent,
                                     const Matrix& cross, const Matrix& corner,
                                     std::span<double> result) const {
  const Block& left = block_of(a);
  const Block& right = block_of(b);
  Eigen::Matrix<double, Eigen::Dynamic, 1, 0, kVarianceBlock, 1> half;
  for (Eigen::Index done = 0; done < std::ssize(result); done += kVarianceBlock) {
    const Eigen::Index count = std::min(kVarianceBlock, std::ssize(result) - done);
    const auto rows = left.rows(a + done, count);
    for (Eigen::Index j = 0, place = right.first_column; j < right.width(); ++j, ++place) {
      const auto column = right.rows(b + done, count).col(j);
      const Eigen::Index of_other = a > b ? left.width() : 0;
      const Eigen::Index paired = a == b ? j : of_other;
      half = (a == b ? 0.5 * corner(place, place) : 0) * column;
      add_combinations(1, rows.leftCols(paired),
                       corner.col(place).segment(left.first_column, paired), half);
      latent.add_product(a + static_cast<int>(done), as_span(cross.col(place)), as_span(half));
      as_vector(result).segment(done, count) += factor * half.cwiseProduct(column);
    }
  }

  for_sparse_entries(sparse_, b, result.size(), [&](int i, int column, double value) {
    double sum = 0;
    for (Eigen::Index j = 0; j < left.width(); ++j)
      sum += 2 * corner(left.first_column + j, column) * left.dense(a + i - left.first_row, j);
    for_entries(sparse_, a + i, [&](int other, double x) { sum += corner(other, column) * x; });
    for_entries(latent.map(), a + i,
                [&](int node, double z) { sum += 2 * cross(node, column) * z; });
    result[i] += factor / 2 * value * sum;
  });
}

void FixedRows::add_variances(int first, const LatentRows& latent, const Matrix& cross,
                              const Matrix& corner, std::span<double> result) const {
  for_blocks(first, result, [&](const Block&, int row, std::span<double> own) {
    add_half_covariances(row, row, 2, latent, cross, corner, own);
  });
}

void FixedRows::add_covariances(int first, int other, const LatentRows& latent, const Matrix& cross,
                                const Matrix& corner, std::span<double> result) const {
  if (first == other) return add_variances(first, latent, cross, corner, result);
  add_half_covariances(first, other, 1, latent, cross, corner, result);
  add_half_covariances(other, first, 1, latent, cross, corner, result);
}

}  // namespace filbert
