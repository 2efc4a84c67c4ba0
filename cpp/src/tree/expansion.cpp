#include "tree/expansion.h"

#include <algorithm>
#include <utility>

namespace filbert::tree {
namespace {

// Errors in the log likelihood of any one subtree.
constexpr double kAccurate = 0.05;
// Far out the likelihood is flat, so its quadratic there lets a strong effect shrink to nothing.
constexpr double kOverrated = 1;
constexpr int kMostHalvings = 4;

}  // namespace

Expansion::Expansion(const Problem& problem, Coefficients at, const Job& job)
    : problem_(problem), job_(job), at_(std::move(at)), sums_(pass_over_rows(problem, at_, job)) {}

// By subtree, the quadratic less the log likelihood.
std::vector<double> Expansion::errors_at(const Coefficients& to, const RowSums& found) const {
  const int d = problem_.shape.columns();
  std::vector<double> errors(problem_.tree.size() + 1);
  for (int node = problem_.tree.size() - 1; node >= 0; --node) {
    const Block quadratic = sums_.expansion[node];
    const auto value = [&](const double* mean) {
      return dot(quadratic.row(d), mean, d) - quadratic_form(quadratic.corner(d), mean) / 2;
    };
    errors[node] += value(to.mean[node].data) - value(at_.mean[node].data) -
                    (found.value[node] - sums_.value[node]);
    errors[problem_.tree.parent(node)] += errors[node];
  }
  return errors;
}

bool Expansion::move_towards(Coefficients goal) {
  for (int halvings = 0;; ++halvings) {
    RowSums found = pass_over_rows(problem_, goal, job_);
    const auto [least, most] = std::ranges::minmax(errors_at(goal, found));
    if (most < kOverrated || halvings == kMostHalvings) {
      at_ = std::move(goal);
      sums_ = std::move(found);
      return halvings == 0 && std::max(most, -least) < kAccurate;
    }
    for (int node = 0; node < problem_.tree.size(); ++node) {
      add(goal.mean[node], at_.mean[node]);
      assign(goal.mean[node], goal.mean[node], 0.5);
    }
  }
}

}  // namespace filbert::tree
