#include "tree/ascent.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "support/special.h"

namespace filbert::tree {
namespace {

// A level's coordinates, in order.
enum Coordinate : std::uint8_t { kTau, kOmega, kRate, kCoordinates };

constexpr double kLeastVariance = 1e-10;  // as a share of the resolution: the ELBO needs its log
constexpr double kLongestMove = 1.5;
constexpr std::size_t kRememberedSteps = 10;

double variance_at(double t, double resolution) {
  return resolution * (std::pow(std::sinh(t), 2) + kLeastVariance);
}

double coordinate_at(double variance, double resolution) {
  return std::asinh(std::sqrt(std::max(variance / resolution - kLeastVariance, 1e-16)));
}

// d log(variance) / dt
double log_variance_slope(double t) { return std::sinh(2 * t) / variance_at(t, 1); }

double inner_product(const std::vector<double>& x, const std::vector<double>& y) {
  return dot(x.data(), y.data(), static_cast<int>(x.size()));
}

std::vector<double> plus_multiple(std::vector<double> x, double scale,
                                  const std::vector<double>& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += scale * y[i];
  return x;
}

}  // namespace

Ascent::Ascent(const Problem& problem, Surrogate& surrogate, bool update_hyper)
    : tree_(problem.tree),
      surrogate_(surrogate),
      update_hyper_(update_hyper),
      resolution_(surrogate.resolution()) {}

Ascent::Vector Ascent::coordinates_of(const Position& position) const {
  Vector at;
  for (int level = 0; level < tree_.levels(); ++level) {
    at.push_back(coordinate_at(position.variances.tau[level], resolution_.tau[level]));
    at.push_back(coordinate_at(position.variances.omega[level], resolution_.omega[level]));
    at.push_back(std::log(position.a[level] / position.b[level]));
  }
  return at;
}

void Ascent::move_to(const Vector& at, Position& position) const {
  for (int level = 0; level < tree_.levels(); ++level) {
    const double* own = &at[kCoordinates * level];
    const double total = position.a[level] + position.b[level];
    position.a[level] = total * logistic(own[kRate]);
    position.b[level] = total * logistic(-own[kRate]);
    if (!update_hyper_) continue;
    position.variances.tau[level] = variance_at(own[kTau], resolution_.tau[level]);
    position.variances.omega[level] = variance_at(own[kOmega], resolution_.omega[level]);
  }
}

// The inclusions and means are at their optimum, so only the partial derivatives count.
Ascent::Point Ascent::evaluate_at(Position position, Vector at, bool jumps) {
  const double value = surrogate_.improve(position, jumps);
  Vector gradient(at.size());
  Vector curvature(at.size(), 1);
  for (int level = 0; level < tree_.levels(); ++level) {
    const LevelSlopes& sums = surrogate_.slopes()[level];
    const int first = kCoordinates * level;
    const double a = position.a[level];
    const double b = position.b[level];
    const double a_slope = a * b / (a + b);
    const double odds_slope = (trigamma(a) + trigamma(b)) * a_slope;
    gradient[first + kRate] = (tree_.a(level) + sums.included - a) * odds_slope;
    curvature[first + kRate] = std::max(0.25, odds_slope * (a_slope - odds_slope * sums.undecided));
    if (!update_hyper_) continue;
    for (const auto& [i, slope] :
         {std::pair{first + kTau, sums.tau}, {first + kOmega, sums.omega}}) {
      const double chain = log_variance_slope(at[i]);
      gradient[i] = chain * slope.slope;
      // Near zero the ELBO is a parabola in t, with the curvature -gradient / t.
      const double parabola = std::abs(gradient[i]) / (std::abs(std::tanh(at[i])) + 1e-300);
      curvature[i] = std::max({0.1, chain * chain * slope.curvature, parabola});
    }
  }
  return {std::move(position), std::move(at), value, std::move(gradient), std::move(curvature)};
}

Ascent::Vector Ascent::direction(const Point& point) const {
  Vector move = point.gradient;
  Vector weights;
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    weights.push_back(inner_product(step->move, move) / step->product);
    move = plus_multiple(std::move(move), -weights.back(), step->fall);
  }
  for (std::size_t i = 0; i < move.size(); ++i) move[i] /= point.curvature[i];
  for (const Step& step : steps_) {
    const double weight = weights.back() - inner_product(step.fall, move) / step.product;
    weights.pop_back();
    move = plus_multiple(std::move(move), weight, step.move);
  }
  return move;
}

void Ascent::remember(const Point& from, const Point& to) {
  Step step{plus_multiple(to.at, -1, from.at), plus_multiple(from.gradient, -1, to.gradient), 0};
  step.product = inner_product(step.move, step.fall);
  if (!(step.product > 0)) {
    forget();
    return;
  }
  if (steps_.size() == kRememberedSteps) steps_.pop_front();
  steps_.push_back(std::move(step));
}

// Backtracks along `move`, and says whether that gained anything.
bool Ascent::step(Point& point, const Vector& move) {
  double longest = kLongestMove;
  for (const double part : move) longest = std::max(longest, std::abs(part));
  double length = kLongestMove / longest;
  for (int attempt = 0; attempt < 4; ++attempt, length /= 4) {
    Vector at = plus_multiple(point.at, length, move);
    Position position = point.position;
    move_to(at, position);
    Point trial = evaluate_at(std::move(position), std::move(at), false);
    if (!(trial.value > point.value)) continue;
    remember(point, trial);
    point = std::move(trial);
    return true;
  }
  return false;
}

// Zero is a stationary point even for a variance that should grow, so small steps never leave it.
bool Ascent::leave_zero(Point& point) {
  Vector move(point.at.size());
  for (std::size_t i = 0; i < move.size(); ++i) {
    const double t = point.at[i];
    if (i % kCoordinates == kRate || std::abs(t) > 0.2 || t * point.gradient[i] <= 0) continue;
    move[i] = std::copysign(0.6, t);
  }
  return inner_product(move, move) > 0 && step(point, move);
}

double Ascent::run(Position& position, double tolerance) {
  constexpr int kMostSteps = 100;
  Point point = evaluate_at(position, coordinates_of(position), true);
  for (int count = 0; count < kMostSteps; ++count) {
    const Vector move = direction(point);
    const bool promising = inner_product(move, point.gradient) > tolerance / 10;
    if (promising && step(point, move)) continue;
    if (promising && !steps_.empty()) {
      forget();
      continue;
    }
    const double before = point.value;
    if (!leave_zero(point) || point.value - before < tolerance / 10) break;
  }
  // The next call starts from positive coordinates.
  for (std::size_t i = 0; i < point.at.size(); ++i) {
    if (i % kCoordinates == kRate || point.at[i] >= 0) continue;
    for (Step& step : steps_) {
      step.move[i] = -step.move[i];
      step.fall[i] = -step.fall[i];
    }
  }
  position = std::move(point.position);
  position.count_inclusions(tree_);
  return point.value;
}

}  // namespace filbert::tree
