#include "tree/moments.h"

#include <algorithm>

namespace filbert::tree {

double Slab::fit(const GaussianTree& effects, const Cavity& cavity) {
  const LogProduct determinant =
      effects.slab_covariance(cavity.node, 1, cavity.precision, covariance);
  apply(mean.data(), covariance, cavity.linear);
  return (dot(mean.data(), cavity.linear, covariance.rows) - determinant.log()) / 2;
}

void Slab::mix_with_zero(double probability) {
  for (int i = 0; i < covariance.rows; ++i) {
    for (int j = 0; j < covariance.rows; ++j) {
      covariance(i, j) = probability * (covariance(i, j) + (1 - probability) * mean[i] * mean[j]);
    }
  }
  for (double& value : mean) value *= probability;
}

Moments::Moments(const Problem& problem)
    : problem_(problem),
      visits_(problem.tree.size()),
      first_(visits_.size(), 1, problem.shape.columns()),
      exposures_(visits_.size(), problem.shape.exposures, problem.shape.exposures),
      covariates_(visits_.size(), 1, problem.shape.covariates),
      belief_(problem.shape.columns(), problem.shape.columns() + 1) {}

void Moments::add_visit(GaussianTree& effects, int node, const Slab& slab) {
  const int k = problem_.shape.exposures;
  const int d = problem_.shape.columns();
  effects.describe(node, slab.mean.data(), slab.covariance, belief_);
  const auto second = [&](int i, int j) { return belief_(i, j) + belief_(i, d) * belief_(j, d); };
  ++visits_[node];
  for (int i = 0; i < d; ++i) first_[node](0, i) += belief_(i, d);
  for (int i = 0; i < k; ++i) {
    for (int j = 0; j <= i; ++j) exposures_[node](i, j) += second(i, j);
  }
  for (int i = k; i < d; ++i) covariates_[node](0, i - k) += second(i, i);
}

void Moments::add(const Moments& other) {
  for (std::size_t node = 0; node < visits_.size(); ++node) {
    visits_[node] += other.visits_[node];
    tree::add(first_[node], other.first_[node]);
    tree::add(exposures_[node], other.exposures_[node]);
    tree::add(covariates_[node], other.covariates_[node]);
  }
}

void Moments::clear() {
  std::ranges::fill(visits_, 0);
  first_.clear();
  exposures_.clear();
  covariates_.clear();
}

Coefficients Moments::means() const {
  Coefficients at(problem_, false);
  for (std::size_t node = 0; node < visits_.size(); ++node) {
    assign(at.mean[node], first_[node], 1.0 / visits_[node]);
  }
  return at;
}

TreeEffects Moments::effects(std::span<const int> nodes) const {
  const int k = problem_.shape.exposures;
  const std::vector<double>& scale = problem_.rows.scale();
  TreeEffects result;
  for (const int node : nodes) {
    const auto mean = [&](int i) { return first_[node](0, i) / (visits_[node] * scale[i]); };
    const auto covariance = [&](double second, int i, int j) {
      const double value = second / (visits_[node] * scale[i] * scale[j]) - mean(i) * mean(j);
      return i == j ? std::max(value, 0.0) : value;
    };
    for (int i = 0; i < k; ++i) {
      result.exposure_mean.push_back(mean(i));
      for (int j = 0; j < k; ++j) {
        const auto [low, high] = std::minmax(i, j);
        result.exposure_cov.push_back(covariance(exposures_[node](high, low), high, low));
      }
    }
    for (int i = k; i < problem_.shape.columns(); ++i) {
      result.covariate_mean.push_back(mean(i));
      result.covariate_variance.push_back(covariance(covariates_[node](0, i - k), i, i));
    }
  }
  return result;
}

}  // namespace filbert::tree
