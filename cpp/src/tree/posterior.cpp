#include "tree/posterior.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "filbert/memory.h"
#include "tree/expansion.h"
#include "tree/grouping_chain.h"
#include "tree/variational.h"

namespace filbert::tree {
namespace {

constexpr int kChains = 4;
// Of the expansion. Strong effects in few rows are far from quadratic, and take the most.
constexpr int kFewestMoves = 2;
constexpr int kMostMoves = 12;
constexpr std::uint64_t kFirstChainStream = std::uint64_t{1} << 32U;  // after those of the restarts

Moments pooled_moments(const Problem& problem, const std::deque<GroupingChain>& chains) {
  Moments pooled(problem);
  for (const GroupingChain& chain : chains) pooled.add(chain.moments);
  return pooled;
}

Variances geometric_means(const std::deque<GroupingChain>& chains, int levels, int draws) {
  Variances result{std::vector<double>(levels, 1), std::vector<double>(levels, 1)};
  for (const GroupingChain& chain : chains) {
    for (int level = 0; level < levels; ++level) {
      result.tau[level] *= std::exp(chain.log_variances.tau[level] / draws);
      result.omega[level] *= std::exp(chain.log_variances.omega[level] / draws);
    }
  }
  return result;
}

void require_finite(const TreeEffects& effects) {
  for (const auto* values : {&effects.exposure_cov, &effects.covariate_variance}) {
    if (!std::ranges::all_of(*values, [](double value) { return std::isfinite(value); })) {
      refuse_lost_precision();
    }
  }
}

}  // namespace

Centre average_groupings(const Problem& problem, const TreeOptions& options, const Job& job,
                         TreeFit& fit) {
  const int rounds =
      options.draws ? (*options.draws - 1) / kChains + 1 : affordable(problem, 125, 40, 2000);
  const int warmup = std::clamp(rounds / 8, 10, 50);  // before each move of the expansion
  const int draws = kChains * rounds;
  require_memory(2.0 * draws * (problem.tree.size() / 8.0 + 1), "The sample of groupings");
  job.progress.begin("Warming up");

  Expansion expansion(problem, coefficients_of(problem, fit.variational, false), job);
  const VariancePrior prior(problem, expansion.sums());
  Variances start{fit.variational.tau, fit.variational.omega};
  if (options.update_hyper) start = prior.lifted(start);
  std::deque<GroupingChain> chains;
  for (int chain = 0; chain < kChains; ++chain) {
    chains.emplace_back(problem, job.progress, Random(job.seed, kFirstChainStream + chain),
                        fit.selected, start, options.update_hyper ? &prior : nullptr);
  }
  const auto run_chains = [&](int count) {
    job.progress.run(kChains, job.threads,
                     [&](std::int64_t i, int) { chains[i].run(expansion.sums(), count); });
    return pooled_moments(problem, chains);
  };
  // The quadratic is most accurate when it is taken at the posterior mean.
  for (int move = 1; move <= kMostMoves; ++move) {
    const bool settled = expansion.move_towards(run_chains(warmup).means());
    if (settled && move >= kFewestMoves) break;
  }
  job.progress.begin("Averaging over groupings", draws);
  const Moments moments = run_chains(rounds);

  std::vector<int> nodes(problem.tree.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  fit.effects = moments.effects(nodes);
  require_finite(fit.effects);
  fit.inclusion.assign(nodes.size(), 0);
  for (const GroupingChain& chain : chains) {
    for (const int node : nodes) fit.inclusion[node] += chain.inclusion[node];
    fit.groupings.insert(fit.groupings.end(), chain.groupings.begin(), chain.groupings.end());
  }
  for (double& inclusion : fit.inclusion) inclusion /= draws;
  return {moments.means(), geometric_means(chains, problem.tree.levels(), draws)};
}

}  // namespace filbert::tree
