#include "inference/ml/fold.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "support/special.h"

namespace filbert {
namespace {

constexpr double kIntervalFloor = 1e-8;
constexpr double kQuarterTurn = std::numbers::pi / 2;

double squared(double x) { return x * x; }

}  // namespace

double end_of(Span span, int side) {
  if (span != Span::kLine && side < 0) return 0;
  return span == Span::kQuarterTurn ? kQuarterTurn : side * std::numeric_limits<double>::infinity();
}

double nearest_end(Span span, double t) {
  return end_of(span, span == Span::kQuarterTurn && t > kQuarterTurn / 2 ? 1 : -1);
}

Fold::Fold(const Hyperparameters& hyper, int k) {
  const Parameter& parameter = hyper.all()[hyper.free()[k]];
  start_ = hyper.unconstrained(k, parameter.yardstick());
  if (parameter.boundary == Parameter::Boundary::kNone) {
    span_ = Span::kLine;
  } else if (std::isfinite(parameter.lower) && std::isfinite(parameter.upper)) {
    span_ = Span::kQuarterTurn;
  } else if (parameter.boundary == Parameter::Boundary::kUpper) {
    power_ = -1;
  } else if (parameter.unit != Parameter::Unit::kAbsolute) {
    power_ = 0.5;  // a standard deviation, which enters as its square
  }
}

double Fold::coordinate(double theta) const {
  if (span_ == Span::kLine) return theta;
  if (span_ == Span::kQuarterTurn) return std::asin(std::sqrt(logistic(theta)));
  return std::asinh(std::sinh(kYardstickCoordinate) * std::exp((theta - start_) / (2 * power_)));
}

double Fold::theta(double t) const {
  if (span_ == Span::kLine) return t;
  if (span_ == Span::kQuarterTurn) {
    return std::log((kIntervalFloor + squared(std::sin(t))) /
                    (kIntervalFloor + squared(std::cos(t))));
  }
  return start_ + power_ * std::log((kHalfLineFloor + squared(std::sinh(t))) /
                                    squared(std::sinh(kYardstickCoordinate)));
}

double Fold::slope(double t) const {
  if (span_ == Span::kLine) return 1;
  if (span_ == Span::kQuarterTurn) {
    return std::sin(2 * t) * (1 / (kIntervalFloor + squared(std::sin(t))) +
                              1 / (kIntervalFloor + squared(std::cos(t))));
  }
  return power_ * std::sinh(2 * t) / (kHalfLineFloor + squared(std::sinh(t)));
}

}  // namespace filbert
