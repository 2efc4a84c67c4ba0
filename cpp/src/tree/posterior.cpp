#include "tree/posterior.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "filbert/memory.h"
#include "tree/expansion.h"
#include "tree/grouping_chain.h"
#include "tree/scatter_odds.h"
#include "tree/variational.h"

namespace filbert::tree {
namespace {

constexpr int kChains = 4;
// Of the expansion. Strong effects in few rows are far from quadratic, and take the most.
constexpr int kFewestMoves = 2;
constexpr int kMostMoves = 12;
// One round in this many goes to scatter, which has few inclusions to explore.
constexpr int kRoundsForOneOfScatter = 4;
// As few compare the explanations, under each. That gives their log odds to a few tenths.
constexpr int kRoundsForOneComparison = 10;
constexpr int kMostComparisons = 100;
constexpr std::uint64_t kFirstChainStream = std::uint64_t{1} << 32U;  // after those of the restarts

using Chains = std::deque<GroupingChain>;

// Returns their pooled moments.
Moments run_chains(const Problem& problem, Chains& chains, const RowSums& sums, const Job& job,
                   int rounds, int comparisons = 0) {
  job.progress.run(kChains, job.threads,
                   [&](std::int64_t i, int) { chains[i].run(sums, rounds, comparisons); });
  Moments pooled(problem);
  for (const GroupingChain& chain : chains) pooled.add(chain.moments);
  return pooled;
}

Variances geometric_means(const Chains& chains, int levels, int draws) {
  Variances result{std::vector<double>(levels, 1), std::vector<double>(levels, 1)};
  for (const GroupingChain& chain : chains) {
    for (int level = 0; level < levels; ++level) {
      result.tau[level] *= std::exp(chain.log_variances.tau[level] / draws);
      result.omega[level] *= std::exp(chain.log_variances.omega[level] / draws);
    }
  }
  return result;
}

void record_groupings(const Chains& chains, int nodes, int draws, TreeFit& fit) {
  fit.inclusion.assign(nodes, 0);
  for (const GroupingChain& chain : chains) {
    for (int node = 0; node < nodes; ++node) fit.inclusion[node] += chain.inclusion[node];
    fit.groupings.insert(fit.groupings.end(), chain.groupings.begin(), chain.groupings.end());
  }
  for (double& inclusion : fit.inclusion) inclusion /= draws;
}

std::vector<double> pooled_log_odds(const Chains& chains) {
  std::vector<double> pooled;
  for (const GroupingChain& chain : chains) {
    pooled.insert(pooled.end(), chain.scatter_log_odds.begin(), chain.scatter_log_odds.end());
  }
  return pooled;
}

// What each chain does under either explanation.
struct Schedule {
  Schedule(const Problem& problem, const TreeOptions& options) {
    const int rounds =
        options.draws ? (*options.draws - 1) / kChains + 1 : affordable(problem, 125, 40, 2000);
    if (options.update_hyper) {
      scattered = std::max(rounds / kRoundsForOneOfScatter, 1);
      comparisons = std::clamp(rounds / kRoundsForOneComparison, 1, kMostComparisons);
    }
    grouped = std::max(rounds - scattered, 1);
  }

  // Before each move of the expansion.
  int grouped_warmup() const { return std::clamp(grouped / 8, 10, 50); }
  // The chains are warm by then, but for the scatter itself.
  int scattered_warmup() const { return std::clamp(scattered / 4, 5, 50); }

  int grouped = 0;
  int scattered = 0;
  int comparisons = 0;
};

// Takes the chains on to the other explanation, and returns the average of the two.
Moments average_with_scatter(const Problem& problem, Chains& chains, const RowSums& sums,
                             const Job& job, const Schedule& schedule, const Moments& grouped,
                             TreeScatter& result) {
  const std::vector<double> under_groups = pooled_log_odds(chains);
  const int warmup = schedule.scattered_warmup();
  job.progress.begin("Averaging over scatter",
                     std::int64_t{kChains} * (warmup + schedule.scattered));
  for (GroupingChain& chain : chains) chain.scatter_leaves();
  run_chains(problem, chains, sums, job, warmup);
  const Moments scattered =
      run_chains(problem, chains, sums, job, schedule.scattered, schedule.comparisons);

  result.probability = scatter_probability(under_groups, pooled_log_odds(chains));
  double variance = 0;
  for (const GroupingChain& chain : chains)
    variance += chain.scatter / (kChains * schedule.scattered);
  for (int k = 0; k < problem.shape.exposures; ++k)
    result.sd[k] = std::sqrt(variance) / problem.rows.scale()[k];

  Moments both(problem);
  both.add(grouped, (1 - result.probability) / schedule.grouped);
  both.add(scattered, result.probability / schedule.scattered);
  return both;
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
  const Schedule schedule(problem, options);
  const int draws = kChains * schedule.grouped;
  require_memory(2.0 * draws * (problem.tree.size() / 8.0 + 1), "The sample of groupings");
  job.progress.begin("Warming up");

  Expansion expansion(problem, coefficients_of(problem, fit.variational, false), job);
  const VariancePrior prior(problem, expansion.sums());
  Variances start{fit.variational.tau, fit.variational.omega};
  if (options.update_hyper) start = prior.lifted(start);
  Chains chains;
  for (int chain = 0; chain < kChains; ++chain) {
    chains.emplace_back(problem, job.progress, Random(job.seed, kFirstChainStream + chain),
                        fit.selected, start, options.update_hyper ? &prior : nullptr);
  }
  // The quadratic is most accurate when it is taken at the posterior mean.
  for (int move = 1; move <= kMostMoves; ++move) {
    const bool settled = expansion.move_towards(
        run_chains(problem, chains, expansion.sums(), job, schedule.grouped_warmup()).means());
    if (settled && move >= kFewestMoves) break;
  }
  job.progress.begin("Averaging over groupings", draws);
  const Moments grouped =
      run_chains(problem, chains, expansion.sums(), job, schedule.grouped, schedule.comparisons);
  record_groupings(chains, problem.tree.size(), draws, fit);
  Centre centre{grouped.means(), geometric_means(chains, problem.tree.levels(), draws)};

  std::vector<int> nodes(problem.tree.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  fit.scatter.sd.resize(problem.shape.exposures);
  fit.effects = schedule.scattered == 0 ? grouped.effects(nodes)
                                        : average_with_scatter(problem, chains, expansion.sums(),
                                                               job, schedule, grouped, fit.scatter)
                                              .effects(nodes);
  require_finite(fit.effects);
  return centre;
}

}  // namespace filbert::tree
