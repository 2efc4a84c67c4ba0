#include "inference/results/student.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/dense.h"

namespace filbert {
namespace {

// Small counts can agree exactly from group to group, and crossed variances below 0 can add up to
// less than nothing. So a variance never falls below this share of the model's own.
constexpr double kLeastFactor = 0.15;

}  // namespace

Student::Student(const SmallSample& small, std::span<const double> slopes) {
  const auto gradient = as_const_vector(slopes);
  const Eigen::Map<const Matrix> covariance(small.theta_covariance.data(), gradient.size(),
                                            gradient.size());
  const double spread = gradient.dot(times(covariance, gradient).col(0));
  df = spread > 0 ? std::max(1.0, 2 / spread) : std::numeric_limits<double>::infinity();
  if (!small.step.empty())
    factor = std::max(kLeastFactor, 1 + gradient.dot(as_const_vector(small.step)));
}

ContrastError::ContrastError(const SmallSample& small, const Combination& combination, double sd) {
  const std::size_t cells = small.covariance.size();
  const std::size_t hypers = small.covariance_slopes.size() / cells;
  const double variance = std::max(combination.variance(small.covariance.data()), sd * sd);
  std::vector<double> slopes(hypers);
  for (std::size_t k = 0; k < hypers; ++k)
    slopes[k] = combination.variance(&small.covariance_slopes[k * cells]) / variance;
  const Student student(small, slopes);
  const double added = small.inflation.empty() ? 0 : combination.variance(small.inflation.data());
  error = std::sqrt(student.factor * (variance + added));
  df = student.df;
}

}  // namespace filbert
