#include <algorithm>
#include <cmath>

#include "tree/gaussian_tree.h"

// The way down with draws in place of beliefs. Given their parents, the leaves are independent.

namespace filbert::tree {
namespace {

// Adds a draw from Normal(covariance linear, covariance) to `out`, and destroys `covariance`.
void add_normal_draw(const Block& covariance, const double* linear, Random& random, double* out) {
  for (int i = 0; i < covariance.rows; ++i) {
    out[i] += dot(covariance.row(i), linear, covariance.rows);
  }
  for (int k = 0; k < covariance.rows; ++k) {
    const double variance = covariance(k, k);
    if (!(variance > 0)) continue;  // the earlier elements determine it, to rounding
    const double noise = random.normal() / std::sqrt(variance);
    for (int i = k; i < covariance.rows; ++i) out[i] += covariance(k, i) * noise;
    for (int i = k + 1; i < covariance.rows; ++i) {
      const double factor = covariance(k, i) / variance;
      for (int j = i; j < covariance.rows; ++j) covariance(i, j) -= factor * covariance(k, j);
    }
  }
}

}  // namespace

void GaussianTree::draw_inner_nodes(Random& random) {
  std::vector<double> slope(d_);
  for (int node = 0; node < tree_.size(); ++node) {
    if (inner_[node] < 0) continue;
    double* total = drawn_[inner_[node]].data;
    std::copy_n(drawn_[inner_[tree_.parent(node)]].data, d_, total);
    const auto add_effect = [&](const Block& quadratic, int first, int size, double variance) {
      for (int i = first; i < first + size; ++i) {
        slope[i] = quadratic(i, d_) - dot(quadratic.row(i), total, d_);
      }
      const Block covariance = system_.corner(size);
      invert_shifted(covariance, quadratic.part(first, first, size, size), variance);
      assign(covariance, covariance, variance);
      add_normal_draw(covariance, slope.data() + first, random, total + first);
    };
    if (inclusion[node] != 0) add_effect(messages_[node], 0, k_, variances.tau[tree_.level(node)]);
    add_effect(inside(node), k_, d_ - k_, variances.omega[tree_.level(node)]);
  }
}

Cavity GaussianTree::given_parent(int leaf) {
  const Block message = unscattered(leaf);
  const double* parent = drawn_[inner_[tree_.parent(leaf)]].data;
  for (int i = 0; i < k_; ++i) linear_[i] = message(i, d_) - dot(message.row(i), parent, d_);
  return {leaf, message.corner(k_), linear_.data()};
}

}  // namespace filbert::tree
