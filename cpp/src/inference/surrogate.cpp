#include "inference/surrogate.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace filbert {
namespace {

constexpr std::size_t kMostMonomials = 250;
// A fall of more than this is far in the tails, where the fit need not be close.
constexpr double kDeepFall = 6;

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

Surrogate::Surrogate(Frame frame, const Sightings& sightings, Data data)
    : frame_(std::move(frame)),
      core_(1.5 * frame_.size() + (data == Data::kNoisy ? 5 : 16)),
      squash_(data == Data::kNoisy ? 3.5 : 6),
      w_(frame_.size()),
      squashed_(Vector::Ones(frame_.size() + 1)),
      squash_slopes_(frame_.size()),
      slopes_(frame_.size() + 1) {
  const std::size_t count = sightings.changes.size() + sightings.slopes.size() * frame_.size();
  choose_monomials(std::min(kMostMonomials, data == Data::kNoisy ? count / 8 : 2 * count / 3));
  if (!monomials_.empty()) fit(sightings, data);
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

void Surrogate::locate(std::span<const double> theta) {
  frame_.whiten(theta, as_span(w_));
  for (int k = 0; k < w_.size(); ++k) {
    const double shrink = 1 / std::sqrt(1 + w_[k] * w_[k] / (squash_ * squash_));
    squashed_[k] = w_[k] * shrink;
    squash_slopes_[k] = shrink * shrink * shrink;
  }
}

// Its gradient is slope * w.
double Surrogate::base(double& slope) const {
  const double square = w_.squaredNorm();
  slope = -std::min(1.0, core_ / square);
  return square <= core_ ? -0.5 * square : -0.5 * core_ * (1 + std::log(square / core_));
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
  double slope = 0;
  for (const auto& [from, to, rise] : sightings.changes) {
    Vector move = Vector::Zero(size);
    for (const auto& [point, sign] : {std::pair{&to, 1.0}, {&from, -1.0}}) {
      locate(as_span(*point));
      for (int k = 0; k < terms; ++k) rows(row, k) += sign * product(monomials_[k]);
      rows(row, terms + 1) -= sign * base(slope);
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
    base(slope);
    rows.col(terms + 1).segment(row, size) =
        weight * (times(Matrix(frame_.axes.transpose()), gradient) - slope * w_);
    row += size;
  }

  Matrix normal = Matrix::Zero(terms + 2, terms + 2);
  add_inner_products(1, rows, rows, normal);
  normal.diagonal().array() += data == Data::kNoisy ? 1 : 1e-3;
  DenseCholesky factor;
  Vector solution = normal.col(terms + 1).head(terms + 1);
  if (!factor.factorize(normal.topLeftCorner(terms + 1, terms + 1)) || !solution.allFinite())
    return monomials_.clear();
  factor.solve(solution);
  coefficients_ = solution.head(terms);

  double lowest = 0;
  double highest = 0;
  for (const Sightings::Change& change : sightings.changes) {
    const double correction = log_density(as_span(change.to), {}) - base(slope);
    lowest = std::min(lowest, correction);
    highest = std::max(highest, correction);
  }
  // Too low a density hides a region from a sampler, while one from exact data may fall freely.
  if (data == Data::kNoisy) lowest_ = lowest - 1;
  highest_ = highest + (data == Data::kNoisy ? 1 : 3);
}

double Surrogate::log_density(std::span<const double> theta, std::span<double> gradient) {
  locate(theta);
  double slope = 0;
  const double value = base(slope);
  double correction = 0;
  for (int k = 0; k < std::ssize(monomials_); ++k)
    correction += coefficients_[k] * product(monomials_[k]);
  const double clipped = std::clamp(correction, lowest_, highest_);
  if (gradient.empty()) return value + clipped;

  slopes_.setZero();
  for (int k = 0; clipped == correction && k < std::ssize(monomials_); ++k)
    add_slopes(monomials_[k], coefficients_[k], slopes_);
  for (int k = 0; k < w_.size(); ++k) slopes_[k] = slopes_[k] * squash_slopes_[k] + slope * w_[k];
  for (int j = 0; j < w_.size(); ++j) {
    gradient[j] = 0;
    for (int k = 0; k < w_.size(); ++k) gradient[j] += frame_.whitening(k, j) * slopes_[k];
  }
  return value + clipped;
}

// Importance sampling from logistic coordinates, whose tails are heavier than the normal's.
Cloud Surrogate::integrate(int count) {
  constexpr double kWidth = 0.62;
  const std::vector<double> steps = kronecker_steps(frame_.size());
  Matrix points(frame_.size(), count);
  Vector log_masses(count);
  for (int point = 0; point < count; ++point) {
    double log_proposal = std::log(count) - frame_.log_volume;
    for (int k = 0; k < frame_.size(); ++k) {
      const double turns = 0.5 + point * steps[k];
      const double uniform = std::clamp(turns - std::floor(turns), 0.25 / count, 1 - 0.25 / count);
      points(k, point) = kWidth * std::log(uniform / (1 - uniform));
      log_proposal += std::log(uniform * (1 - uniform) / kWidth);
    }
    log_masses[point] = -log_proposal;
  }
  points = times(frame_.axes, points).colwise() + frame_.centre;
  for (int point = 0; point < count; ++point)
    log_masses[point] += log_density(as_span(points.col(point)), {});
  return {std::move(points), std::move(log_masses)};
}

}  // namespace filbert
