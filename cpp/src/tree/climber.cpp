#include "tree/climber.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

namespace filbert::tree {
namespace {

double log_uniform(Random& random, double low, double high) {
  return low * std::pow(high / low, random.uniform());
}

void set_rate(Position& position, int level, double rate) {
  const double total = position.a[level] + position.b[level];
  position.a[level] = total * rate;
  position.b[level] = total * (1 - rate);
}

}  // namespace

Climber::Climber(const Problem& problem, const TreeOptions& options, const Job& job, Summit from)
    : problem_(problem),
      options_(options),
      job_(job),
      summit_(std::move(from)),
      evaluation_(evaluate(problem, summit_.state, job)),
      position_{summit_.state.inclusion, {summit_.state.tau, summit_.state.omega}, {}, {}},
      surrogate_(problem, job.progress, evaluation_->sums),
      ascent_(problem, surrogate_, options.update_hyper) {
  position_.count_inclusions(problem.tree);
}

Climber::Climber(const Climber& first, Random& random)
    : problem_(first.problem_),
      options_(first.options_),
      job_(first.job_),
      position_(first.position_),
      surrogate_(problem_, job_.progress, first.sums()),
      ascent_(problem_, surrogate_, options_.update_hyper) {
  draw_hyperparameters(random);
  grow(log_uniform(random, 0.15, 0.6));
  double value = settle(position_);
  if (!options_.update_hyper) return;
  constexpr int kMostTried = 8;
  const int levels = problem_.tree.levels();
  const int offset = static_cast<int>(random() % levels);
  for (int i = 0; i < std::min(levels, kMostTried); ++i) {
    // The surrogate can misjudge so large a move, so some restarts leave it to the rows.
    if (random.uniform() < 0.8) try_without((offset + i) % levels, value);
  }
  ascent_.forget();
}

const RowSums& Climber::sums() const {
  if (!evaluation_) throw std::logic_error("A restart must begin from an ascent that has climbed.");
  return evaluation_->sums;
}

// Taking nodes in the order of the tree would let many siblings in to cancel the one that differs.
void Climber::grow(double share) {
  std::ranges::fill(position_.inclusion, 0.0);
  double penalty = std::numeric_limits<double>::infinity();
  while (penalty > 0) {
    const double refused = surrogate_.select(position_, penalty);
    penalty = refused > 2 ? share * std::min(refused, 1e15) : 0;
  }
  surrogate_.select(position_, 0);
  position_.count_inclusions(problem_.tree);
}

double Climber::settle(Position& position) {
  ascent_.forget();
  ascent_.run(position, kSearchTolerance);
  return ascent_.run(position, kSearchTolerance);
}

// A level with nothing to say has a second optimum, which no small step reaches: its tau is zero,
// and its inclusions, being free, sit at their prior.
void Climber::try_without(int level, double& value) {
  const Hierarchy& tree = problem_.tree;
  const double resolution = surrogate_.resolution().tau[level];
  if (position_.variances.tau[level] < resolution) return;
  Position trial = position_;
  trial.variances.tau[level] = resolution / 2;
  for (const int node : tree.members(level)) {
    trial.inclusion[node] = tree.a(level) / (tree.a(level) + tree.b(level));
  }
  trial.count_inclusions(tree);
  constexpr double kHopeless = 10;
  if (surrogate_.improve(trial, true) < value - kHopeless) return;
  const double reached = settle(trial);
  if (!(reached > value)) return;
  value = reached;
  position_ = std::move(trial);
}

void Climber::draw_hyperparameters(Random& random) {
  const Hierarchy& tree = problem_.tree;
  const Variances least = surrogate_.resolution();
  for (int level = 0; level < tree.levels(); ++level) {
    const auto members = static_cast<double>(tree.members(level).size());
    if (members == 0) continue;
    set_rate(position_, level, log_uniform(random, 1 / (members + 2), 0.8));
    if (!options_.update_hyper) continue;
    auto& [tau, omega] = position_.variances;
    const double typical = std::sqrt(members);  // from the level's resolution to one node's
    tau[level] = log_uniform(random, 2 * typical * least.tau[level], 4 * problem_.exposure_unit);
    if (problem_.shape.covariates == 0) continue;
    omega[level] = std::max(omega[level], least.omega[level]) * log_uniform(random, 0.5, 4);
  }
}

// One step, which is kept unless the ELBO falls.
bool Climber::advance(double tolerance) {
  Position position = position_;
  ascent_.run(position, tolerance);
  TreeState state = surrogate_.state(position);
  Evaluation next = evaluate(problem_, state, job_);
  if (!std::isfinite(next.elbo) || (evaluation_ && next.elbo < evaluation_->elbo)) return false;
  position_ = std::move(position);
  summit_.trace.push_back(next.elbo);
  summit_.state = std::move(state);
  evaluation_ = std::move(next);
  surrogate_.bind(evaluation_->sums);
  return true;
}

const Summit& Climber::climb(double tolerance) {
  summit_.converged = false;
  while (!summit_.converged && std::ssize(summit_.trace) < options_.max_iter) {
    if (!evaluation_) {
      if (!advance(tolerance)) refuse_lost_precision();
      continue;
    }
    const double before = evaluation_->elbo;
    const double reachable = std::max(tolerance, 1e-13 * std::abs(before));
    if (!advance(reachable)) {
      use_bound_as_expansion(problem_, evaluation_->at, evaluation_->sums);
      surrogate_.bind(evaluation_->sums);
      if (!advance(reachable) && summit_.trace.empty()) summit_.trace.push_back(before);
    }
    summit_.converged = summit_.elbo() - before < reachable;
  }
  return summit_;
}

}  // namespace filbert::tree
