#include "sampling/transition.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "filbert/cancellation.h"

namespace filbert {
namespace {

constexpr double kDivergentEnergy = 1000;
// Keeps sums of weights finite. Only a chain that is still far from its target gains this much.
constexpr double kLargestLogWeight = 600;

double total_energy(double lp, const std::vector<double>& momentum) {
  double squares = 0;
  for (const double value : momentum) squares += value * value;
  return squares / 2 - lp;
}

}  // namespace

Nuts::Nuts(Metric metric, double step_size, int max_depth)
    : metric_(std::move(metric)),
      step_size_(step_size),
      max_depth_(max_depth),
      gradient_(metric_.dimension()),
      front_{gradient_, gradient_, gradient_},
      back_(front_),
      whole_{gradient_, gradient_, gradient_, gradient_},
      spare_(max_depth, whole_) {}

void Nuts::evaluate(Density& density, Point& point) {
  stop_if_cancelled();  // one trajectory can take hours
  point.lp = density.log_density(point.position, gradient_);
  metric_.pull_back(gradient_.data(), point.force.data());
}

// Puts the front at `position` with a new momentum, and returns its energy.
double Nuts::start(Density& density, std::span<const double> position, Random& random) {
  std::ranges::copy(position, front_.position.begin());
  evaluate(density, front_);
  random.fill_normal(front_.momentum);
  return total_energy(front_.lp, front_.momentum);
}

void Nuts::leapfrog(Density& density, double step, Point& point) {
  const auto kick = [&] {
    for (std::size_t i = 0; i < point.force.size(); ++i) {
      point.momentum[i] += step / 2 * point.force[i];
    }
  };
  kick();
  metric_.drift(step, point.momentum.data(), point.position.data());
  evaluate(density, point);
  kick();
}

void Nuts::make_leaf(const Point& point, double energy, double weight, Subtree& leaf) {
  for (std::size_t i = 0; i < point.position.size(); ++i) {
    leaf.first_momentum[i] = leaf.last_momentum[i] = leaf.momentum_sum[i] = point.momentum[i];
    leaf.position[i] = point.position[i];
  }
  leaf.lp = point.lp;
  leaf.energy = energy;
  leaf.weight = weight;
}

// Appends `next` to `tree`. False if the result makes a U-turn, or either part does when it is
// extended by the nearest point of the other.
bool Nuts::join(Subtree& tree, Subtree& next, bool take_next) {
  std::array<double, 6> progress{};
  for (std::size_t i = 0; i < tree.position.size(); ++i) {
    const double whole = tree.momentum_sum[i] + next.momentum_sum[i];
    const double early = tree.momentum_sum[i] + next.first_momentum[i];
    const double late = tree.last_momentum[i] + next.momentum_sum[i];
    progress[0] += whole * tree.first_momentum[i];
    progress[1] += whole * next.last_momentum[i];
    progress[2] += early * tree.first_momentum[i];
    progress[3] += early * next.first_momentum[i];
    progress[4] += late * tree.last_momentum[i];
    progress[5] += late * next.last_momentum[i];
    tree.momentum_sum[i] = whole;
  }
  tree.last_momentum.swap(next.last_momentum);
  tree.weight += next.weight;
  if (take_next) {
    tree.position.swap(next.position);
    tree.lp = next.lp;
    tree.energy = next.energy;
  }
  return std::ranges::min(progress) > 0;
}

// Takes 2^depth steps from `end`. False if they diverge or turn, and so must all be dropped.
bool Nuts::grow(Trajectory& trajectory, Point& end, int depth, Subtree& tree) {
  if (depth > 0) {
    Subtree& next = spare_[depth - 1];
    if (!grow(trajectory, end, depth - 1, tree)) return false;
    if (!grow(trajectory, end, depth - 1, next)) return false;
    return join(tree, next,
                trajectory.random.uniform() * (tree.weight + next.weight) < next.weight);
  }
  leapfrog(trajectory.density, trajectory.step, end);
  ++trajectory.stats.n_steps;
  const double energy = total_energy(end.lp, end.momentum);
  if (!std::isfinite(energy) || energy > trajectory.start_energy + kDivergentEnergy) {
    trajectory.stats.diverging = true;
    return false;
  }
  const double weight = std::exp(std::min(trajectory.start_energy - energy, kLargestLogWeight));
  trajectory.stats.acceptance_rate += std::min(weight, 1.0);
  make_leaf(end, energy, weight, tree);
  return true;
}

NutsStats Nuts::transition(Density& density, std::span<double> position, Random& random) {
  Trajectory trajectory{density, random, start(density, position, random), step_size_};
  NutsStats& stats = trajectory.stats;
  make_leaf(front_, trajectory.start_energy, 1, whole_);
  back_ = front_;
  stats.diverging = !std::isfinite(trajectory.start_energy);
  bool growing = !stats.diverging && !position.empty();
  while (growing && stats.tree_depth < max_depth_) {
    if (random.uniform() < 0.5) {
      trajectory.step = -trajectory.step;
      whole_.first_momentum.swap(whole_.last_momentum);
    }
    Subtree& next = spare_[stats.tree_depth];
    growing = grow(trajectory, trajectory.step > 0 ? front_ : back_, stats.tree_depth, next);
    if (!growing) break;
    ++stats.tree_depth;
    // Favouring the new half moves the chain further.
    growing = join(whole_, next, random.uniform() * whole_.weight < next.weight);
  }
  std::ranges::copy(whole_.position, position.begin());
  stats.lp = whole_.lp;
  stats.energy = whole_.energy;
  stats.step_size = step_size_;
  stats.acceptance_rate = position.empty() ? 1 : stats.acceptance_rate / std::max(1, stats.n_steps);
  stats.reached_max_treedepth = growing;
  return stats;
}

void Nuts::search_step_size(Density& density, std::span<const double> position, Random& random) {
  constexpr int kMostTries = 100;
  const double start_energy = start(density, position, random);
  if (position.empty() || !std::isfinite(start_energy)) return;
  const auto likely = [&](double step) {
    back_ = front_;
    leapfrog(density, step, back_);
    return std::abs(total_energy(back_.lp, back_.momentum) - start_energy) < 0.5;
  };
  if (likely(step_size_)) {
    for (int i = 0; i < kMostTries && likely(2 * step_size_); ++i) step_size_ *= 2;
  } else {
    step_size_ /= 2;
    for (int i = 0; i < kMostTries && !likely(step_size_); ++i) step_size_ /= 2;
  }
}

}  // namespace filbert
