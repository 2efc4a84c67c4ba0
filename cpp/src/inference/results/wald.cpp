#include "inference/results/wald.h"

#include <algorithm>
#include <cmath>

namespace filbert {

std::vector<Summary> wald_summaries(const Hyperparameters& hyper, const Vector& mode,
                                    const Matrix& covariance, std::span<const double> reference,
                                    const Interval& interval) {
  constexpr double kStep = 1e-5;
  constexpr double kWidestTheta = 50;  // keeps the interval of an undetermined parameter finite
  std::vector<Summary> rows;
  std::vector<double> values(hyper.all().size());
  for (int k = 0; k < hyper.size(); ++k) {
    const auto value_after = [&](const Vector& move) {
      const Vector change = move.cwiseMax(-kWidestTheta).cwiseMin(kWidestTheta);
      const Vector theta = mode + change;
      hyper.constrain(as_span(theta), values);
      hyper.turn_towards(reference, values);
      return values[hyper.free()[k]];
    };
    // Only a correlation among three or more, or a parameter that is reported in another basis,
    // depends on other coordinates than its own.
    const int index = hyper.free()[k];
    const bool coupled = hyper.all()[index].correlation_size > 2 || hyper.rebased(index);
    Vector slope = Vector::Unit(mode.size(), k);
    for (int other = 0; coupled && other < hyper.size(); ++other) {
      const Vector move = kStep * Vector::Unit(slope.size(), other);
      slope[other] = value_after(move) - value_after(-move) + (other == k ? 1e-300 : 0);
    }
    slope.stableNormalize();
    Vector one_sd = times(covariance, slope);
    one_sd /= std::sqrt(one_sd.dot(slope));

    Summary row;
    row.mean = row.median = value_after(0 * one_sd);
    const double down = value_after(-interval.z * one_sd);
    const double up = value_after(interval.z * one_sd);
    row.lower = std::min({down, up, row.mean});
    row.upper = std::max({down, up, row.mean});
    row.sd = std::abs(value_after(kStep * one_sd) - value_after(-kStep * one_sd)) / (2 * kStep);
    // An interval that passes a Polar point's origin holds a ratio of 1, and so every angle.
    if (hyper.starts_polar(k) && interval.z * row.sd / row.mean > std::log(row.mean)) row.lower = 1;
    if (hyper.starts_polar(k - 1) && rows.back().lower == 1) {
      row.lower = row.mean - hyper.all()[index].period / 2;
      row.upper = row.mean + hyper.all()[index].period / 2;
    }
    rows.push_back(row);
  }
  return rows;
}

}  // namespace filbert
