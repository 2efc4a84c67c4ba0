#include "inference/ml/absent_variances.h"

#include <algorithm>
#include <cmath>

// V is the covariance of the response and P the restricted likelihood's projection. V is linear in
// an absent entry b, so Fisher's information for b and any coordinate k, tr(P V_b P V_k) / 2, is
// minus the slope in k of tr(P V_b) / 2. That trace is a block's `precision`.

namespace filbert {
namespace {

// With this many levels or more, a singular matrix that is not all zero keeps its constrained
// estimate, whose tests then hold their level nearly as well and have more power.
constexpr int kManyLevels = 16;
// The step of differences, in the chart's units: the root of the noise or this many floors, within
// these limits.
constexpr double kFloorsInDifference = 30;
constexpr double kShortestDifference = 1e-4;
constexpr double kLongestDifference = 0.05;
// The other coordinates never take more than all but this share of an entry's information.
constexpr double kLeastOwnInformation = 0.02;

// The entries of L L' in the directions that a block's estimate lacks.
class AbsentEntries {
 public:
  struct Entry {
    const CovarianceBlock* block;
    int rank;
    int row;
    int column;

    [[nodiscard]] int place() const { return block->place(row, column); }
  };

  AbsentEntries(const LikelihoodChart& chart, const Vector& point) {
    const auto matrices = std::ranges::count_if(
        chart.blocks(), [](const CovarianceBlock& block) { return block.size() > 1; });
    for (const CovarianceBlock& block : chart.blocks()) {
      const int rank = block.rank(point);
      // Several matrices with entries below 0 would leave sums of variances near or below 0.
      if (rank > 0 && (block.levels() >= kManyLevels || matrices > 1)) continue;
      for (int i = rank; i < block.size(); ++i) {
        for (int j = rank; j <= i; ++j) entries.push_back({&block, rank, i, j});
      }
    }
  }

  // The point at which each absent variance is `size`, and any `raised` entry half of that more.
  [[nodiscard]] Vector lifted(Vector point, double size, const Entry* raised = nullptr) const {
    for (const Entry& entry : entries) {
      if (entry.row != entry.rank) continue;
      const int absent = entry.block->size() - entry.rank;
      Matrix corner = size * Matrix::Identity(absent, absent);
      if (raised != nullptr && raised->block == entry.block)
        corner(raised->row - entry.rank, raised->column - entry.rank) += size / 2;
      DenseCholesky root;
      root.factorize(corner);
      Matrix factor = entry.block->factor(point);
      factor.bottomRightCorner(absent, absent) = root.lower();
      entry.block->write_factor(factor, point);
    }
    return point;
  }

  std::vector<Entry> entries;
};

// What one evaluation says, for each absent entry.
struct Reading {
  Vector scores;
  Vector traces;
  Matrix moments;  // of the coefficients
};

bool take_reading(LikelihoodSurface& surface, const AbsentEntries& absent, const Vector& point,
                  Reading& reading) {
  Vector gradient(point.size());
  if (!std::isfinite(surface.evaluate(point, gradient))) return false;
  reading.scores.resize(std::ssize(absent.entries));
  reading.traces.resize(reading.scores.size());
  reading.moments = surface.conditional_moments();
  CovarianceBlock::Slopes slopes;
  for (int b = 0; const auto& [block, rank, row, column] : absent.entries) {
    if (row == rank) slopes = block->slopes(surface.laplace, point);
    const double copies = row == column ? 1 : 2;
    reading.scores[b] = copies * slopes.likelihood(row, column);
    reading.traces[b++] = copies * block->levels() * slopes.precision(row, column) / 2;
  }
  return true;
}

// The inverse of `own` less what the other coordinates take. Empty if `own` is not positive.
Matrix inverse_of_remainder(const Matrix& own, const Matrix& taken) {
  Spectrum whole(0.5 * (own + own.transpose()));
  if (!(whole.values[0] > 0)) return {};
  const Matrix whitening = whole.power(-0.5);
  Spectrum remainder(sandwich(whitening, taken));
  remainder.values = (1 - remainder.values.array()).max(kLeastOwnInformation);
  return sandwich(whitening, remainder.power(-1));
}

}  // namespace

Vector release_absent_variances(LikelihoodSurface& surface, const Vector& point, Matrix& covariance,
                                std::vector<Matrix>& slopes) {
  const AbsentEntries absent(surface.chart, point);
  const auto count = std::ssize(absent.entries);
  if (count == 0) return {};
  double size = std::sqrt(surface.noise());
  for (const auto& entry : absent.entries)
    size = std::max(size, kFloorsInDifference * entry.block->floor());
  size = std::clamp(size, kShortestDifference, kLongestDifference);
  const Vector base = absent.lifted(point, size);
  Reading centre;
  Reading moved;
  if (!take_reading(surface, absent, base, centre)) return {};

  Matrix own(count, count);
  std::vector<Matrix> own_slopes;
  for (int b = 0; b < count; ++b) {
    const Vector raised = absent.lifted(point, size, &absent.entries[b]);
    if (!take_reading(surface, absent, raised, moved)) return {};
    own.col(b) = (centre.traces - moved.traces) / (size / 2);
    own_slopes.emplace_back((moved.moments - centre.moments) / (size / 2));
  }
  Matrix shared = Matrix::Zero(count, point.size());
  for (int k = 0; k < point.size(); ++k) {
    if (covariance(k, k) == 0) continue;
    const Vector beside = absent.lifted(point + size * Vector::Unit(point.size(), k), size);
    if (!take_reading(surface, absent, beside, moved)) return {};
    shared.col(k) = (centre.traces - moved.traces) / size;
  }

  // An entry moves together with the coordinates within the boundary, which stay at their best.
  const Matrix released = inverse_of_remainder(own, sandwich(shared, covariance));
  if (released.size() == 0) return {};
  Matrix directions = -times(covariance, Matrix(shared.transpose()));
  for (int b = 0; b < count; ++b) {
    directions(absent.entries[b].place(), b) = 1;
    slopes[absent.entries[b].place()] = own_slopes[b];
  }
  covariance += sandwich(directions, released);
  return times(directions, times(released, centre.scores));
}

}  // namespace filbert
