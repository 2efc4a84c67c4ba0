// By the simulator of Geweke, Hajivassiliou and Keane: each element is drawn in turn, above the one
// before, and the chances of that multiply.

#include "latent/priors/increasing.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/special.h"

namespace filbert {

double log_probability_increasing(const Vector& mean, const Matrix& covariance) {
  constexpr int kPoints = 256;
  constexpr double kLeastChance = 1e-300;
  // A sliver of variance lets a fixed element through the factorisation.
  Matrix widened = covariance;
  widened.diagonal().array() += 1e-12 * (1 + covariance.diagonal().maxCoeff());
  DenseCholesky factor;
  if (!factor.factorize(widened)) return 0;
  const Matrix root = factor.lower();
  const auto size = static_cast<int>(mean.size());

  // The points of a lattice with an irrational step for each element, the same in every run.
  std::vector<double> logs(kPoints);
  Vector steps(size);
  for (int k = 0; k < size; ++k) steps[k] = std::pow(2.0, (k + 1.0) / (size + 1));
  Vector normals(size);
  for (int point = 0; point < kPoints; ++point) {
    double last = -HUGE_VAL;
    for (int k = 0; k < size; ++k) {
      const double centre = mean[k] + root.row(k).head(k).dot(normals.head(k));
      const double above = std::max(normal_cdf((centre - last) / root(k, k)), kLeastChance);
      const double even = std::clamp(std::fmod((point + 0.5) * steps[k], 1.0), 1e-9, 1 - 1e-9);
      // The least of those that are left is the likeliest to leave them room, so draws lean low.
      const double left = size - k;
      const double share = std::pow(even, 1 / left);
      logs[point] += std::log(above / left) - (left - 1) * std::log(share);
      normals[k] = -normal_quantile(above * share);
      last = centre + root(k, k) * normals[k];
    }
  }
  return log_sum_exp(logs) - std::log(kPoints);
}

}  // namespace filbert
