#include "latent/terms/rounded_covariance.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert::terms {
namespace {

// The step of the last digit, as a share of the mean variance. A matrix that was rescaled after
// rounding no longer shows its digits, and is taken to have had four.
double rounding_step(std::span<const double> covariance, Eigen::Index size) {
  constexpr double kOffDigit = 1e-3;  // of a step; single precision leaves less
  const double variance = Eigen::Map<const Matrix>(covariance.data(), size, size).trace() / size;
  const double magnitude = std::pow(10.0, std::round(std::log10(variance)));
  for (const double step : {1e-2 * magnitude, 1e-3 * magnitude}) {
    const auto is_multiple = [step](double value) {
      return std::abs(std::remainder(value, step)) < kOffDigit * step;
    };
    if (std::ranges::all_of(covariance, is_multiple)) return step / variance;
  }
  return 1e-4 * std::max(magnitude / variance, 1.0);
}

}  // namespace

Matrix without_rounding(const Matrix& correlation, std::span<const double> covariance) {
  // Independent errors within half a step have a spectrum that reaches 0.58 sqrt(n) steps, and
  // errors that are all alike reach n / 2, but spread that over all the rows.
  constexpr double kStepsOfIndependentErrors = 0.7;
  const Eigen::Index size = correlation.rows();
  const double step = rounding_step(covariance, size);
  const double scatter = kStepsOfIndependentErrors * std::sqrt(size) * step;
  const Spectrum spectrum(correlation);
  const double lowest = spectrum.values[0];

  Vector negative_variances = Vector::Zero(size);
  for (Eigen::Index k = 0; k < size && spectrum.values[k] < 0; ++k) {
    negative_variances -= spectrum.values[k] * spectrum.vectors.col(k).cwiseAbs2();
  }
  Eigen::Index worst = 0;
  if (negative_variances.maxCoeff(&worst) > scatter || -lowest > 0.5 * step * size) {
    throw InputError(
        text("The covariance is not positive semidefinite: its correlations have the eigenvalue ",
             lowest, ", which is more than rounding explains. Row ", worst,
             " has the largest part in that."));
  }

  // Positive eigenvalues no larger than the negative ones are rounding too.
  const double noise = std::min(std::abs(lowest), scatter);
  const auto rank = (spectrum.values.array() > noise).count();
  const Matrix root =
      spectrum.vectors.rightCols(rank) * spectrum.values.tail(rank).cwiseSqrt().asDiagonal();
  return times(root, Matrix(root.transpose()));
}

}  // namespace filbert::terms
