#include "latent/terms/shifted_determinant.h"

#include <chrono>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "latent/terms/matrices.h"
#include "support/progress.h"

namespace filbert::terms {

ShiftedDeterminant::ShiftedDeterminant(const SparseMatrix& matrix, std::vector<double> mass,
                                       const Ordering& ordering)
    : mass_(std::move(mass)), lower_(lower_triangle(matrix)), symbolic_(lower_, ordering) {}

Dual ShiftedDeterminant::operator()(Dual shift) const {
  const Dual place = logarithm(shift) / kWidth;
  if (!std::isfinite(place.value)) return std::numeric_limits<double>::quiet_NaN();
  const double interval = std::round(place.value);
  const Series& coefficients = series(static_cast<int>(interval));

  // Clenshaw's recurrence.
  const Dual x = 2 * (place - interval);
  Dual next = 0;
  Dual after = 0;
  for (int k = kDegree; k > 0; --k) {
    after = std::exchange(next, coefficients[k] + 2 * x * next - after);
  }
  return coefficients[0] + x * next - after;
}

const ShiftedDeterminant::Series& ShiftedDeterminant::series(int interval) const {
  // On a large graph a series takes many seconds, for its maker and for those who wait.
  Progress* progress = Progress::of_this_thread();
  const auto stop_if_cancelled = [progress] {
    if (progress != nullptr) progress->advance(0);
  };
  std::unique_lock lock(mutex_, std::try_to_lock);
  while (!lock && !lock.try_lock_for(std::chrono::milliseconds(50))) stop_if_cancelled();
  if (const auto found = known_.find(interval); found != known_.end()) return found->second;

  Cholesky factor(symbolic_);
  factor.watch(progress);
  Series coefficients{};
  // The nodes include both ends, so that neighbouring intervals agree where they meet.
  for (int node = 0; node <= kDegree; ++node) {
    stop_if_cancelled();
    const double angle = std::numbers::pi * node / kDegree;
    const double shift = std::exp(kWidth * (interval + std::cos(angle) / 2));
    std::vector<double> values = lower_.values;
    for (int i = 0; i < lower_.rows; ++i) values[lower_.starts[i + 1] - 1] += shift * mass_[i];
    const double value = factor.factorize(values) ? factor.log_determinant()
                                                  : std::numeric_limits<double>::quiet_NaN();
    const auto halved_at_ends = [](int index) { return index % kDegree == 0 ? 0.5 : 1.0; };
    for (int k = 0; k <= kDegree; ++k) {
      coefficients[k] +=
          halved_at_ends(node) * halved_at_ends(k) * value * std::cos(k * angle) * 2 / kDegree;
    }
  }
  return known_[interval] = coefficients;
}

}  // namespace filbert::terms
