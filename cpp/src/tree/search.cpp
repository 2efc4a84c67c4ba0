#include "tree/search.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "support/special.h"
#include "support/text.h"
#include "tree/climber.h"

namespace filbert::tree {
namespace {

std::vector<double> scaled_identities(std::size_t count, std::size_t size, double scale) {
  std::vector<double> values(count * size * size);
  for (std::size_t i = 0; i < count * size; ++i) values[i * size + i % size] = scale;
  return values;
}

// Elimination subtracts numbers the size of the data's precision, and needs the prior's to survive.
void require_precision(const Problem& problem, const TreeState& state) {
  constexpr double kLargestRatio = 2e14;
  for (int i = 0; i < problem.shape.columns(); ++i) {
    const double variance = std::ranges::max(i < problem.shape.exposures ? state.tau : state.omega);
    const double information = problem.rows.mean_square()[i] * problem.rows.comparisons() / 4;
    if (variance * information > kLargestRatio) refuse_lost_precision();
  }
}

// The user's start, completed with effects that are zero and nearly certain.
TreeState starting_state(const Problem& problem, const TreeOptions& options) {
  const std::size_t nodes = problem.tree.size();
  const std::size_t levels = problem.tree.levels();
  const auto [k, m] = problem.shape;
  const double certain = 1 / (problem.rows.comparisons() + problem.tree.height() * m);
  TreeState state = options.init.value_or(TreeState{});
  if (!options.tau.empty()) state.tau = options.tau;
  if (!options.omega.empty()) state.omega = options.omega;
  if (state.tau.empty()) state.tau.assign(levels, problem.exposure_unit);
  if (state.omega.empty()) state.omega.assign(levels, problem.covariate_unit);
  if (!options.init) {
    state.inclusion.resize(nodes);
    state.slab_mean.resize(nodes * k);
    state.slab_cov = scaled_identities(nodes, k, problem.exposure_unit);
    state.spike_var.assign(nodes, problem.exposure_unit);
    state.a.assign(levels, 1);
    state.b.assign(levels, 1);
  }
  if (state.covariate_mean.empty() && state.covariate_cov.empty()) {
    state.covariate_mean.resize(nodes * m);
    state.covariate_cov = scaled_identities(nodes, m, certain * problem.covariate_unit);
  }
  check_state(problem, state);
  if (options.update_hyper) {
    constexpr double kWidestStart = 1e4;
    for (double& tau : state.tau) tau = std::min(tau, kWidestStart * problem.exposure_unit);
    for (double& omega : state.omega)
      omega = std::min(omega, kWidestStart * problem.covariate_unit);
  } else {
    require_precision(problem, state);
  }
  return state;
}

// The first ascent and the restarts, which all begin with the first one's sums of the rows.
Summit best_start(const Problem& problem, const TreeOptions& options, const Job& job,
                  std::vector<double>& restart_elbos) {
  job.progress.begin("First ascent");
  Climber first(problem, options, job, {starting_state(problem, options), {}});
  if (!options.init) first.grow(0.3);
  Summit best = first.climb(std::max(options.tol, kSearchTolerance));

  const int restarts = restart_count(problem, options);
  restart_elbos.resize(restarts);
  std::int64_t winner = -1;
  std::mutex mutex;
  job.progress.begin("Restarts", restarts);
  job.progress.run(restarts, job.threads, [&](std::int64_t restart, int) {
    Random random(job.seed, restart);
    Climber climber(first, random);
    const Summit& summit = climber.climb(std::max(options.tol, kSearchTolerance));
    restart_elbos[restart] = summit.elbo();
    job.progress.advance();
    const std::scoped_lock lock(mutex);
    if (std::pair(summit.elbo(), -restart) < std::pair(best.elbo(), -winner)) return;
    best = summit;
    winner = restart;
  });
  return best;
}

std::vector<std::uint8_t> selected_nodes(const Hierarchy& tree, const TreeState& state) {
  constexpr double kLeastLogBayesFactor = 1;
  std::vector<std::uint8_t> selected(tree.size());
  for (int level = 0; level < tree.levels(); ++level) {
    const double prior_odds = InclusionRate(state.a[level], state.b[level]).log_odds();
    const double least = logistic(std::max(0.0, prior_odds + kLeastLogBayesFactor));
    for (const int node : tree.members(level)) {
      selected[node] = state.inclusion[node] > least ? 1 : 0;
    }
  }
  return selected;
}

}  // namespace

int restart_count(const Problem& problem, const TreeOptions& options) {
  return options.restarts.value_or(2 * affordable(problem, 3, 1, 24));
}

void search(const Problem& problem, const TreeOptions& options, const Job& job, TreeFit& fit) {
  Summit best = best_start(problem, options, job, fit.restart_elbos);
  job.progress.begin("Last ascent");
  best = Climber(problem, options, job, std::move(best)).climb(options.tol);
  require_precision(problem, best.state);
  if (!best.converged) {
    fit.findings.push_back({text("The ELBO was still rising after max_iter=", options.max_iter,
                                 " passes over the rows. Raise max_iter.")});
  }
  fit.elbo = best.elbo();
  fit.selected = selected_nodes(problem.tree, best.state);
  fit.variational = std::move(best.state);
  fit.elbo_trace = std::move(best.trace);
}

}  // namespace filbert::tree
