#include "tree/variational.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "support/special.h"
#include "support/text.h"
#include "tree/tile_likelihood.h"

namespace filbert::tree {
namespace {

// One node's Gaussian factor within a state's arrays. Its rows are not padded.
struct Factor {
  const double* mean;
  const double* covariance;
  int size;

  double expected_square() const {
    double sum = dot(mean, mean, size);
    for (int i = 0; i < size; ++i) sum += covariance[i * size + i];
    return sum;
  }
  double log_determinant(const Block& workspace) const {
    const Block copy = workspace.corner(size);
    set_zero(copy);
    for (int i = 0; i < size; ++i) std::copy_n(covariance + i * size, size, copy.row(i));
    return invert(copy).log();
  }
  // From Normal(0, variance I).
  double divergence(double variance, const Block& workspace) const {
    const double log_ratio = size * std::log(variance) - log_determinant(workspace);
    return (expected_square() / variance - size + log_ratio) / 2;
  }
};

Factor slab_of(const TreeState& state, Shape shape, std::size_t node) {
  const int k = shape.exposures;
  return {state.slab_mean.data() + node * k, state.slab_cov.data() + node * k * k, k};
}

Factor covariates_of(const TreeState& state, Shape shape, std::size_t node) {
  const int m = shape.covariates;
  return {state.covariate_mean.data() + node * m, state.covariate_cov.data() + node * m * m, m};
}

// Adds the moments of a factor that is present with probability p, from coefficient `first` on.
void add_factor(const Factor& factor, double p, int first, const Coefficients& at, int node) {
  for (int i = 0; i < factor.size; ++i) {
    at.mean[node](0, first + i) += p * factor.mean[i];
    for (int j = 0; at.uncertain && j < factor.size; ++j) {
      at.covariance[node](first + i, first + j) +=
          p * (factor.covariance[i * factor.size + j] + (1 - p) * factor.mean[i] * factor.mean[j]);
    }
  }
}

double prior_terms(const Problem& problem, const TreeState& state) {
  const OwnedBlock workspace(problem.shape.columns(), problem.shape.columns());
  double total = inclusion_terms(problem.tree, state.inclusion, state.a, state.b);
  for (int node = 0; node < problem.tree.size(); ++node) {
    const int level = problem.tree.level(node);
    const double p = state.inclusion[node];
    const double spike = state.spike_var[node] / state.tau[level];
    total -= p * slab_of(state, problem.shape, node).divergence(state.tau[level], workspace);
    total -= (1 - p) * problem.shape.exposures * (spike - 1 - std::log(spike)) / 2;
    total -= covariates_of(state, problem.shape, node).divergence(state.omega[level], workspace);
  }
  return total;
}

void set_best_variances(const Problem& problem, TreeState& state) {
  const auto [k, m] = problem.shape;
  for (int level = 0; level < problem.tree.levels(); ++level) {
    double exposures = 0;
    double covariates = 0;
    for (const int node : problem.tree.members(level)) {
      const double p = state.inclusion[node];
      exposures += p * slab_of(state, problem.shape, node).expected_square() +
                   (1 - p) * k * state.spike_var[node];
      covariates += covariates_of(state, problem.shape, node).expected_square();
    }
    const auto count = static_cast<double>(problem.tree.members(level).size());
    if (count > 0) state.tau[level] = exposures / (count * k);
    if (count * m > 0) state.omega[level] = covariates / (count * m);
  }
}

}  // namespace

InclusionRate::InclusionRate(double a, double b)
    : log_in(digamma(a) - digamma(a + b)), log_out(digamma(b) - digamma(a + b)) {}

double inclusion_terms(const Hierarchy& tree, const std::vector<double>& inclusion,
                       const std::vector<double>& a, const std::vector<double>& b) {
  double total = 0;
  for (int level = 0; level < tree.levels(); ++level) {
    double in = tree.a(level) - a[level];
    double out = tree.b(level) - b[level];
    for (const int node : tree.members(level)) {
      const double p = inclusion[node];
      in += p;
      out += 1 - p;
      if (p > 0 && p < 1) total -= p * std::log(p) + (1 - p) * std::log(1 - p);
    }
    const InclusionRate rate(a[level], b[level]);
    total += in * rate.log_in + out * rate.log_out + log_beta(a[level], b[level]) -
             log_beta(tree.a(level), tree.b(level));
  }
  return total;
}

void check_state(const Problem& problem, const TreeState& state) {
  const std::size_t nodes = problem.tree.size();
  const std::size_t levels = problem.tree.levels();
  const auto [k, m] = problem.shape;
  const auto require = [](const char* name, const std::vector<double>& values, std::size_t size,
                          const char* kind, bool (*allowed)(double)) {
    if (values.size() == size && std::ranges::all_of(values, allowed)) return;
    throw InputError(text("`", name, "` must hold ", size, " numbers, all ", kind, "."));
  };
  const auto finite = [](double value) { return std::abs(value) < 1e150; };
  const auto positive = [](double value) { return value > 1e-150 && value < 1e150; };
  const auto probability = [](double value) { return value >= 0 && value <= 1; };
  require("tau", state.tau, levels, "positive", positive);
  require("omega", state.omega, levels, "positive", positive);
  require("a", state.a, levels, "positive", positive);
  require("b", state.b, levels, "positive", positive);
  require("inclusion", state.inclusion, nodes, "between 0 and 1", probability);
  require("slab_mean", state.slab_mean, nodes * k, "finite", finite);
  require("slab_cov", state.slab_cov, nodes * k * k, "finite", finite);
  require("spike_var", state.spike_var, nodes, "positive", positive);
  require("covariate_mean", state.covariate_mean, nodes * m, "finite", finite);
  require("covariate_cov", state.covariate_cov, nodes * m * m, "finite", finite);
  if (!std::isfinite(prior_terms(problem, state))) {
    throw InputError("Every `slab_cov` and `covariate_cov` must be positive definite.");
  }
}

Coefficients coefficients_of(const Problem& problem, const TreeState& state, bool uncertain) {
  Coefficients at(problem, uncertain);
  for (int node = 0; node < problem.tree.size(); ++node) {
    const int parent = problem.tree.parent(node);
    assign(at.mean[node], at.mean[parent]);
    assign(at.covariance[node], at.covariance[parent]);
    add_factor(slab_of(state, problem.shape, node), state.inclusion[node], 0, at, node);
    add_factor(covariates_of(state, problem.shape, node), 1, problem.shape.exposures, at, node);
  }
  return at;
}

Evaluation evaluate(const Problem& problem, const TreeState& state, const Job& job) {
  Coefficients at = coefficients_of(problem, state, true);
  RowSums sums = pass_over_rows(problem, at, job);
  const double elbo = sums.total + prior_terms(problem, state);
  return {std::move(at), std::move(sums), elbo};
}

TreeUpdate update_state(const Problem& problem, TreeState state, bool update_hyper,
                        const Job& job) {
  check_state(problem, state);
  if (update_hyper) set_best_variances(problem, state);
  const Evaluation evaluation = evaluate(problem, state, job);
  const std::vector<double> per_row(problem.rows.size());
  TreeUpdate update{evaluation.elbo, per_row, per_row, state.tau, state.omega};
  std::vector<double> z(problem.shape.columns());
  problem.rows.for_each_row([&](std::int64_t row, int node, const Block& values) {
    if (row % 4096 == 0) job.progress.advance(0);
    for (int k = 0; k < values.rows; ++k) z[k] = values(k, 0) / problem.rows.scale()[k];
    const double mean = dot(z.data(), evaluation.at.mean[node].data, values.rows);
    const double variance = quadratic_form(evaluation.at.covariance[node], z.data());
    const double eta = update.eta[row] = std::sqrt(mean * mean + std::max(variance, 0.0));
    update.g_eta[row] = bound_weight(eta, std::exp(-eta)) / 2;
  });
  return update;
}

}  // namespace filbert::tree
