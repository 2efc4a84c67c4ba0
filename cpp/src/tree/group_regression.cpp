#include "tree/group_regression.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "tree/row_pass.h"

namespace filbert::tree {
namespace {

class Regression {
 public:
  explicit Regression(const Problem& problem)
      : problem_(problem),
        d_(problem.shape.columns()),
        expansion_(d_ + 1, d_ + 1),
        inverse_(d_, d_),
        coefficients_(d_),
        step_(d_) {}

  const std::vector<double>& coefficients() const { return coefficients_; }
  bool finished() const { return finished_; }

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

 private:
  // Inverts the curvature without the columns that repeat later ones, whose effects are unknown,
  // as are the effects of the columns that they repeat. Returns the others.
  std::vector<bool> invert_independent_columns() {
    std::vector<bool> known(d_, true);
    std::vector<double> along(d_);
    set_zero(inverse_);
    for (int k = d_ - 1; k >= 0; --k) {
      const double own = expansion_(k, k);
      apply(along.data(), inverse_, expansion_.row(k));
      const double pivot = own - dot(along.data(), expansion_.row(k), d_);
      along[k] = -1;
      const bool repeats = !(pivot > 1e-11 * own);
      for (int i = k; i < d_; ++i) {
        if (repeats && (i == k || std::pow(along[i], 2) * expansion_(i, i) > 1e-11 * own)) {
          known[i] = false;
        }
        for (int j = k; j < d_ && !repeats; ++j) inverse_(i, j) += along[i] * along[j] / pivot;
      }
    }
    return known;
  }

  // Under separation the likelihood settles while some coefficients keep taking whole steps.
  void take_newton_step() {
    is_known_ = invert_independent_columns();
    std::vector<double> gradient(d_);
    for (int i = 0; i < d_; ++i) {
      gradient[i] = expansion_(i, d_) - dot(expansion_.row(i), coefficients_.data(), d_);
    }
    apply(step_.data(), inverse_, gradient.data());
    finished_ = dot(step_.data(), gradient.data(), d_) < 1e-13;
    for (int i = 0; i < d_; ++i) {
      coefficients_[i] += step_[i];
      if (std::pow(step_[i], 2) * problem_.rows.mean_square()[i] > 1e-6) is_known_[i] = false;
    }
  }

  const Problem& problem_;
  int d_;
  double value_ = 0;
  double best_ = -std::numeric_limits<double>::max();
  OwnedBlock expansion_;
  OwnedBlock inverse_;
  std::vector<double> coefficients_;
  std::vector<double> step_;
  std::vector<bool> is_known_;
  bool finished_ = false;
};

}  // namespace

TreeEffects regress_groups(const Problem& problem, std::span<const int> group, int groups,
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
  TreeEffects effects;
  for (const Regression& regression : regressions) regression.append_to(effects);
  return effects;
}

}  // namespace filbert::tree
