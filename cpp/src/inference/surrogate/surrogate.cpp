#include "inference/surrogate/surrogate.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/special.h"

namespace filbert {
namespace {

constexpr std::size_t kMostMonomials = 250;
// A fall of more than this is far in the tails, where the fit need not be close.
constexpr double kDeepFall = 6;
// Proposals are logistic in each coordinate, a little wider than the normal and with heavier tails.
constexpr double kLogisticWidth = 0.62;
constexpr double kNearZero = 0.3;  // in sds of a variance
constexpr int kHops = 12;

// Irrational steps whose multiples fill the unit cube evenly: the square roots of the primes.
std::vector<double> kronecker_steps(int count) {
  std::vector<double> steps;
  for (int number = 2; std::ssize(steps) < count; ++number) {
    bool prime = true;
    for (int divisor = 2; divisor * divisor <= number; ++divisor)
      prime = prime && number % divisor != 0;
    if (prime) steps.push_back(std::sqrt(number));
  }
  return steps;
}

}  // namespace

Surrogate::Surrogate(Warp warp, Frame frame, const Sightings& sightings, Data data)
    : warp_(std::move(warp)),
      frame_(std::move(frame)),
      core_(data == Data::kNoisy ? 1.9 : 3.2),
      squash_(data == Data::kNoisy ? 3.5 : 4.5),
      warped_(frame_.size()),
      warp_slopes_(frame_.size()),
      tail_slopes_(frame_.size()),
      w_(frame_.size()),
      base_slopes_(frame_.size()),
      squashed_(Vector::Ones(frame_.size() + 1)),
      squash_slopes_(frame_.size()),
      slopes_(frame_.size() + 1) {
  const std::size_t count = sightings.changes.size() + sightings.slopes.size() * frame_.size();
  choose_monomials(std::min(kMostMonomials, data == Data::kNoisy ? count / 8 : 2 * count / 3));
  if (!monomials_.empty()) fit(sightings, data);
}

Surrogate Surrogate::with_best_warp(const Warp& full,
                                    const std::function<Frame(const Warp&)>& frame_for,
                                    const Sightings& sightings, Data data) {
  // A warp must earn its place: theta's own coordinates extrapolate more safely.
  constexpr double kGain = 0.85;
  const Warp none(full.size());
  Surrogate best(none, frame_for(none), sightings, data);
  const auto consider = [&](const Warp& warp) {
    Surrogate other(warp, frame_for(warp), sightings, data);
    if (other.misfit_ < kGain * best.misfit_) best = std::move(other);
  };
  // A ridge straightens only when all of its elements are warped together.
  consider(full);
  for (int axis = 0; axis < full.size(); ++axis) {
    if (Warp warp = best.warp_; warp.take(axis, full) || warp.take(axis, none)) consider(warp);
  }
  return best;
}

// Takes families of terms, the most useful first, for as long as the data support them.
void Surrogate::choose_monomials(std::size_t most) {
  const int size = frame_.size();
  const auto take = [&](int degree, int fewest_axes, int most_axes) {
    std::vector<Monomial> family;
    Monomial monomial{size, size, size, size};
    const auto extend = [&](const auto& self, int place, int axes) -> void {
      if (place == degree && axes >= fewest_axes) family.push_back(monomial);
      const int first = place == 0 ? 0 : monomial[place - 1];
      for (int axis = first; place < degree && axis < size && family.size() <= most; ++axis) {
        monomial[place] = axis;
        const int now = axes + (place == 0 || axis != first ? 1 : 0);
        if (now <= most_axes) self(self, place + 1, now);
      }
    };
    extend(extend, 0, 0);
    if (monomials_.size() + family.size() <= most)
      monomials_.insert(monomials_.end(), family.begin(), family.end());
  };
  for (const auto& [degree, fewest_axes, most_axes] : {std::array{1, 1, 1},
                                                       {2, 1, 1},
                                                       {3, 1, 1},
                                                       {2, 2, 2},
                                                       {4, 1, 1},
                                                       {3, 2, 2},
                                                       {4, 2, 2},
                                                       {3, 3, 3}}) {
    take(degree, fewest_axes, most_axes);
  }
}

double Surrogate::locate(std::span<const double> theta) {
  double base = warp_.apply(theta, warped_, warp_slopes_, tail_slopes_);
  frame_.whiten(as_span(warped_), as_span(w_));
  for (int k = 0; k < w_.size(); ++k) {
    const double w = w_[k];
    const double shrink = 1 / std::sqrt(1 + w * w / (squash_ * squash_));
    squashed_[k] = w * shrink;
    squash_slopes_[k] = shrink * shrink * shrink;
    const bool in_core = std::abs(w) <= core_;
    base -= in_core ? 0.5 * w * w : core_ * core_ * (0.5 + std::log(std::abs(w) / core_));
    base_slopes_[k] = in_core ? -w : -core_ * core_ / w;
  }
  return base;
}

double Surrogate::correction() const {
  double sum = 0;
  for (int k = 0; k < std::ssize(monomials_); ++k) sum += coefficients_[k] * product(monomials_[k]);
  return sum;
}

double Surrogate::product(const Monomial& monomial) const {
  const auto& [a, b, c, d] = monomial;
  return squashed_[a] * squashed_[b] * squashed_[c] * squashed_[d];
}

void Surrogate::add_slopes(const Monomial& monomial, double factor, Vector& slopes) const {
  const auto& [a, b, c, d] = monomial;
  const double front = factor * squashed_[a] * squashed_[b];
  const double back = factor * squashed_[c] * squashed_[d];
  slopes[a] += squashed_[b] * back;
  slopes[b] += squashed_[a] * back;
  slopes[c] += squashed_[d] * front;
  slopes[d] += squashed_[c] * front;
}

void Surrogate::fit(const Sightings& sightings, Data data) {
  const int size = frame_.size();
  const auto terms = std::ssize(monomials_);
  // A sampler's moves lose a little with the square of their length, whatever their direction. One
  // more column takes that up. The last holds the values to fit.
  Matrix rows =
      Matrix::Zero(std::ssize(sightings.changes) + size * std::ssize(sightings.slopes), terms + 2);
  Eigen::Index row = 0;
  for (const auto& [from, to, rise] : sightings.changes) {
    Vector move = Vector::Zero(size);
    for (const auto& [point, sign] : {std::pair{&to, 1.0}, {&from, -1.0}}) {
      rows(row, terms + 1) -= sign * locate(as_span(*point));
      for (int k = 0; k < terms; ++k) rows(row, k) += sign * product(monomials_[k]);

      move += sign * w_;
    }
    // Far out on a cliff it is enough to know that the density is low.
    const double excess = std::max(0.0, std::abs(rise) - kDeepFall);
    rows(row, terms + 1) +=
        std::copysign(std::abs(rise) - excess + kDeepFall * std::tanh(excess / kDeepFall), rise);
    rows(row, terms) = data == Data::kNoisy ? move.squaredNorm() : 0;
    rows.row(row++) /= 1 + excess / (1 + excess / kDeepFall);
  }
  for (const auto& [at, gradient, weight] : sightings.slopes) {
    locate(as_span(at));
    for (int k = 0; k < terms; ++k) {
      slopes_.setZero();
      add_slopes(monomials_[k], weight, slopes_);
      rows.col(k).segment(row, size) = slopes_.head(size).cwiseProduct(squash_slopes_);
    }
    rows.col(terms + 1).segment(row, size) =
        weight * (times(Matrix(frame_.axes.transpose()),
                        Vector((gradient - tail_slopes_).cwiseQuotient(warp_slopes_))) -
                  base_slopes_);
    row += size;
  }

  Matrix normal = Matrix::Zero(terms + 2, terms + 2);
  add_inner_products(1, rows, rows, normal);
  normal.diagonal().array() += data == Data::kNoisy ? 2 : 1e-4 * static_cast<double>(terms * terms);
  DenseCholesky factor;
  Vector solution = normal.col(terms + 1).head(terms + 1);
  if (!factor.factorize(normal.topLeftCorner(terms + 1, terms + 1)) || !solution.allFinite())
    return monomials_.clear();
  factor.solve(solution);
  coefficients_ = solution.head(terms);
  misfit_ = normal(terms + 1, terms + 1) - solution.dot(normal.col(terms + 1).head(terms + 1));

  // Its height is trusted where a sampler stood, or where the exact density is not negligible.
  highest_ = 0;
  double lowest = 0;
  for (const Sightings::Change& change : sightings.changes) {
    locate(as_span(change.to));
    lowest = std::min(lowest, correction());
    if (data == Data::kNoisy) locate(as_span(change.from));
    if (data == Data::kNoisy || change.rise > -kDeepFall - 0.5 * size)
      highest_ = std::max(highest_, correction());
  }
  highest_ += data == Data::kNoisy ? 0.5 : 0.3 + 3.0 / size;
  // Too low a density would hide a region from a sampler.
  if (data == Data::kNoisy) lowest_ = lowest - 0.5;
}

double Surrogate::log_density(std::span<const double> theta, std::span<double> gradient) {
  const double value = locate(theta);
  const double fitted = correction();
  const double clipped = std::clamp(fitted, lowest_, highest_);
  if (gradient.empty()) return value + clipped;

  slopes_.setZero();
  for (int k = 0; clipped == fitted && k < std::ssize(monomials_); ++k)
    add_slopes(monomials_[k], coefficients_[k], slopes_);
  for (int k = 0; k < w_.size(); ++k) slopes_[k] = slopes_[k] * squash_slopes_[k] + base_slopes_[k];
  for (int j = 0; j < w_.size(); ++j) {
    double sum = 0;
    for (int k = 0; k < w_.size(); ++k) sum += frame_.whitening(k, j) * slopes_[k];
    gradient[j] = sum * warp_slopes_[j] + tail_slopes_[j];
  }
  return value + clipped;
}

void Surrogate::hop(Vector& theta, Random& random) {
  const auto log_ratio = [&](const Vector& at) {
    double sum = log_density(as_span(at), {});
    for (int k = 0; k < w_.size(); ++k) {
      const double scaled = w_[k] / kLogisticWidth;
      sum += 2 * softplus(scaled) - scaled - std::log(std::abs(warp_slopes_[k]));
    }
    return sum;
  };
  double here = log_ratio(theta);
  for (int count = 0; count < kHops; ++count) {
    for (double& w : w_) w = kLogisticWidth * std::log(1 / random.uniform() - 1);
    Vector proposal = frame_.theta(w_);
    warp_.invert(as_span(proposal));
    if (const double there = log_ratio(proposal); std::log(random.uniform()) < there - here) {
      theta = proposal;
      here = there;
    }
  }
}

// By importance sampling.
Cloud Surrogate::integrate(int count, double power) {
  const double width = kLogisticWidth / std::sqrt(power);
  const std::vector<double> steps = kronecker_steps(frame_.size());
  Matrix points(frame_.size(), count);
  Vector log_masses(count);
  for (int point = 0; point < count; ++point) {
    double log_proposal = std::log(count) - frame_.log_volume;
    for (int k = 0; k < frame_.size(); ++k) {
      const double turns = 0.5 + point * steps[k];
      const double uniform = std::clamp(turns - std::floor(turns), 0.25 / count, 1 - 0.25 / count);
      points(k, point) = width * std::log(uniform / (1 - uniform));
      log_proposal += std::log(uniform * (1 - uniform) / width);
    }
    log_masses[point] = -log_proposal;
  }
  points = times(frame_.axes, points).colwise() + frame_.centre;
  const Vector near = kNearZero * frame_.covariance.diagonal().cwiseSqrt();
  for (int point = 0; point < count; ++point) {
    double& log_mass = log_masses[point];
    log_mass += warp_.crowd_zeros(as_span(points.col(point)), near, 2 / power);
    log_mass += warp_.invert(as_span(points.col(point)));
    log_mass += power * log_density(as_span(points.col(point)), {});
    if (std::isfinite(log_mass)) continue;
    // Beyond a bound: no mass, at a place that is harmless to evaluate.
    log_mass = -std::numeric_limits<double>::infinity();
    points.col(point) = frame_.centre;
    warp_.invert(as_span(points.col(point)));
  }
  return {std::move(points), std::move(log_masses)};
}

}  // namespace filbert
