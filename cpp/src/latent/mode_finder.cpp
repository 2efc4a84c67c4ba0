#include "latent/mode_finder.h"

#include <cmath>
#include <limits>
#include <utility>

#include "latent/costs.h"

// `decrement` below is the squared Newton decrement, g' H^-1 g.

namespace filbert {
namespace {

// Rounding error may stall the search above the tolerance; below this, it has still found the mode.
constexpr double kStalledDecrement = 1e-6;
constexpr int kMostHalvings = 60;
// A search that has halved its steps this often is creeping down a spike, and has no mode to find.
constexpr int kMostHalvingsInSearch = 300;

// Roughly, the operations in a factorisation over those in a step.
double relative_factor_cost(const Problem& problem) {
  const Costs costs(problem);
  return costs.factor / (costs.solve + costs.rows);
}

}  // namespace

ModeFinder::ModeFinder(const Problem& problem, NewtonOptions options, int threads,
                       Progress* progress)
    : prior(problem),
      likelihood(problem, threads),
      summed(problem.summed_rows(threads)),
      hessian(problem, threads),
      problem_(problem),
      options_(options),
      threads_(threads),
      progress_(progress),
      factor_cost_(relative_factor_cost(problem)),
      start_(Vector::Zero(problem.structure.size())) {
  hessian.gaussian().watch(progress);
  if (!summed) keep_rows();
}

void ModeFinder::keep_rows() {
  summed.reset();
  found_with_.reset();
  for (JointPoint* point : {&point_, &trial_}) {
    for (Vector* by_row : {&point->eta, &point->first, &point->third})
      by_row->setZero(problem_.structure.rows());
    point->second.setZero(problem_.layout.packed);
    point->rows_gradient.resize(start_.size());
  }
}

Vector ModeFinder::curvature() const {
  return summed ? Vector(-summed->weight(prior.family_parameters()) * problem_.sums->precisions)
                : point_.second;
}

void ModeFinder::start_from(const Vector& x) {
  start_ = x;
  warm_ = true;
}

void ModeFinder::hold_coefficients(const Vector& working) { start_.tail(working.size()) = working; }

bool ModeFinder::evaluate(JointPoint& point) {
  if (summed) {
    point.rows_value = summed->kernel(point.x, prior.family_parameters(), &point.rows_gradient);
    return add_prior(point);
  }
  if (problem_.exact_rows) problem_.exact_rows->meet(as_span(point.x));
  point.eta = as_const_vector(problem_.structure.offset);
  prior.row_map().add_product(as_span(point.x), as_span(point.eta), threads_);
  // One predictor's third derivative costs little beside the others, and saves a pass at the mode.
  const auto third = problem_.layout.coupled() ? std::span<double>() : as_span(point.third);
  point.rows_value = likelihood.kernel(as_span(point.eta), prior.family_parameters(),
                                       {as_span(point.first), as_span(point.second), third});
  prior.row_map().transposed_product(as_span(point.first), as_span(point.rows_gradient));
  return add_prior(point);
}

void ModeFinder::contract_third(const Vector& variances, Vector& result) {
  if (!problem_.layout.coupled() && problem_.layout.strata.empty()) {
    result = point_.third.cwiseProduct(variances);
    return;
  }
  result.resize(point_.third.size());
  likelihood.contract_third(as_span(point_.eta), prior.family_parameters(), as_span(variances),
                            as_span(result), as_span(point_.third));
}

bool ModeFinder::add_prior(JointPoint& point) {
  point.value = point.rows_value - prior.energy(point.x, pull_);
  point.gradient = point.rows_gradient - pull_;
  return std::isfinite(point.value);
}

// Where only the terms' parameters have changed since the last mode, the rows need no new pass.
bool ModeFinder::evaluate_start() {
  const auto last = std::exchange(found_with_, std::nullopt);
  if (last && std::ranges::equal(*last, prior.family_parameters()) && point_.x == start_)
    return add_prior(point_);
  point_.x = start_;
  return evaluate(point_);
}

bool ModeFinder::refactorize(Border factored) {
  has_factor_ = true_curvature_ =
      summed ? hessian.factorize(prior, summed->weight(prior.family_parameters()), factored)
             : hessian.factorize(prior, as_span(point_.second), factored);
  if (!has_factor_ && !problem_.concave()) {
    likelihood.negative_curvature(as_span(point_.eta), prior.family_parameters(),
                                  as_span(trial_.second));
    has_factor_ = hessian.factorize(prior, as_span(trial_.second), factored);
  }
  return has_factor_;
}

// One weighted least-squares step from the given eta, or from the one that fits each row on its
// own.
bool ModeFinder::cold_start(Border moving, Border factored) {
  const Design::Structure& structure = problem_.structure;
  const int coefficients = structure.fixed.size();
  point_.x.setZero(structure.size());
  point_.x.tail(coefficients) =
      (moving == Border::kHeld ? start_ : prior.mean()).tail(coefficients);
  has_factor_ = false;
  bool plain_is_finite = evaluate(point_);
  if (problem_.quadratic()) return plain_is_finite;
  if (!plain_is_finite && moving == Border::kFree) {
    point_.x.tail(coefficients) = problem_.coefficients.level;
    plain_is_finite = evaluate(point_);
  }

  const bool given = start_rows_.size() > 0;
  const Vector& target = trial_.eta = given ? start_rows_ : problem_.observed.starts();
  likelihood.kernel(as_span(target), prior.family_parameters(),
                    {as_span(trial_.first), as_span(trial_.second)});
  if (!problem_.concave())
    likelihood.negative_curvature(as_span(target), prior.family_parameters(),
                                  as_span(trial_.second));
  if (!hessian.factorize(prior, as_span(trial_.second), factored)) return plain_is_finite;
  trial_.first -= problem_.layout.times(trial_.second, target - point_.eta);
  trial_.x.resize(structure.size());
  prior.row_map().transposed_product(as_span(trial_.first), as_span(trial_.x));
  trial_.x -= pull_;
  hessian.gaussian().solve(as_span(trial_.x), moving);
  trial_.x += point_.x;
  if (!evaluate(trial_) || (!given && plain_is_finite && trial_.value < point_.value))
    return plain_is_finite;
  std::swap(point_, trial_);
  return true;
}

bool ModeFinder::take_step(double decrement, bool may_shorten) {
  const double rounding = 1e-13 * std::abs(point_.value) + 1e-10;
  double length = 1;
  for (int halvings = 0; halvings <= (may_shorten ? kMostHalvings : 0); ++halvings, length /= 2) {
    trial_.x = point_.x + length * step_;
    halvings_ += halvings > 0 ? 1 : 0;
    if (evaluate(trial_) && trial_.value >= point_.value + 0.1 * length * decrement - rounding) {
      std::swap(point_, trial_);
      return true;
    }
  }
  return false;
}

// Compares the steps left at the present rate with the cost of a factor and the few steps after it.
bool ModeFinder::new_factor_pays(double decrement, double previous) const {
  if (decrement >= previous) return true;
  const double steps_left = std::log(options_.tolerance * options_.tolerance / decrement) /
                            std::log(decrement / previous);
  return steps_left > factor_cost_ + (decrement > 1 ? 5 : 3);
}

bool ModeFinder::iterate(Border moving, Border factored) {
  const bool quadratic = problem_.quadratic();
  const double goal = options_.tolerance * options_.tolerance;
  double previous = std::numeric_limits<double>::infinity();
  double previous_fresh = previous;
  bool wants_factor = quadratic || !has_factor_;
  bool fresh = false;  // the factor is of the Hessian at this point
  halvings_ = 0;
  for (int iteration = 0;
       iteration < options_.max_iterations && halvings_ < kMostHalvingsInSearch;) {
    if (progress_ != nullptr) progress_->advance(0);
    if (std::exchange(wants_factor, false)) {
      if (!refactorize(factored)) return false;
      fresh = true;
    }
    step_ = point_.gradient;
    hessian.gaussian().solve(as_span(step_), moving);
    const double decrement = step_.dot(point_.gradient);
    if (fresh) {
      if (!std::isfinite(decrement)) return false;
      const bool stalled = decrement < kStalledDecrement && decrement > 0.25 * previous_fresh;
      if (decrement < 16 * goal || (stalled && true_curvature_)) return true_curvature_;
      previous_fresh = decrement;
    } else if (!(decrement > goal) || new_factor_pays(decrement, previous)) {
      wants_factor = true;
      continue;
    }
    if (take_step(decrement, fresh)) {
      fresh = quadratic;
      previous = decrement;
      ++iteration;
    } else if (fresh) {
      return decrement < kStalledDecrement && true_curvature_;
    } else {
      wants_factor = true;
    }
  }
  return false;
}

bool ModeFinder::find(Border moving, Border factored) {
  const bool starts_warm = warm_ && start_rows_.size() == 0 && evaluate_start();
  found_with_.reset();
  const bool found = (starts_warm && iterate(moving, factored)) ||
                     (cold_start(moving, factored) && iterate(moving, factored));
  if (found)
    found_with_.emplace(prior.family_parameters().begin(), prior.family_parameters().end());
  start_rows_.resize(0);
  if (found) start_from(point_.x);
  has_factor_ = found;
  return found;
}

}  // namespace filbert
