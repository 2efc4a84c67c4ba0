#include <span>
#include <utility>
#include <vector>

#include "tree/estimability.h"
#include "tree/group_regression.h"
#include "tree/moments.h"
#include "tree/posterior.h"

namespace filbert::tree {
namespace {

// Leaves a grouping as it is, and notes each node's posterior under it.
class FixedGrouping final : public Chooser {
 public:
  FixedGrouping(GaussianTree& effects, Moments& moments, int exposures)
      : effects_(effects), moments_(moments), slab_(exposures) {}

  double choose(const Cavity& cavity) override {
    const double included = effects_.inclusion[cavity.node];
    slab_.fit(effects_, cavity);
    slab_.mix_with_zero(included);
    moments_.add_visit(effects_, cavity.node, slab_);
    return included;
  }
  bool proposes_swap(int /*parent*/, int /*child*/) override { return false; }
  bool accepts_swap(int /*parent*/, int /*child*/, double /*gain*/) override { return false; }

 private:
  GaussianTree& effects_;
  Moments& moments_;
  Slab slab_;
};

// By node: its nearest selected ancestor, itself included, or the top of the tree.
std::vector<int> group_heads(const Hierarchy& tree, std::span<const std::uint8_t> selected) {
  std::vector<int> head(tree.size() + 1, tree.top());
  for (int node = 0; node < tree.size(); ++node) {
    head[node] = selected[node] != 0 ? node : head[tree.parent(node)];
  }
  return head;
}

// Newton's method for the mode, where the moments are those of the Laplace approximation.
Moments grouped_posterior(const Problem& problem, GaussianTree& effects, Coefficients at,
                          const Job& job) {
  constexpr int kMostSteps = 6;
  Moments moments(problem);
  FixedGrouping grouping(effects, moments, problem.shape.exposures);
  for (int step = 0; step < kMostSteps; ++step) {
    const RowSums sums = pass_over_rows(problem, at, job);
    effects.set_data(sums.expansion);
    effects.collect();
    moments.clear();
    effects.sweep(grouping);
    const Coefficients previous = std::exchange(at, moments.means());
    double moved = 0;  // in the rows' log odds, as a sum of squares
    for (int node = 0; node < problem.tree.size(); ++node) {
      add(previous.mean[node], at.mean[node], -1);
      moved += quadratic_form(sums.expansion[node].corner(problem.shape.columns()),
                              previous.mean[node].data);
    }
    if (moved < 1e-3) break;
  }
  return moments;
}

}  // namespace

void estimate_groups(const Problem& problem, Centre centre, const Job& job, TreeFit& fit) {
  const Hierarchy& tree = problem.tree;
  job.progress.begin("Group effects");
  const std::vector<int> head = group_heads(tree, fit.selected);
  std::vector<int> group_of_head(head.size(), -1);
  std::vector<int> examples;  // an outcome of each group
  fit.group.assign(tree.size(), -1);
  for (int node = 0; node < tree.size(); ++node) {
    if (!problem.is_outcome(node)) continue;
    int& group = group_of_head[head[node]];
    if (group < 0) {
      group = static_cast<int>(examples.size());
      examples.push_back(node);
    }
    fit.group[node] = group;
  }

  GaussianTree effects(problem, job.progress, true);
  effects.inclusion.assign(fit.selected.begin(), fit.selected.end());
  effects.variances = std::move(centre.variances);
  // The model gives outcomes without a selected ancestor an effect of exactly zero, but a reader
  // needs to know how far from zero it could be.
  if (group_of_head[tree.top()] >= 0) effects.top_variance = problem.exposure_unit;
  fit.group_bayes =
      grouped_posterior(problem, effects, std::move(centre.at), job).effects(examples);
  const GroupRegressions regressions =
      regress_groups(problem, fit.group, static_cast<int>(examples.size()), job);
  fit.group_ml = regressions.effects;
  for (Finding& finding : check_estimability(problem, fit.group, regressions, job)) {
    fit.findings.push_back(std::move(finding));
  }
}

}  // namespace filbert::tree
