#include "tree/group_regression.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "tree/dependence.h"
#include "tree/row_pass.h"

namespace filbert::tree {
namespace {

// A last step that still moves the rows' log odds by this sum of squares is one of endlessly many.
constexpr double kUnboundedStep = 1e-4;
// Separation drags other effects along, but those that cause it grow far faster.
constexpr double kLeastShareOfSeparation = 0.2;

class Regression {
 public:
  explicit Regression(const Problem& problem)
      : problem_(problem),
        d_(problem.shape.columns()),
        expansion_(d_ + 1, d_ + 1),
        information_(d_, d_),
        inverse_(d_, d_),
        coefficients_(d_),
        step_(d_) {}

  const std::vector<double>& coefficients() const { return coefficients_; }
  bool finished() const { return finished_; }
  const Block& information() const { return information_; }

  void add_rows(double value, const Block& expansion) {
    value_ += value;
    add(expansion_, expansion);
  }

  // Moves on from the rows added since the last call.
  void advance() {
    if (value_ >= best_ - 1e-10 * (1 + std::abs(best_))) {
      best_ = value_;
      take_newton_step();
    } else {
      for (int i = 0; i < d_; ++i) coefficients_[i] -= step_[i] /= 2;
    }
    value_ = 0;
    set_zero(expansion_);
  }

  void append_to(TreeEffects& effects) const {
    const std::vector<double>& scale = problem_.rows.scale();
    const auto or_nan = [&](double value, int i, int j) {
      const bool known = finished_ && is_known_[i] && is_known_[j];
      return known ? value : std::numeric_limits<double>::quiet_NaN();
    };
    for (int i = 0; i < problem_.shape.exposures; ++i) {
      effects.exposure_mean.push_back(or_nan(coefficients_[i] / scale[i], i, i));
      for (int j = 0; j < problem_.shape.exposures; ++j) {
        effects.exposure_cov.push_back(or_nan(inverse_(i, j) / (scale[i] * scale[j]), i, j));
      }
    }
  }

  RegressionOutcome outcome() const {
    // How far each column without an estimate moves the log odds.
    std::vector<double> reach(d_);
    RegressionOutcome result{true, {}, coefficients_};
    for (int i = 0; i < d_; ++i) {
      if (finished_ && is_known_[i]) continue;
      result.is_complete = false;
      reach[i] = std::abs(coefficients_[i]) * std::sqrt(information_(i, i));
    }
    const double least = kLeastShareOfSeparation * std::ranges::max(reach);
    for (int i = 0; i < d_; ++i) {
      if (is_independent_[i] && reach[i] > least) result.separating.push_back(i);
    }
    return result;
  }

 private:
  // Under separation the likelihood settles while some coefficients keep taking whole steps.
  void take_newton_step() {
    is_known_.assign(d_, true);
    for (const Dependence& dependence :
         invert_independent_columns(expansion_.corner(d_), kExactDependence, inverse_)) {
      for (const int column : dependence.columns) is_known_[column] = false;
    }
    if (is_independent_.empty()) {
      is_independent_ = is_known_;
      assign(information_, expansion_);
    }
    std::vector<double> gradient(d_);
    for (int i = 0; i < d_; ++i) {
      gradient[i] = expansion_(i, d_) - dot(expansion_.row(i), coefficients_.data(), d_);
    }
    apply(step_.data(), inverse_, gradient.data());
    finished_ = dot(step_.data(), gradient.data(), d_) < 1e-13;
    for (int i = 0; i < d_; ++i) {
      coefficients_[i] += step_[i];
      if (std::pow(step_[i], 2) * information_(i, i) > kUnboundedStep) is_known_[i] = false;
    }
  }

  const Problem& problem_;
  int d_;
  double value_ = 0;
  double best_ = -std::numeric_limits<double>::max();
  OwnedBlock expansion_;
  OwnedBlock information_;  // the curvature at the start, where there are no effects
  OwnedBlock inverse_;
  std::vector<double> coefficients_;
  std::vector<double> step_;
  std::vector<bool> is_independent_;  // at the start; under separation the curvature vanishes later
  std::vector<bool> is_known_;
  bool finished_ = false;
};

}  // namespace

GroupRegressions regress_groups(const Problem& problem, std::span<const int> group, int groups,
                                const Job& job) {
  constexpr int kMostSteps = 70;
  std::vector<Regression> regressions;
  regressions.reserve(groups);
  for (int i = 0; i < groups; ++i) regressions.emplace_back(problem);

  const Coefficients at(problem, false);
  std::vector<bool> skipped(group.size());
  for (int step = 0; step < kMostSteps; ++step) {
    if (std::ranges::all_of(regressions, &Regression::finished)) break;
    for (std::size_t node = 0; node < group.size(); ++node) {
      skipped[node] = group[node] < 0 || regressions[group[node]].finished();
      if (skipped[node]) continue;
      std::ranges::copy(regressions[group[node]].coefficients(), at.mean[node].data);
    }
    const RowSums sums = pass_over_rows(problem, at, job, skipped);
    for (std::size_t node = 0; node < group.size(); ++node) {
      if (!skipped[node]) regressions[group[node]].add_rows(sums.value[node], sums.expansion[node]);
    }
    for (Regression& regression : regressions) {
      if (!regression.finished()) regression.advance();
    }
  }
  GroupRegressions result{{}, {}, {problem.shape.columns(), problem.shape.columns()}};
  for (const Regression& regression : regressions) {
    regression.append_to(result.effects);
    result.outcomes.push_back(regression.outcome());
    add(result.information, regression.information());
  }
  return result;
}

}  // namespace filbert::tree
