#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "filbert/smooths.h"
#include "latent/terms/matrices.h"
#include "latent/terms/times.h"
#include "support/text.h"

// Between two knots a spline is a cubic, so it is fixed by its values at four points there.

namespace filbert::terms {
namespace {

// The weights of the values at 0, 1, 2 and 3 in the cubic at s, or in its tangent beyond them.
std::array<double, 4> cubic_weights(double s) {
  if (s < 0) return {1 - 11 * s / 6, 3 * s, -1.5 * s, s / 3};
  if (s > 3) {
    const double beyond = s - 3;
    return {-beyond / 3, 1.5 * beyond, -3 * beyond, 1 + 11 * beyond / 6};
  }
  const double low = s * (s - 1);
  const double high = (s - 2) * (s - 3);
  return {(1 - s) * high / 6, s * high / 2, low * (3 - s) / 2, low * (s - 2) / 6};
}

}  // namespace

Spline::Spline(std::vector<double> knots, bool cyclic) : knots_(std::move(knots)), cyclic_(cyclic) {
  check_times(knots_, 0, cyclic ? 4 : 3, "A spline's list of knots");
}

std::vector<double> Spline::points() const {
  std::vector<double> result;
  for (std::size_t i = 0; i + 1 < knots_.size(); ++i) {
    for (const int third : {0, 1, 2})
      result.push_back(knots_[i] + third * (knots_[i + 1] - knots_[i]) / 3);
  }
  result.push_back(knots_.back());
  return result;
}

SparseMatrix Spline::design(std::span<const double> values) const {
  const int rows = static_cast<int>(values.size());
  const int intervals = static_cast<int>(knots_.size()) - 1;
  SparseMatrix result = SparseMatrix::zero(rows, 3 * intervals + 1);
  result.indices.resize(checked_product(rows, 4, "The design of a smooth"));
  result.values.resize(result.indices.size());
  for (int row = 0, at = 0; row < rows; ++row) {
    if (!std::isfinite(values[row])) throw InputError(text("Value ", row, " is not finite."));
    const double value = wrapped(values[row], knots_.front(), period());
    // A bisection without branches, which scattered values would mispredict.
    int left = 0;
    for (int count = intervals; count > 1; count -= count / 2)
      left += knots_[left + count / 2] <= value ? count / 2 : 0;
    const double share = (value - knots_[left]) / (knots_[left + 1] - knots_[left]);
    for (int point = 3 * left; const double weight : cubic_weights(3 * share)) {
      result.indices[at] = point++;
      result.values[at++] = weight;
    }
    result.starts[row + 1] = at;
  }
  return result;
}

}  // namespace filbert::terms
