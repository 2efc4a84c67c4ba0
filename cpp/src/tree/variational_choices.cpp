#include "tree/variational_choices.h"

#include <algorithm>
#include <cmath>

#include "support/special.h"

namespace filbert::tree {

ElboChooser::ElboChooser(const GaussianTree& effects, std::span<const double> log_odds,
                         int exposures)
    : effects_(effects), log_odds_(log_odds), covariance_(exposures, exposures), mean_(exposures) {}

bool ElboChooser::proposes_swap(int parent, int child) {
  return std::abs(effects_.inclusion[parent] - effects_.inclusion[child]) > 0.7;
}

bool ElboChooser::accepts_swap(int parent, int child, double gain) {
  const double moved = effects_.inclusion[parent] - effects_.inclusion[child];
  return gain + moved * (log_odds_[child] - log_odds_[parent]) > 1e-6;
}

ElboChooser::Merit ElboChooser::merit(const Cavity& cavity, double p) {
  effects_.slab_covariance(cavity.node, p, cavity.precision, covariance_);
  apply(mean_.data(), covariance_, cavity.linear);
  const double value =
      log_odds_[cavity.node] + dot(mean_.data(), cavity.linear, covariance_.rows) / 2;
  const double excess = quadratic_form((*effects_.bound)[cavity.node], mean_.data()) -
                        quadratic_form(cavity.precision, mean_.data());
  return {value, value + p * excess / 2};
}

// p * value is convex in p, so each step to the optimum of its tangent is an ascent.
BestInclusion::Optimum BestInclusion::climb(const Cavity& cavity, double p) {
  constexpr int kMostSteps = 30;
  for (int step = 1;; ++step) {
    const auto [value, slope] = merit(cavity, p);
    const double next = logistic(slope);
    if (std::abs(next - p) < 1e-4 || step == kMostSteps) {
      return {next, jumps ? p * (value - slope) + softplus(slope) : 0};
    }
    p = next;
  }
}

double BestInclusion::choose(const Cavity& cavity) {
  const Optimum near = climb(cavity, effects_.inclusion[cavity.node]);
  if (!jumps) return near.inclusion;
  const Optimum far = climb(cavity, near.inclusion < 0.5 ? 1 : 0);
  return far.value > near.value + 1e-6 ? far.inclusion : near.inclusion;
}

bool BestInclusion::proposes_swap(int parent, int child) {
  return jumps && ElboChooser::proposes_swap(parent, child);
}

double Threshold::choose(const Cavity& cavity) {
  const double gain = merit(cavity, 1).value;
  if (gain > penalty) return 1;
  best_refused = std::max(best_refused, gain);
  return 0;
}

}  // namespace filbert::tree
