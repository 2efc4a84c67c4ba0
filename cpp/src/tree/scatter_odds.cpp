#include "tree/scatter_odds.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/special.h"

namespace filbert::tree {
namespace {

// Beyond these log odds a probability is 0 or 1 to the last bit.
constexpr double kFarthestLogOdds = 40;

// The point at which a function falls through zero.
template <typename Falling>
double bisect_log_odds(const Falling& function, double accuracy) {
  double low = -kFarthestLogOdds;
  double high = kFarthestLogOdds;
  while (high - low > accuracy) {
    const double middle = (low + high) / 2;
    (function(middle) > 0 ? low : high) = middle;
  }
  return (low + high) / 2;
}

// The evidence that some of one level's leaves are included, against none having any effect. With
// the Bayes factors B, it is the mean of the product of 1 - rho + rho B under Beta(a, b).
class LeafEvidence {
 public:
  LeafEvidence(double a, double b) : a_(a), b_(b) {}

  void add_inner_node(bool included) { ++(included ? a_ : b_); }

  void add_leaf(double log_factor) {
    const double smaller = std::exp(-std::abs(log_factor));
    leaves_.push_back(log_factor > 0 ? Leaf{1, smaller} : Leaf{smaller, 1});
    log_scale_ += std::max(log_factor, 0.0);
  }

  // In the log odds of rho the integrand has one peak, of any width. The trapezoid rule on a sinh
  // scale resolves the narrowest that it can be, and still reaches far tails in a few steps.
  double log() const {
    constexpr double kStep = 0.5;
    constexpr double kNegligible = 1e-5;
    if (leaves_.empty()) return 0;
    const double narrowest = 2 / std::sqrt(a_ + b_ + static_cast<double>(leaves_.size()));
    const double peak = bisect_log_odds([&](double at) { return slope(at); }, narrowest);
    const double highest = log_integrand(peak);
    double sum = 1;
    for (const double step : {-kStep, kStep}) {
      double term = 1;
      for (int i = 1; term > kNegligible; ++i) {
        const double at = peak + narrowest * std::sinh(i * step);
        term = std::exp(log_integrand(at) - highest) * std::cosh(i * step);
        sum += term;
      }
    }
    return log_scale_ + highest + std::log(sum * narrowest * kStep) - log_beta(a_, b_);
  }

 private:
  struct Leaf {
    double in;  // B and 1, over the larger of them
    double out;
  };

  double log_integrand(double log_odds) const {
    const double rate = logistic(log_odds);
    const double rest = logistic(-log_odds);
    LogProduct product;
    for (const auto [in, out] : leaves_) product.times(rate * in + rest * out);
    return product.log() - a_ * softplus(-log_odds) - b_ * softplus(log_odds);
  }

  double slope(double log_odds) const {
    const double rate = logistic(log_odds);
    const double rest = logistic(-log_odds);
    double sum = 0;
    for (const auto [in, out] : leaves_) sum += (in - out) / (rate * in + rest * out);
    return rate * rest * sum + a_ * rest - b_ * rate;
  }

  double a_;
  double b_;
  std::vector<Leaf> leaves_;
  double log_scale_ = 0;
};

// For an effect with this prior variance, against none.
double log_bayes_factor(const Cavity& cavity, double variance, const Block& workspace) {
  const LogProduct determinant = invert_shifted(workspace, cavity.precision, variance);
  return (variance * quadratic_form(workspace, cavity.linear) - determinant.log()) / 2;
}

}  // namespace

double draw_scatter_log_odds(const Hierarchy& tree, GaussianTree& effects, double scatter,
                             Random& random) {
  effects.draw_inner_nodes(random);
  const OwnedBlock workspace(effects.exposures(), effects.exposures());
  double log_odds = 0;
  for (int level = 0; level < tree.levels(); ++level) {
    LeafEvidence groups(tree.a(level), tree.b(level));
    for (const int node : tree.members(level)) {
      if (tree.is_leaf(node)) {
        const Cavity cavity = effects.given_parent(node);
        groups.add_leaf(log_bayes_factor(cavity, effects.variances.tau[level], workspace));
        log_odds += log_bayes_factor(cavity, scatter, workspace);
      } else {
        groups.add_inner_node(effects.inclusion[node] != 0);
      }
    }
    log_odds -= groups.log();
  }
  return log_odds;
}

double scatter_probability(std::span<const double> under_groups,
                           std::span<const double> under_scatter) {
  constexpr double kAccuracy = 1e-3;
  // Under prior odds that make the explanations equally likely, as many draws would cross each way.
  const auto log_crossings = [](std::span<const double> draws, double sign, double log_odds) {
    std::vector<double> logs;
    for (const double draw : draws) logs.push_back(-softplus(sign * (log_odds - draw)));
    return log_sum_exp(logs);
  };
  return logistic(bisect_log_odds(
      [&](double log_odds) {
        return log_crossings(under_groups, 1, log_odds) -
               log_crossings(under_scatter, -1, log_odds);
      },
      kAccuracy));
}

}  // namespace filbert::tree
