#include "prediction/laplace_loo.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "filbert/errors.h"
#include "latent/families/builtin.h"
#include "latent/laplace.h"
#include "prediction/dependent/dependent_rows.h"
#include "prediction/pareto.h"
#include "prediction/quadrature.h"
#include "support/special.h"

namespace filbert {
namespace {

// An observation's predictors, along directions in which they are independent both with and without
// it. A unit along each is one standard deviation with it.
struct Axes {
  Matrix directions;  // predictor, axis
  Vector leverages;
  std::vector<Cavity> cavities;
};

// Divides the observation's own quadratic out of its normal marginal. The skewness of the others
// stays, as the tilt that it gives to the mean.
Axes axes_of(const Laplace& laplace, const Matrix& roots, const FactorRows& factor,
             int observation) {
  constexpr double kLeastLeft = 1e-12;
  const int size = factor.traits().predictors;
  const auto rows = Eigen::seqN(factor.first_row + observation, size, factor.count);
  // The share of its likelihood that is left out.
  const double share = 1 / std::max(1.0, laplace.problem.observed.weights[rows.first()]);
  const ConstSymmetric packed = factor.blocks(as_span(laplace.mode().second), observation, 1);
  const Matrix curvature = Matrix::NullaryExpr(size, size, [&](Eigen::Index i, Eigen::Index j) {
    return packed(static_cast<int>(i), static_cast<int>(j))[0];
  });
  const Matrix root = roots(rows, Eigen::seqN(0, size));
  const Spectrum spectrum(-share * sandwich(root.transpose(), curvature));

  Vector shift = laplace.row_shifts()(rows);
  for (int i = 0; i < size; ++i)
    shift[i] =
        root(i, i) > 0 ? (shift[i] - root.row(i).head(i).dot(shift.head(i))) / root(i, i) : 0;
  Axes axes{times(root, spectrum.vectors), spectrum.values, {}};
  const Vector own_pull = share * (laplace.mode().first(rows) + laplace.tilts()(rows) / 2);
  for (int k = 0; k < size; ++k) {
    const double without = 1 / std::max(1 - spectrum.values[k], kLeastLeft);
    const double pull = spectrum.vectors.col(k).dot(shift) - axes.directions.col(k).dot(own_pull);
    axes.cavities.push_back({without * pull, without, 0});
  }
  return axes;
}

// Adds one factor's log density of some observations, and raises their leverages to its own. The
// integral over several predictors is taken as the product of those along their axes.
void add_left_out(const Laplace& laplace, const Matrix& roots, int index, std::span<const int> rows,
                  std::span<double> log_densities, std::span<double> leverages) {
  const FactorRows& factor = laplace.problem.layout.factors[index];
  const auto parameters = laplace.finder.prior.family_parameters();
  Slices slices(laplace.problem, index, rows);
  slices.start_at(as_span(laplace.mode().eta));
  RowBlock kernels, constants;
  const auto values = head(kernels, rows.size());
  slices.kernel_at(slices.origin(), parameters, values);
  slices.constants(parameters, constants);

  std::vector<Axes> axes;
  for (std::size_t i = 0; factor.traits().predictors > 0 && i < rows.size(); ++i) {
    axes.push_back(axes_of(laplace, roots, factor, rows[i]));
    leverages[i] = std::max(leverages[i], axes[i].leverages.maxCoeff());
  }
  std::vector<Cavity> cavities(rows.size());
  for (int axis = 0; axis < factor.traits().predictors; ++axis) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      cavities[i] = axes[i].cavities[axis];
      for (int k = 0; k < factor.traits().predictors; ++k)
        slices.direction()[k][i] = axes[i].directions(k, axis);
    }
    add_log_gain_of_integral(slices, parameters, cavities, factor.traits().quadratic, values);
  }
  const std::vector<double>& weights = laplace.problem.observed.factors[index].weights;
  for (std::size_t i = 0; i < rows.size(); ++i)
    log_densities[i] += weights[rows[i]] > 0 ? values[i] + constants[i] : 0;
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

double evaluate_at(const DrawSet& draws, int draw, Laplace& laplace) {
  const Problem& problem = laplace.problem;
  const Vector x = problem.structure.joint_vector(draws.latent(draw), draws.coefficients(draw));
  double value = 0;
  const auto evaluate = [&] {
    if (!problem.concave()) laplace.finder.start_from(x);  // it says which mode of x is meant
    value = laplace.log_marginal(draws.theta(problem.hyper, draw));
    return std::isfinite(value);
  };
  if (laplace.anchored() || !evaluate()) {
    laplace.anchor_noise(x.tail(problem.structure.fixed.size()));
    if (!evaluate())
      throw FitError("The Laplace approximation fails at a draw of the hyperparameters.");
  }
  return value;
}

double evaluation_work(const Problem& problem) {
  return 50.0 + problem.layout.rows + 2.0 * problem.structure.size() +
         problem.structure.gaussian->symbolic.flops() / 100;
}

std::vector<LeftOut> laplace_loo(const Problem& problem, const DrawSet& draws, int part,
                                 std::span<const int> rows, const RunOptions& run) {
  // A row that sways the hyperparameters needs many, so a small model gets more.
  const auto wanted =
      static_cast<std::int64_t>(std::clamp(3e5 / evaluation_work(problem), 100.0, 1000.0));
  constexpr std::int64_t kPointsInTask = 25;  // each starts from the mode of the one before
  if (rows.empty()) return {};
  const std::int64_t points =
      problem.hyper.size() == 0 ? 1 : std::min<std::int64_t>(wanted, draws.size());
  std::vector<double> log_densities(rows.size() * points);  // row, point
  std::vector<double> leverages(log_densities.size());
  Progress progress(run.progress);
  progress.begin("approximations", points);
  progress.run((points + kPointsInTask - 1) / kPointsInTask, resolve_threads(run.threads),
               [&](std::int64_t task, int /*worker*/) {
                 Laplace laplace(problem, {}, 1, &progress);
                 laplace.keep_rows();
                 for (auto point = task * kPointsInTask;
                      point < std::min(points, (task + 1) * kPointsInTask); ++point) {
                   const auto draw = static_cast<int>(point * draws.size() / points);
                   evaluate_at(draws, draw, laplace);
                   const Matrix roots = problem.layout.roots(laplace.row_variances());
                   for (std::size_t first = 0; first < rows.size(); first += kFamilyBlock) {
                     const auto some = rows.subspan(
                         first, std::min<std::size_t>(kFamilyBlock, rows.size() - first));
                     RowBlock values{};
                     RowBlock highest{};
                     if (problem.exact_rows) {
                       write_left_out_without_noise(laplace, some, values);
                     } else {
                       for (const int factor : problem.layout.factors_of_part(part))
                         add_left_out(laplace, roots, factor, some, values, highest);
                     }
                     for (std::size_t k = 0; k < some.size(); ++k) {
                       log_densities[(first + k) * points + point] = values[k];
                       leverages[(first + k) * points + point] = highest[k];
                     }
                   }
                   progress.advance();
                 }
               });

  const std::vector<double>& weights = problem.observed.weights_of_part(part);
  std::vector<LeftOut> result;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const auto of_row = std::span(leverages).subspan(k * points, points);
    const double leverage = std::reduce(of_row.begin(), of_row.end()) / static_cast<double>(points);
    result.push_back(average_over_theta(std::span(log_densities).subspan(k * points, points),
                                        weights[rows[k]], leverage));
  }
  return result;
}

}  // namespace filbert
