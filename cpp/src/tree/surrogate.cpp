#include "tree/surrogate.h"

#include <algorithm>
#include <cmath>

#include "tree/variational.h"
#include "tree/variational_choices.h"

namespace filbert::tree {
namespace {

void append_symmetric(std::vector<double>& values, const Block& matrix, double scale) {
  for (int i = 0; i < matrix.rows; ++i) {
    for (int j = 0; j < matrix.rows; ++j) {
      values.push_back(scale * (matrix(i, j) + matrix(j, i)) / 2);
    }
  }
}

}  // namespace

void Position::count_inclusions(const Hierarchy& tree) {
  a.clear();
  b.clear();
  for (int level = 0; level < tree.levels(); ++level) {
    a.push_back(tree.a(level));
    b.push_back(tree.b(level));
    for (const int node : tree.members(level)) {
      a.back() += inclusion[node];
      b.back() += 1 - inclusion[node];
    }
  }
}

Surrogate::Surrogate(const Problem& problem, Progress& progress, const RowSums& sums)
    : problem_(problem),
      effects_(problem, progress, false),
      exposure_bound_(problem.tree.size() + 1, problem.shape.exposures, problem.shape.exposures),
      covariate_bound_(problem.tree.size() + 1, problem.shape.covariates, problem.shape.covariates),
      means_(problem.tree.size(), 1, problem.shape.columns()),
      slab_cost_(problem.tree.size()),
      slab_freedom_(problem.tree.size()),
      log_odds_(problem.tree.size()),
      slab_(problem.shape.exposures, problem.shape.exposures),
      covariates_(problem.shape.covariates, problem.shape.covariates) {
  bind(sums);
}

void Surrogate::bind(const RowSums& sums) {
  const auto [k, m] = problem_.shape;
  effects_.set_data(sums.expansion);
  effects_.bound = &exposure_bound_;
  exposure_bound_.clear();
  covariate_bound_.clear();
  for (int node = problem_.tree.size() - 1; node >= 0; --node) {
    const Block own = sums.bound[node];
    const int parent = problem_.tree.parent(node);
    add(exposure_bound_[node], own);
    add(exposure_bound_[parent], exposure_bound_[node]);
    if (m == 0) continue;
    add(covariate_bound_[node], own.part(k, k, m, m));
    add(covariate_bound_[parent], covariate_bound_[node]);
  }
}

Variances Surrogate::resolution() const {
  const auto of_level = [&](int level, const Blocks& bound, double unit) {
    double information = 0;
    for (const int node : problem_.tree.members(level)) {
      information += std::pow(unit * trace(bound[node]), 2) / std::max(bound[node].rows, 1);
    }
    return unit / std::sqrt(1 + information);
  };
  Variances result;
  for (int level = 0; level < problem_.tree.levels(); ++level) {
    result.tau.push_back(of_level(level, exposure_bound_, problem_.exposure_unit));
    result.omega.push_back(of_level(level, covariate_bound_, problem_.covariate_unit));
  }
  return result;
}

// Readies a sweep. Returns what the covariates' covariances cost, and starts the slopes with it.
double Surrogate::prepare(const Position& position) {
  const auto [k, m] = problem_.shape;
  effects_.inclusion = position.inclusion;
  effects_.variances = position.variances;
  slopes_.assign(problem_.tree.levels(), {});
  double cost = 0;
  for (int level = 0; level < problem_.tree.levels(); ++level) {
    const double prior_odds = InclusionRate(position.a[level], position.b[level]).log_odds();
    const double tau = position.variances.tau[level];
    const double omega = position.variances.omega[level];
    for (const int node : problem_.tree.members(level)) {
      slab_cost_[node] = invert_shifted(slab_, exposure_bound_[node], tau).log() / 2;
      slab_freedom_[node] = k - trace(slab_);
      log_odds_[node] = prior_odds - slab_cost_[node];
      if (m == 0) continue;
      cost += invert_shifted(covariates_, covariate_bound_[node], omega).log() / 2;
      const double freedom = m - trace(covariates_);
      slopes_[level].omega.slope -= freedom / 2;
      slopes_[level].omega.curvature += freedom * freedom / (2 * m);
    }
  }
  effects_.collect();
  return cost;
}

void Surrogate::add_mean_slopes() {
  const auto [k, m] = problem_.shape;
  effects_.solve(means_);
  for (int node = 0; node < problem_.tree.size(); ++node) {
    const int level = problem_.tree.level(node);
    const double p = effects_.inclusion[node];
    const double* mean = means_[node].data;
    const double freedom = slab_freedom_[node];
    LevelSlopes& sums = slopes_[level];
    sums.tau.slope += p * (dot(mean, mean, k) / effects_.variances.tau[level] - freedom) / 2;
    sums.tau.curvature += p * freedom * freedom / (2 * k);
    sums.omega.slope += dot(mean + k, mean + k, m) / (2 * effects_.variances.omega[level]);
    sums.included += p;
    sums.undecided += p * (1 - p);
  }
}

double Surrogate::improve(Position& position, bool jumps) {
  const double covariate_cost = prepare(position);
  BestInclusion chooser(effects_, log_odds_, problem_.shape.exposures);
  chooser.jumps = jumps;
  const double fit = effects_.sweep(chooser);
  position.inclusion = effects_.inclusion;
  add_mean_slopes();
  return fit - covariate_cost -
         dot(position.inclusion.data(), slab_cost_.data(), problem_.tree.size()) +
         inclusion_terms(problem_.tree, position.inclusion, position.a, position.b);
}

double Surrogate::select(Position& position, double penalty) {
  prepare(position);
  Threshold chooser(effects_, log_odds_, problem_.shape.exposures);
  chooser.penalty = penalty;
  effects_.sweep(chooser);
  position.inclusion = effects_.inclusion;
  return chooser.best_refused;
}

TreeState Surrogate::state(const Position& position) {
  const auto [k, m] = problem_.shape;
  prepare(position);
  effects_.solve(means_);
  TreeState state;
  state.inclusion = position.inclusion;
  state.a = position.a;
  state.b = position.b;
  state.tau = position.variances.tau;
  state.omega = position.variances.omega;
  for (int node = 0; node < problem_.tree.size(); ++node) {
    const double tau = state.tau[problem_.tree.level(node)];
    const double omega = state.omega[problem_.tree.level(node)];
    const double* mean = means_[node].data;
    state.slab_mean.insert(state.slab_mean.end(), mean, mean + k);
    state.covariate_mean.insert(state.covariate_mean.end(), mean + k, mean + k + m);
    state.spike_var.push_back(tau);
    invert_shifted(slab_, exposure_bound_[node], tau);
    append_symmetric(state.slab_cov, slab_, tau);
    invert_shifted(covariates_, covariate_bound_[node], omega);
    append_symmetric(state.covariate_cov, covariates_, omega);
  }
  return state;
}

}  // namespace filbert::tree
