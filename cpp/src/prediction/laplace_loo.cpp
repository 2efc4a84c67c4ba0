#include "prediction/laplace_loo.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "filbert/errors.h"
#include "latent/laplace.h"
#include "prediction/pareto.h"
#include "prediction/quadrature.h"
#include "support/special.h"

namespace filbert {
namespace {

// The share of a row's likelihood that is left out.
double one_copy(const Laplace& laplace, int row) {
  return 1 / std::max(1.0, laplace.problem.observed.weights[row]);
}

double leverage_of(const Laplace& laplace, int row) {
  return -one_copy(laplace, row) * laplace.mode().second[row] * laplace.row_variances()[row];
}

// Divides the row's own quadratic out of its normal marginal. The skewness of the other rows stays,
// as the tilt that it gives to the mean.
Cavity laplace_cavity(const Laplace& laplace, int row) {
  constexpr double kLeastLeft = 1e-12;
  const JointPoint& mode = laplace.mode();
  const double share = one_copy(laplace, row);
  const double variance =
      std::max(laplace.row_variances()[row], std::numeric_limits<double>::min());
  const double without = variance / std::max(1 - leverage_of(laplace, row), kLeastLeft);
  const double tilt = laplace.row_shifts()[row] / variance - share * mode.third[row] * variance / 2;
  return {mode.eta[row] + without * (tilt - share * mode.first[row]), without, mode.eta[row]};
}

LeftOut average_over_theta(std::span<const double> log_densities, double weight, double leverage) {
  constexpr double kLeastEffectiveShare = 0.05;
  std::vector<double> log_weights(log_densities.size());
  const auto sum_of_power = [&](double power) {
    std::ranges::transform(log_densities, log_weights.begin(),
                           [&](double value) { return -power * std::min(weight, 1.0) * value; });
    return log_sum_exp(log_weights);
  };
  const double squares = sum_of_power(2);
  const double effective = std::exp(2 * sum_of_power(1) - squares);
  return {log_weighted_mean(log_densities, log_weights), leverage,
          effective >= kLeastEffectiveShare * static_cast<double>(log_densities.size())};
}

}  // namespace

std::vector<LeftOut> laplace_loo(const Problem& problem, const DrawSet& draws,
                                 std::span<const int> rows, const RunOptions& run) {
  constexpr std::int64_t kPoints = 100;
  constexpr std::int64_t kPointsInTask = 25;  // each starts from the mode of the one before
  if (rows.empty()) return {};
  const std::int64_t points =
      problem.hyper.size() == 0 ? 1 : std::min<std::int64_t>(kPoints, draws.size());
  std::vector<double> log_densities(rows.size() * points);  // row, point
  std::vector<double> leverages(log_densities.size());
  Progress progress(run.progress);
  progress.begin("approximations", points);
  progress.run(
      (points + kPointsInTask - 1) / kPointsInTask, resolve_threads(run.threads),
      [&](std::int64_t task, int /*worker*/) {
        Laplace laplace(problem, {}, 1, &progress);
        std::vector<Cavity> cavities(rows.size());
        std::vector<double> values(rows.size());
        for (auto point = task * kPointsInTask;
             point < std::min(points, (task + 1) * kPointsInTask); ++point) {
          const auto draw = static_cast<int>(point * draws.size() / points);
          if (!problem.family().traits().concave) {  // the draw says which mode of x is meant
            Vector x(problem.structure.size());
            x << as_const_vector(draws.latent(draw)),
                problem.structure.to_working(as_const_vector(draws.coefficients(draw)));
            laplace.finder.start_from(x);
          }
          if (!std::isfinite(laplace.log_marginal(draws.theta(problem.hyper, draw)))) {
            throw FitError("The Laplace approximation fails at a draw of the hyperparameters.");
          }
          std::ranges::transform(rows, cavities.begin(),
                                 [&](int row) { return laplace_cavity(laplace, row); });
          integrate_rows(problem, draws.family_parameters(draw), rows, cavities, values);
          for (std::size_t k = 0; k < rows.size(); ++k) {
            log_densities[k * points + point] = values[k];
            leverages[k * points + point] = leverage_of(laplace, rows[k]);
          }
          progress.advance();
        }
      });

  std::vector<LeftOut> result;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto of_row = std::span(leverages).subspan(k * points, points);
    const double leverage = std::reduce(of_row.begin(), of_row.end()) / static_cast<double>(points);
    result.push_back(average_over_theta(std::span(log_densities).subspan(k * points, points),
                                        problem.observed.weights[rows[k]], leverage));
  }
  return result;
}

}  // namespace filbert
