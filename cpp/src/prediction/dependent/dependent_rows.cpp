#include "prediction/dependent/dependent_rows.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "latent/latent_prior.h"
#include "latent/strata/conditional_likelihood.h"
#include "prediction/laplace_loo.h"
#include "prediction/pareto.h"
#include "support/special.h"

namespace filbert {
namespace {

// The points of a model at one draw. One for each worker.
class Points {
 public:
  virtual ~Points() = default;

  virtual void move_to(const DrawSet& draws, int draw) = 0;
  virtual double log_density(std::size_t point) = 0;
  virtual void write_residuals(std::uint64_t seed, std::span<double> by_row) = 0;

  std::vector<int> rows;  // that stand for the points, in rising order
};

class WholeStrata final : public Points {
 public:
  WholeStrata(const Problem& problem, const StratumTotals& totals)
      : problem_(problem), likelihood_(totals), stratum_of_(problem.structure.spec.strata) {
    for (int index = 0; index < totals.rows.size(); ++index) {
      if (totals.strata[index].law != StratumTotals::Law::kCertain)
        rows.push_back(totals.rows[index][0]);
    }
    std::ranges::sort(rows);
  }

  void move_to(const DrawSet& draws, int draw) override {
    const Design::Structure& structure = problem_.structure;
    const Vector x = structure.joint_vector(draws.latent(draw), draws.coefficients(draw));
    eta_ = structure.offset;
    RowMap(structure, draws.parameters(draw)).add_product(as_span(x), eta_, 1);
    likelihood_.expand(eta_);
  }

  double log_density(std::size_t point) override {
    return likelihood_.log_probability(stratum_of_[rows[point]]);
  }

  void write_residuals(std::uint64_t seed, std::span<double> by_row) override {
    constexpr double kSmallestTail = std::numeric_limits<double>::epsilon();
    std::vector<double> below(by_row.size());
    std::vector<double> up_to(by_row.size());
    likelihood_.write_tails(eta_, below, up_to);
    for (std::size_t row = 0; row < by_row.size(); ++row) {
      if (problem_.observed.weights[row] == 0) continue;
      const double share = noise_stream(seed, Noise::kResiduals, row + 1).uniform();
      by_row[row] = normal_quantile(
          std::clamp(std::lerp(below[row], up_to[row], share), kSmallestTail, 1 - kSmallestTail));
    }
  }

 private:
  const Problem& problem_;
  ConditionalLikelihood likelihood_;
  std::span<const int> stratum_of_;
  std::vector<double> eta_;
};

double constant_without_noise(const Problem& problem, int row) {
  const std::array zero{0.0};
  double constant = 0;
  problem.layout.factors[0].kernel->expand(problem.observed.factors[0].rows(row, 1),
                                           ConstColumns(zero), zero, {{&constant, 1}, {}, {}, {}});
  return constant;
}

double log_normal_along(double precision, double pull) {
  return (std::log(precision) - pull * pull / precision) / 2;
}

// Along the direction d that moves one row alone, the prior is a normal of precision d'Q d.
class RowsGivenOthers final : public Points {
 public:
  explicit RowsGivenOthers(const Problem& problem)
      : problem_(problem),
        directions_(problem.exact_rows->directions),
        prior_(problem),
        scattered_(Vector::Zero(directions_.columns)) {
    for (int row = 0; row < directions_.rows; ++row) {
      if (problem.observed.weights[row] == 0) continue;
      rows.push_back(row);
      constants_.push_back(constant_without_noise(problem, row));
    }
  }

  void move_to(const DrawSet& draws, int draw) override {
    if (!prior_.move_to(draws.theta(problem_.hyper, draw)))
      throw FitError("A term has no proper prior at a draw of the hyperparameters.");
    prior_.energy(problem_.structure.joint_vector(draws.latent(draw), draws.coefficients(draw)),
                  pull_);
  }

  double log_density(std::size_t point) override {
    return constants_[point] +
           log_normal_along(precision_along(rows[point]), pull_along(rows[point]));
  }

  void write_residuals(std::uint64_t /*seed*/, std::span<double> by_row) override {
    for (const int row : rows) by_row[row] = pull_along(row) / std::sqrt(precision_along(row));
  }

 private:
  [[nodiscard]] double pull_along(int row) const {
    double sum = 0;
    for (int at = directions_.starts[row]; at < directions_.starts[row + 1]; ++at)
      sum += directions_.values[at] * pull_[directions_.indices[at]];
    return sum;
  }

  // The elements rise, so each finds the earlier ones of its row of Q scattered already.
  double precision_along(int row) {
    const SparseMatrix& pattern = problem_.structure.prior_pattern;
    double sum = 0;
    for (int at = directions_.starts[row]; at < directions_.starts[row + 1]; ++at) {
      const int i = directions_.indices[at];
      double product = directions_.values[at] * prior_.values()[pattern.starts[i + 1] - 1];
      for (int own = pattern.starts[i]; at > directions_.starts[row] && own < pattern.starts[i + 1];
           ++own)
        product += 2 * prior_.values()[own] * scattered_[pattern.indices[own]];
      sum += directions_.values[at] * product;
      scattered_[i] = directions_.values[at];
    }
    for (int at = directions_.starts[row]; at < directions_.starts[row + 1]; ++at)
      scattered_[directions_.indices[at]] = 0;
    return sum;
  }

  const Problem& problem_;
  const SparseMatrix& directions_;
  LatentPrior prior_;
  std::vector<double> constants_;
  Vector pull_;
  Vector scattered_;
};

std::unique_ptr<Points> points_of(const Problem& problem) {
  if (const auto& totals = problem.observed.totals)
    return std::make_unique<WholeStrata>(problem, *totals);
  return std::make_unique<RowsGivenOthers>(problem);
}

// By draw and point.
Matrix log_densities(const Problem& problem, const DrawSet& draws, std::size_t points,
                     const RunOptions& run) {
  require_memory(8.0 * draws.size() * static_cast<double>(points), "The pointwise log likelihood");
  Matrix result(draws.size(), points);
  Progress progress(run.progress);
  progress.begin("draws", draws.size());
  draws.for_each(
      progress, resolve_threads(run.threads), [&] { return points_of(problem); },
      [&](const std::unique_ptr<Points>& worker, int draw) {
        worker->move_to(draws, draw);
        for (Eigen::Index k = 0; k < result.cols(); ++k) result(draw, k) = worker->log_density(k);
        progress.advance();
      });
  return result;
}

// A stratum has no better estimate than that of importance sampling.
void replace_heavy_tails(const Problem& problem, const DrawSet& draws, const RunOptions& run,
                         Loo& loo) {
  std::vector<std::size_t> places;
  std::vector<int>& heavy = problem.exact_rows ? loo.approximated : loo.unreliable;
  for (std::size_t k = 0; k < loo.rows.size(); ++k) {
    if (loo.pareto_k[k] <= pareto_k_limit(draws.size())) continue;
    places.push_back(k);
    heavy.push_back(loo.rows[k]);
  }
  const std::vector<LeftOut> found = laplace_loo(problem, draws, 0, loo.approximated, run);
  for (std::size_t k = 0; k < found.size(); ++k) {
    loo.pointwise[places[k]] = found[k].log_density;
    if (!found[k].reliable) loo.unreliable.push_back(loo.approximated[k]);
  }
}

}  // namespace

void write_left_out_without_noise(Laplace& laplace, std::span<const int> rows,
                                  std::span<double> out) {
  const SparseMatrix& directions = laplace.problem.exact_rows->directions;
  Vector direction;
  Vector pushed;
  for (std::size_t k = 0; const int row : rows) {
    direction.setZero(laplace.problem.structure.size());
    for (int at = directions.starts[row]; at < directions.starts[row + 1]; ++at)
      direction[directions.indices[at]] = directions.values[at];
    laplace.finder.prior.multiply(direction, pushed);
    Vector answer = pushed;  // of the free elements and the coefficients
    laplace.finder.hessian.gaussian().solve(as_span(answer));
    out[k++] =
        constant_without_noise(laplace.problem, row) +
        log_normal_along(pushed.dot(direction - answer), direction.dot(laplace.mode().gradient));
  }
}

std::vector<double> dependent_log_likelihoods(const Problem& problem, const DrawSet& draws,
                                              const RunOptions& run) {
  const std::vector<int> rows = points_of(problem)->rows;
  const Matrix table = log_densities(problem, draws, rows.size(), run);
  require_memory(8.0 * draws.size() * problem.layout.rows, "The pointwise log likelihood");
  std::vector<double> result(static_cast<std::size_t>(problem.layout.rows) * draws.size());
  Eigen::Map<Matrix> by_row(result.data(), draws.size(), problem.layout.rows);
  for (int k = 0; const int row : rows)
    by_row.col(row) = problem.observed.weights[row] * table.col(k++);
  return result;
}

Loo dependent_loo(const Problem& problem, const DrawSet& draws, const RunOptions& run) {
  Loo result;
  result.rows = points_of(problem)->rows;
  const Matrix table = log_densities(problem, draws, result.rows.size(), run);
  std::vector<double> weights;
  for (const int row : result.rows) weights.push_back(problem.observed.weights[row]);
  result.pointwise.resize(weights.size());
  result.pareto_k.resize(weights.size());
  Vector fitted(table.cols());
  Progress progress(run.progress);
  progress.run(table.cols(), resolve_threads(run.threads), [&](std::int64_t k, int /*worker*/) {
    const auto values = as_span(table.col(k));
    Vector log_weights = -std::min(weights[k], 1.0) * table.col(k);
    result.pareto_k[k] = smooth_log_weights(as_span(log_weights));
    result.pointwise[k] = weights[k] * log_weighted_mean(values, as_span(log_weights));
    fitted[k] = weights[k] * (log_sum_exp(values) - std::log(draws.size()));
    progress.advance(0);
  });
  replace_heavy_tails(problem, draws, run, result);
  result.elpd = as_const_vector(result.pointwise).sum();
  result.effective_parameters = fitted.sum() - result.elpd;
  result.se = standard_error_of_sum(result.pointwise, weights);
  return result;
}

std::vector<double> dependent_residuals(const Problem& problem, const DrawSet& draws,
                                        const RunOptions& run) {
  std::vector<double> result(problem.layout.rows, Fit::kNone);
  const std::unique_ptr<Points> points = points_of(problem);
  points->move_to(draws, 0);
  points->write_residuals(run.seed, result);
  return result;
}

}  // namespace filbert
