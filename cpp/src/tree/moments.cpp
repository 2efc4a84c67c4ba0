#include "tree/moments.h"

#include <algorithm>

namespace filbert::tree {
namespace {

// From the lower triangle of a belief.
double second_moment(const Block& belief, int i, int j) {
  return belief(i, j) + belief(i, belief.rows) * belief(j, belief.rows);
}

}  // namespace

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
  ++visits_[node];
  for (int i = 0; i < d; ++i) first_[node](0, i) += belief_(i, d);
  for (int i = 0; i < k; ++i) {
    for (int j = 0; j <= i; ++j) exposures_[node](i, j) += second_moment(belief_, i, j);
  }
  for (int i = k; i < d; ++i) covariates_[node](0, i - k) += second_moment(belief_, i, i);
  if (!problem_.rows.centring().centre.empty()) uncentre_intercepts(node);
}

// Adds what taking share * centre'c from a coefficient adds to its second moment.
void Moments::uncentre_intercepts(int node) {
  const std::vector<double>& centre = problem_.rows.centring().centre;
  const std::vector<double>& share = problem_.rows.centring().share;
  const int k = problem_.shape.exposures;
  const int d = problem_.shape.columns();
  const auto with_shift = [&](int i) {
    double sum = 0;
    for (int j = 0; j < d; ++j) {
      sum += centre[j] * second_moment(belief_, std::max(i, j), std::min(i, j));
    }
    return sum;
  };
  double shift_squared = 0;
  for (int i = 0; i < d; ++i) shift_squared += centre[i] * with_shift(i);
  for (int i = k; i < d; ++i) {
    if (share[i] == 0) continue;
    covariates_[node](0, i - k) += share[i] * (share[i] * shift_squared - 2 * with_shift(i));
  }
}

void Moments::add(const Moments& other, double weight) {
  for (std::size_t node = 0; node < visits_.size(); ++node) {
    visits_[node] += weight * other.visits_[node];
    tree::add(first_[node], other.first_[node], weight);
    tree::add(exposures_[node], other.exposures_[node], weight);
    tree::add(covariates_[node], other.covariates_[node], weight);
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
    const Centring& centring = problem_.rows.centring();
    const double shift =
        dot(centring.centre.data(), first_[node].data, static_cast<int>(centring.centre.size()));
    const auto mean = [&](int i) {
      const double moved = centring.share.empty() ? 0 : centring.share[i] * shift;
      return (first_[node](0, i) - moved) / (visits_[node] * scale[i]);
    };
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
