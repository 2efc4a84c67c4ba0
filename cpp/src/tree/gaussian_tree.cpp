#include "tree/gaussian_tree.h"

#include <algorithm>

// The messages, and the way up. The way down is in sweep.cpp.

namespace filbert::tree {
namespace {

// Numbers the nodes that have children. The top of the tree is the last of them.
std::vector<int> number_inner_nodes(const Hierarchy& tree) {
  std::vector<int> number(tree.size() + 1);
  int count = 0;
  for (int node = 0; node <= tree.top(); ++node) number[node] = tree.is_leaf(node) ? -1 : count++;
  return number;
}

}  // namespace

GaussianTree::GaussianTree(const Problem& problem, Progress& progress, bool integrate)
    : inclusion(problem.tree.size()),
      tree_(problem.tree),
      progress_(progress),
      integrate_(integrate),
      k_(problem.shape.exposures),
      d_(problem.shape.columns()),
      messages_(tree_.size(), d_ + 1, d_ + 1),
      inner_(number_inner_nodes(tree_)),
      sums_(inner_.back() + 1, d_ + 1, d_ + 1),
      priors_(tree_.height(), d_, d_ + 1),
      belief_(d_, d_ + 1),
      response_(k_, d_ + 1),
      precision_(k_, k_),
      linear_(k_),
      trial_(3, d_ + 1, d_ + 1),
      system_(d_, d_ + 1),
      small_(k_, k_),
      wide_(k_, d_ + 1) {}

Block GaussianTree::inside(int node) const {
  return inner_[node] < 0 ? (*data)[node] : sums_[inner_[node]];
}

LogProduct GaussianTree::slab_covariance(int node, double p, const Block& precision,
                                         const Block& out) const {
  const double tau = variances.tau[tree_.level(node)];
  assign(out, precision, tau * p);
  if (p < 1) add(out, (*bound)[node], tau * (1 - p));
  add_to_diagonal(out, 1);
  const LogProduct determinant = invert(out);
  assign(out, out, tau);
  return determinant;
}

void GaussianTree::eliminate_covariates(int node, const Block& from, const Block& message) {
  assign(message, from);
  const double omega = variances.omega[tree_.level(node)];
  const Block row = wide_.band(0, 1);
  LogProduct determinant;
  for (int k = k_; k < d_; ++k) {
    const double pivot = 1 + omega * message(k, k);
    const double kept = 1 / pivot;
    determinant.times(pivot);
    assign(row, message.band(k, 1));
    add_cross_product(message, row, row, -omega * kept);
    // For the eliminated row, that subtraction cancels badly under a wide prior.
    for (int j = 0; j <= d_; ++j) message(j, k) = message(k, j) = kept * row(0, j);
  }
  if (integrate_ && d_ > k_) message(d_, d_) += determinant.log();
}

// Adds to `out`, or with sign -1 takes away, what eliminating the exposure effect does to
// `message`.
void GaussianTree::add_exposure_term(int node, double p, const Block& message, const Block& out,
                                     double sign) {
  if (p == 0) return;
  const LogProduct determinant = slab_covariance(node, p, message, small_);
  const Block exposures = message.band(0, k_);
  multiply(wide_, small_, exposures);
  add_cross_product(out, exposures, wide_, -sign * p);
  if (integrate_) out(d_, d_) += sign * determinant.log();
}

void GaussianTree::send(int node, double p, const Block& message, const Block& out, double sign) {
  add(out, message, sign);
  add_exposure_term(node, p, message, out, sign);
}

double GaussianTree::collect() {
  sums_.clear();
  for (int node = tree_.size() - 1; node >= 0; --node) {
    if (node % 64 == 0) progress_.advance(0);
    if (inner_[node] >= 0) add(inside(node), (*data)[node]);
    eliminate_covariates(node, inside(node), messages_[node]);
    send(node, inclusion[node], messages_[node], inside(tree_.parent(node)), 1);
  }
  return -inside(tree_.top())(d_, d_) / 2;
}

void GaussianTree::solve(const Blocks& means) {
  for (const auto [node, depth, entering] : tree_.tour()) {
    if (!entering) continue;
    // The coefficients so far, kept by depth where sweep() keeps its beliefs.
    double* total = system_.data;
    std::fill_n(total, d_, 0.0);
    if (depth > 0) std::copy_n(priors_[depth].data, d_, total);
    const Block message = messages_[node];
    const auto residual = [&](int i) { return message(i, d_) - dot(message.row(i), total, d_); };

    double* mean = means[node].data;
    for (int i = 0; i < k_; ++i) linear_[i] = residual(i);
    slab_covariance(node, inclusion[node], message, small_);
    apply(mean, small_, linear_.data());
    for (int i = 0; i < k_; ++i) total[i] += inclusion[node] * mean[i];
    for (int i = k_; i < d_; ++i) mean[i] = variances.omega[tree_.level(node)] * residual(i);
    for (int i = k_; i < d_; ++i) total[i] += mean[i];
    if (inner_[node] >= 0) std::copy_n(total, d_, priors_[depth + 1].data);
  }
}

}  // namespace filbert::tree
