#include "tree/grouping_chain.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace filbert::tree {

GroupingChain::GroupingChain(const Problem& problem, Progress& progress, Random random,
                             std::span<const std::uint8_t> included, Variances variances,
                             const VariancePrior* prior)
    : moments(problem),
      problem_(problem),
      progress_(progress),
      random_(random),
      prior_(prior),
      effects_(problem, progress, true),
      slab_(problem.shape.exposures),
      counts_(problem.tree.levels()),
      turn_(random_()) {
  effects_.variances = std::move(variances);
  for (int node = 0; node < problem.tree.size(); ++node) {
    effects_.inclusion[node] = included[node];
    counts_[problem.tree.level(node)] += included[node];
  }
}

void GroupingChain::run(const RowSums& sums, int rounds) {
  const std::vector<double> by_level(problem_.tree.levels());
  moments.clear();
  inclusion.assign(problem_.tree.size(), 0);
  log_variances = {by_level, by_level};
  groupings.clear();
  effects_.set_data(sums.expansion);
  double evidence = effects_.collect();
  const int moves = prior_ == nullptr ? 0 : std::clamp(problem_.tree.levels(), 2, 8);
  for (int round = 0; round < rounds; ++round) {
    bool current = false;  // a sweep leaves rounding in the messages, and a refused move worse
    for (int move = 0; move < moves; ++move) current = move_variance(evidence);
    if (!current) effects_.collect();
    evidence = effects_.sweep(*this);
    record();
    progress_.advance();
  }
}

// For a node of this level, when `others` of its fellows are included.
double GroupingChain::prior_odds(int level, int others) const {
  const Hierarchy& tree = problem_.tree;
  const auto excluded = static_cast<double>(std::ssize(tree.members(level)) - 1 - others);
  return (tree.a(level) + others) / (tree.b(level) + excluded);
}

double GroupingChain::choose(const Cavity& cavity) {
  const int level = problem_.tree.level(cavity.node);
  counts_[level] -= static_cast<int>(effects_.inclusion[cavity.node]);
  const double against = std::exp(-slab_.fit(effects_, cavity)) / prior_odds(level, counts_[level]);
  const double probability = 1 / (1 + against);
  inclusion[cavity.node] += probability;
  slab_.mix_with_zero(probability);
  moments.add_visit(effects_, cavity.node, slab_);
  const int included = random_.uniform() < probability ? 1 : 0;
  counts_[level] += included;
  return included;
}

// The chance does not depend on the state, so the proposal is its own reverse.
bool GroupingChain::proposes_swap(int parent, int child) {
  const auto sets = [&](int node) { return static_cast<double>(problem_.set_counts[node]); };
  const auto siblings = static_cast<double>(problem_.tree.children(parent).size());
  return 2 * random_.uniform() < sets(child) / (sets(parent) + 1) + 0.8 / siblings;
}

bool GroupingChain::accepts_swap(int parent, int child, double gain) {
  int from = problem_.tree.level(parent);
  int to = problem_.tree.level(child);
  if (effects_.inclusion[parent] == 0) std::swap(from, to);
  --counts_[from];
  const double odds = prior_odds(to, counts_[to]) / prior_odds(from, counts_[from]);
  const bool accepted = random_.uniform() < odds * std::exp(gain);
  ++counts_[accepted ? to : from];
  return accepted;
}

// A random-walk step in the log of the next variance in turn. Its length is drawn from a range that
// spans a variance known from every node and one known from none, so nothing needs tuning.
bool GroupingChain::move_variance(double& evidence) {
  const int kinds = problem_.shape.covariates > 0 ? 2 : 1;
  const bool is_tau = ++turn_ % kinds == 0;
  const int level = static_cast<int>(turn_ / kinds % problem_.tree.levels());
  double& variance = (is_tau ? effects_.variances.tau : effects_.variances.omega)[level];
  const auto log_prior = [&] {
    return is_tau ? prior_->log_tau_density(level, variance) : prior_->log_omega_density(variance);
  };
  const double terms =
      is_tau ? 1.0 * counts_[level] * problem_.shape.exposures
             : 1.0 * std::ssize(problem_.tree.members(level)) * problem_.shape.covariates;
  const double length = 3 * std::pow(1 + terms / 2, -random_.uniform() / 2);
  const double previous = variance;
  const double needed = evidence + log_prior() + std::log(random_.uniform());
  variance *= std::exp(length * random_.normal());
  const double proposed = effects_.collect();
  const bool accepted = std::isfinite(proposed) && proposed + log_prior() > needed;
  if (accepted) evidence = proposed;
  if (!accepted) variance = previous;
  return accepted;
}

void GroupingChain::record() {
  for (int node = 0; node < problem_.tree.size(); ++node) {
    if (node % 8 == 0) groupings.push_back(0);
    if (effects_.inclusion[node] != 0) groupings.back() |= 1U << (node % 8);
  }
  for (int level = 0; level < problem_.tree.levels(); ++level) {
    log_variances.tau[level] += std::log(effects_.variances.tau[level]);
    log_variances.omega[level] += std::log(effects_.variances.omega[level]);
  }
}

}  // namespace filbert::tree
