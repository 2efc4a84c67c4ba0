#include "tree/gaussian_tree.h"

#include <algorithm>

// The messages, and the way up. The way down is in sweep.cpp and conditionals.cpp.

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
      is_centred_(!problem.rows.centring().centre.empty()),
      k_(problem.shape.exposures),
      d_(problem.shape.columns()),
      messages_(tree_.size(), d_ + 1, d_ + 1),
      inner_(number_inner_nodes(tree_)),
      sums_(inner_.back() + 1, d_ + 1, d_ + 1),
      priors_(tree_.height(), d_, d_ + 1),
      drawn_(inner_.back() + 1, 1, d_),
      belief_(d_, d_ + 1),
      response_(k_, d_ + 1),
      precision_(k_, k_),
      linear_(k_),
      trial_(3, d_ + 1, d_ + 1),
      system_(d_, d_ + 1),
      small_(k_, k_),
      wide_(k_, d_ + 1) {}

void GaussianTree::set_data(const Blocks& quadratics) {
  data_ = &quadratics;
  leaf_omega_.assign(tree_.levels(), -1);
  if (scatter > 0 && !unscattered_) unscattered_.emplace(tree_.size(), d_ + 1, d_ + 1);
}

Block GaussianTree::inside(int node) const {
  return inner_[node] < 0 ? (*data_)[node] : sums_[inner_[node]];
}

Block GaussianTree::unscattered(int leaf) const {
  return unscattered_ ? (*unscattered_)[leaf] : messages_[leaf];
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

// Integrates out an effect with this variance on each of the columns from `first` to `end`.
void GaussianTree::eliminate(int first, int end, double variance, const Block& from,
                             Block message) const {
  assign(message, from);
  const int size = message.rows;
  LogProduct determinant;
  for (int k = first; k < end; ++k) {
    double* pivot_row = message.row(k);
    const double pivot = 1 + variance * pivot_row[k];
    const double kept = 1 / pivot;
    determinant.times(pivot);
    for (int i = 0; i < size; ++i) {
      if (i != k) subtract_row(message.row(i), variance * kept * pivot_row[i], pivot_row, 0, size);
    }
    // For the pivot's own row and column, that subtraction would cancel under a wide prior.
    scale_row(pivot_row, kept, size);
    for (int i = 0; i < size; ++i) message(i, k) = pivot_row[i];
  }
  if (integrate_ && end > first) message(d_, d_) += determinant.log();
}

void GaussianTree::eliminate_covariates(int node, const Block& from, const Block& message) const {
  eliminate(k_, d_, variances.omega[tree_.level(node)], from, message);
}

// A leaf's message changes only with its variances, and most of the work only with omega.
void GaussianTree::update_leaf(int leaf) {
  const bool is_stale = leaf_omega_[tree_.level(leaf)] != variances.omega[tree_.level(leaf)];
  if (is_stale) eliminate_covariates(leaf, inside(leaf), unscattered(leaf));
  if (scatter > 0 && (is_stale || leaf_scatter_ != scatter)) {
    eliminate(0, k_, scatter, unscattered(leaf), messages_[leaf]);
  }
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
    if (inner_[node] < 0) {
      update_leaf(node);
    } else {
      add(inside(node), (*data_)[node]);
      eliminate_covariates(node, inside(node), messages_[node]);
    }
    send(node, inclusion[node], messages_[node], inside(tree_.parent(node)), 1);
  }
  leaf_omega_ = variances.omega;
  leaf_scatter_ = scatter;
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
