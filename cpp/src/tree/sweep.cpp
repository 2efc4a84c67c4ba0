#include <optional>
#include <utility>

#include "tree/gaussian_tree.h"

// The way down. Each belief is built afresh from the prior side and a sum of messages, and never by
// taking data out of another belief, which would lose all accuracy under a wide prior.

namespace filbert::tree {

double GaussianTree::sweep(Chooser& chooser) {
  set_zero(priors_[0]);
  add_to_diagonal(priors_[0].corner(k_), top_variance);
  belief_is_current_ = false;
  for (const auto [node, depth, entering] : tree_.tour()) {
    if (node % 64 == 0) progress_.advance(0);
    if (entering) {
      decide(node, priors_[depth], chooser);
      if (inner_[node] < 0) continue;
      descend(node, priors_[depth], priors_[depth + 1], chooser);
    } else {
      eliminate_covariates(node, inside(node), messages_[node]);
      send(node, inclusion[node], messages_[node], inside(tree_.parent(node)), 1);
    }
    belief_is_current_ = false;
  }
  return -inside(tree_.top())(d_, d_) / 2;
}

// out = (I + C H)^-1 [C | m + C h], for the belief [C | m]. Returns the determinant of I + C H.
LogProduct GaussianTree::condition(const Block& belief, const Block& message, const Block& out) {
  multiply(system_, belief, message.band(0, d_));
  assign(out, belief);
  for (int i = 0; i < d_; ++i) out(i, d_) += system_(i, d_);
  add_to_diagonal(system_, 1);
  return solve_in_place(system_.corner(d_), out);
}

// The log expectation of exp(message) under a belief, or the maximum that stands for it.
double GaussianTree::value_under(const Block& belief, const Block& message) {
  const LogProduct determinant = condition(belief, message, belief_);
  double twice = -message(d_, d_);
  for (int i = 0; i < d_; ++i) {
    double slope = message(i, d_);
    for (int j = 0; j < d_; ++j) slope -= message(i, j) * belief(j, d_);
    twice += message(i, d_) * belief(i, d_) + slope * belief_(i, d_);
  }
  return (twice - (integrate_ ? determinant.log() : 0)) / 2;
}

void GaussianTree::decide(int node, const Block& prior, Chooser& chooser) {
  const Block message = messages_[node];
  const Block family = inside(tree_.parent(node));
  add_exposure_term(node, inclusion[node], message, family, -1);
  // Siblings that are out, and stay out, all see one belief.
  if (!belief_is_current_ || inclusion[node] != 0) condition(prior, family, belief_);

  multiply(response_, message, belief_);
  multiply(precision_, response_, message.band(0, d_));
  assign(precision_, precision_, -1);
  add(precision_, message);
  for (int i = 0; i < k_; ++i) linear_[i] = message(i, d_) - response_(i, d_);

  inclusion[node] = chooser.choose({node, precision_, linear_.data()});
  add_exposure_term(node, inclusion[node], message, family, 1);
  belief_is_current_ = inclusion[node] == 0;
}

// Takes the node's message out of its parent's sum until the tour leaves the node.
void GaussianTree::descend(int node, const Block& prior, const Block& next, Chooser& chooser) {
  const Block family = inside(tree_.parent(node));
  send(node, inclusion[node], messages_[node], family, -1);
  condition(prior, family, next);
  try_swaps(node, next, chooser);

  add_to_diagonal(next.part(k_, k_, d_ - k_, d_ - k_), variances.omega[tree_.level(node)]);
  if (inclusion[node] == 0) return;
  set_zero(precision_);
  slab_covariance(node, inclusion[node], precision_, small_);
  for (int i = 0; i < k_; ++i) {
    for (int j = 0; j < k_; ++j) next(i, j) += inclusion[node] * small_(i, j);
  }
}

// A parent and a child often explain much the same rows. Passing from one to the other by single
// changes means paying for both, or for neither.
void GaussianTree::try_swaps(int node, const Block& outside, Chooser& chooser) {
  const Block sum = trial_[0];
  const Block message = trial_[1];
  const Block sent = trial_[2];
  const auto value_of = [&](const Block& below, double p) {
    eliminate_covariates(node, below, message);
    set_zero(sent);
    send(node, p, message, sent, 1);
    return value_under(outside, sent);
  };
  std::optional<double> current;
  for (const int child : tree_.children(node)) {
    if (inclusion[child] == inclusion[node] || !chooser.proposes_swap(node, child)) continue;
    if (!current) current = value_of(inside(node), inclusion[node]);
    assign(sum, inside(node));
    add_exposure_term(child, inclusion[child], messages_[child], sum, -1);
    add_exposure_term(child, inclusion[node], messages_[child], sum, 1);
    const double swapped = value_of(sum, inclusion[child]);
    if (!chooser.accepts_swap(node, child, swapped - *current)) continue;
    std::swap(inclusion[node], inclusion[child]);
    assign(inside(node), sum);
    current = swapped;
  }
}

void GaussianTree::describe(int node, const double* mean, const Block& covariance,
                            const Block& out) {
  // The parent's coefficients plus the exposure effect move with that effect by [I 0] - response.
  const Block reach = trial_[0].band(0, k_);
  assign(reach, response_, -1);
  add_to_diagonal(reach, 1);
  multiply(wide_, covariance, reach);
  for (int i = 0; i < k_; ++i) wide_(i, d_) = mean[i];
  assign(out, belief_);
  add_cross_product(out, reach, wide_);

  // Given those, the smooth effects have a mean that is linear in them, and a variance of their
  // own.
  const double omega = variances.omega[tree_.level(node)];
  const double own_scatter = inner_[node] < 0 ? scatter : 0;
  const auto variance = [&](int column) { return column < k_ ? own_scatter : omega; };
  const int first = is_centred_ || own_scatter > 0 ? 0 : k_;
  const Block transfer = trial_[0];
  const Block moved = trial_[1];
  for (int i = first; i < d_; ++i) {
    assign(transfer.band(i, 1), messages_[node].band(i, 1), -variance(i));
    transfer(i, i) += 1;
  }
  multiply(moved.band(first, d_ - first), transfer.band(first, d_ - first), out);
  for (int i = first; i < d_; ++i) {
    out(i, d_) = moved(i, d_) - transfer(i, d_);
    for (int j = i < k_ || is_centred_ ? 0 : i; j <= i; ++j) {
      out(i, j) = dot(moved.row(i), transfer.row(j), d_) + variance(j) * transfer(i, j);
    }
  }
}

}  // namespace filbert::tree
