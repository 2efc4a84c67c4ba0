#include "tree/grouping_chain.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "tree/scatter_odds.h"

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
      candidates_(problem.tree.levels()),
      turn_(random_()) {
  effects_.variances = std::move(variances);
  for (int node = 0; node < problem.tree.size(); ++node) {
    effects_.inclusion[node] = included[node];
    counts_[problem.tree.level(node)] += included[node];
    ++candidates_[problem.tree.level(node)];
  }
}

void GroupingChain::run(const RowSums& sums, int rounds, int comparisons) {
  const std::vector<double> by_level(problem_.tree.levels());
  moments.clear();
  inclusion.assign(problem_.tree.size(), 0);
  log_variances = {by_level, by_level};
  scatter = 0;
  groupings.clear();
  scatter_log_odds.clear();
  effects_.set_data(sums.expansion);
  evidence_ = effects_.collect();
  const int moves = prior_ == nullptr ? 0 : std::clamp(problem_.tree.levels(), 2, 8);
  for (std::int64_t round = 1; round <= rounds; ++round) {
    messages_are_current_ = false;
    if (effects_.scatter > 0) {
      const int leaves = problem_.tree.size() - std::reduce(candidates_.begin(), candidates_.end());
      move_variance(effects_.scatter, 1.0 * leaves * problem_.shape.exposures,
                    [&](double value) { return prior_->log_scatter_density(value); });
    }
    for (int move = effects_.scatter > 0 ? 1 : 0; move < moves; ++move) move_next_variance();
    if (!messages_are_current_) effects_.collect();
    evidence_ = effects_.sweep(*this);
    record();
    if (round * comparisons / rounds > std::ssize(scatter_log_odds)) compare_explanations();
    progress_.advance();
  }
}

// The scatter starts with the variance that the included leaves gave to an average one.
void GroupingChain::scatter_leaves() {
  const Hierarchy& tree = problem_.tree;
  double variance = 0;
  int leaves = 0;
  for (int node = 0; node < tree.size(); ++node) {
    if (!tree.is_leaf(node)) continue;
    const double included = std::exchange(effects_.inclusion[node], 0);
    variance += included * effects_.variances.tau[tree.level(node)];
    counts_[tree.level(node)] -= static_cast<int>(included);
    --candidates_[tree.level(node)];
    ++leaves;
  }
  effects_.scatter = std::max(variance / leaves, prior_->scatter_quantile(0.5));
}

// A variance that one explanation does not use follows its prior there.
void GroupingChain::compare_explanations() {
  constexpr int kMovesToForget = 8;
  for (int level = 0; level < problem_.tree.levels(); ++level) {
    for (int move = 0; move < kMovesToForget && counts_[level] == 0; ++move) move_tau(level);
  }
  const double variance =
      effects_.scatter > 0 ? effects_.scatter : prior_->scatter_quantile(random_.uniform());
  scatter_log_odds.push_back(draw_scatter_log_odds(problem_.tree, effects_, variance, random_));
}

// For a node of this level, when `others` of its fellows are included.
double GroupingChain::prior_odds(int level, int others) const {
  const Hierarchy& tree = problem_.tree;
  const auto excluded = static_cast<double>(candidates_[level] - 1 - others);
  return (tree.a(level) + others) / (tree.b(level) + excluded);
}

double GroupingChain::choose(const Cavity& cavity) {
  if (is_scattered(cavity.node)) {
    slab_.mix_with_zero(0);
    moments.add_visit(effects_, cavity.node, slab_);
    return 0;
  }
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
  if (is_scattered(child)) return false;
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

void GroupingChain::move_next_variance() {
  const int kinds = problem_.shape.covariates > 0 ? 2 : 1;
  const bool is_tau = ++turn_ % kinds == 0;
  const int level = static_cast<int>(turn_ / kinds % problem_.tree.levels());
  if (is_tau) {
    move_tau(level);
    return;
  }
  move_variance(effects_.variances.omega[level],
                1.0 * std::ssize(problem_.tree.members(level)) * problem_.shape.covariates,
                [&](double omega) { return prior_->log_omega_density(omega); });
}

void GroupingChain::move_tau(int level) {
  move_variance(effects_.variances.tau[level], 1.0 * counts_[level] * problem_.shape.exposures,
                [&](double tau) { return prior_->log_tau_density(level, tau); });
}

// A random-walk step in the log of a variance that this many terms have. Its length is drawn from a
// range that spans a variance known from every term and one known from none, so nothing needs
// tuning.
template <typename LogPrior>
void GroupingChain::move_variance(double& variance, double terms, const LogPrior& log_prior) {
  const double length = 3 * std::pow(1 + terms / 2, -random_.uniform() / 2);
  const double previous = variance;
  const double needed = evidence_ + log_prior(variance) + std::log(random_.uniform());
  variance *= std::exp(length * random_.normal());
  const double proposed = terms > 0 ? effects_.collect() : evidence_;
  const bool accepted = std::isfinite(proposed) && proposed + log_prior(variance) > needed;
  if (accepted) evidence_ = proposed;
  if (!accepted) variance = previous;
  if (terms > 0) messages_are_current_ = accepted;
}

void GroupingChain::record() {
  scatter += effects_.scatter;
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
