#include "latent/terms/pivoted_cholesky.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "support/parallel.h"

namespace filbert::terms {
namespace {

constexpr int kPanel = 96;
// Against variances of 1, the most that rounding leaves of an exact zero.
constexpr double kRoundingOfZero = 1e-11;

int panel_count(int size) { return (size + kPanel - 1) / kPanel; }

}  // namespace

PivotedCholesky::PivotedCholesky(Matrix matrix, const RunOptions& run)
    : factor_(std::move(matrix)),
      rest_(factor_.diagonal()),
      order_(factor_.rows()),
      threads_(resolve_threads(run.threads)),
      progress_(run.progress) {
  const int size = static_cast<int>(order_.size());
  std::iota(order_.begin(), order_.end(), 0);
  for (int first = 0; first < size && rank_ == first; first += kPanel) {
    factor_panel(first, std::min(first + kPanel, size));
    update_trailing(first, rank_);
  }
}

bool PivotedCholesky::semidefinite() const {
  constexpr double kSinglePrecision = 1e-4;
  for (Eigen::Index j = rank_; j < factor_.rows(); ++j) {
    const auto rest = factor_.col(j).tail(factor_.rows() - j);
    if (!(rest.array().abs() <= kSinglePrecision).all()) return false;
  }
  return true;
}

void PivotedCholesky::exchange(int first, int second) {
  for (int k = 0; k < factor_.rows(); ++k) {
    if (k == first || k == second) continue;
    std::swap(factor_(std::max(k, first), std::min(k, first)),
              factor_(std::max(k, second), std::min(k, second)));
  }
  std::swap(factor_(first, first), factor_(second, second));
  std::swap(rest_[first], rest_[second]);
  std::swap(order_[first], order_[second]);
}

// Stops early if no variance is left.
void PivotedCholesky::factor_panel(int first, int last) {
  const int size = static_cast<int>(order_.size());
  for (int j = first; j < last; ++j, ++rank_) {
    const auto largest = std::max_element(rest_.begin() + j, rest_.end());
    if (*largest <= kRoundingOfZero) return;
    // An exchange is slow, and a pivot near the largest serves as well.
    if (rest_[j] < *largest / 4) exchange(j, static_cast<int>(largest - rest_.begin()));
    auto column = factor_.col(j).tail(size - j);
    for (int k = first; k < j; ++k) column -= factor_(j, k) * factor_.col(k).tail(size - j);
    column *= 1 / std::sqrt(column[0]);
    for (int i = j; i < size; ++i) rest_[i] -= factor_(i, j) * factor_(i, j);
  }
}

void PivotedCholesky::update_trailing(int first, int last) {
  const int size = static_cast<int>(order_.size());
  progress_.run(panel_count(size - last), threads_, [&](std::int64_t task, int /*worker*/) {
    const int start = last + static_cast<int>(task) * kPanel;
    const int width = std::min(kPanel, size - start);
    const Matrix right = factor_.block(start, first, width, last - first).transpose();
    add_combinations(-1, factor_.block(start, first, size - start, last - first), right,
                     factor_.block(start, start, size - start, width));
    progress_.advance(0);
  });
}

// A trailing block of K^-1 needs only the same block of L.
std::vector<Triplet> PivotedCholesky::inverse() {
  std::vector<std::vector<Triplet>> panels(panel_count(rank_));
  progress_.run(std::ssize(panels), threads_, [&](std::int64_t task, int /*worker*/) {
    const int start = static_cast<int>(task) * kPanel;
    const int height = rank_ - start;
    Matrix columns = Matrix::Identity(height, std::min(kPanel, height));
    const MatrixView lower = factor_.block(start, start, height, height);
    lower.triangularView<Eigen::Lower>().solveInPlace(columns);
    lower.transpose().triangularView<Eigen::Upper>().solveInPlace(columns);
    for (int j = 0; j < columns.cols(); ++j) {
      for (int i = j; i < height; ++i) {
        if (std::abs(columns(i, j)) <= kRoundingOfZero) continue;
        panels[task].push_back({start + i, start + j, columns(i, j)});
      }
    }
    progress_.advance(0);
  });
  std::vector<Triplet> result;
  for (const auto& panel : panels) result.insert(result.end(), panel.begin(), panel.end());
  return result;
}

std::vector<Triplet> PivotedCholesky::dependence() const {
  Matrix shares = factor_.bottomLeftCorner(factor_.rows() - rank_, rank_).transpose();
  const MatrixView lower = factor_.topLeftCorner(rank_, rank_);
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(shares);
  std::vector<Triplet> result;
  for (int row = 0; row < shares.cols(); ++row) {
    for (int k = 0; k < rank_; ++k) {
      if (std::abs(shares(k, row)) <= kRoundingOfZero) continue;
      result.push_back({rank_ + row, k, shares(k, row)});
    }
  }
  return result;
}

}  // namespace filbert::terms
