#include "inference/ml/folded_scale.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "support/special.h"

namespace filbert {
namespace {

// Each fold is rounded off this far from the boundary, where the precision matrix is still sound.
constexpr double kHalfLineFloor = 1e-10;
constexpr double kIntervalFloor = 1e-8;
// Far enough from the fold that sinh is close to an exponential.
constexpr double kHalfLineStart = 2;
constexpr double kQuarterTurn = std::numbers::pi / 2;

double squared(double x) { return x * x; }

}  // namespace

FoldedScale::FoldedScale(const Hyperparameters& hyper) {
  for (int k = 0; k < hyper.size(); ++k) {
    const Parameter& parameter = hyper.all()[hyper.free()[k]];
    Axis axis{Shape::kHalfLine, hyper.unconstrained(k, parameter.yardstick())};
    if (parameter.boundary == Parameter::Boundary::kNone) {
      axis.shape = Shape::kPlain;
    } else if (std::isfinite(parameter.lower) && std::isfinite(parameter.upper)) {
      axis.shape = Shape::kInterval;
    } else if (parameter.boundary == Parameter::Boundary::kUpper) {
      axis.power = -1;
    } else if (parameter.unit != Parameter::Unit::kAbsolute) {
      axis.power = 0.5;  // a standard deviation, which enters as its square
    }
    axes_.push_back(axis);
  }
}

Vector FoldedScale::coordinates(std::span<const double> theta) const {
  Vector t = as_const_vector(theta);
  for (int k = 0; k < t.size(); ++k) {
    const Axis& axis = axes_[k];
    if (axis.shape == Shape::kHalfLine) {
      t[k] = std::asinh(std::sinh(kHalfLineStart) *
                        std::exp((theta[k] - axis.start) / (2 * axis.power)));
    } else if (axis.shape == Shape::kInterval) {
      t[k] = std::asin(std::sqrt(logistic(theta[k])));
    }
  }
  return t;
}

Vector FoldedScale::reach() const {
  Vector result(std::ssize(axes_));
  for (int k = 0; k < result.size(); ++k)
    result[k] = axes_[k].shape == Shape::kInterval ? 0.4 : 1.2;
  return result;
}

Vector FoldedScale::theta(const Vector& t) const {
  Vector result = t.head(std::ssize(axes_));
  for (int k = 0; k < result.size(); ++k) {
    const Axis& axis = axes_[k];
    if (axis.shape == Shape::kHalfLine) {
      result[k] = axis.start + axis.power * std::log((kHalfLineFloor + squared(std::sinh(t[k]))) /
                                                     squared(std::sinh(kHalfLineStart)));
    } else if (axis.shape == Shape::kInterval) {
      result[k] = std::log((kIntervalFloor + squared(std::sin(t[k]))) /
                           (kIntervalFloor + squared(std::cos(t[k]))));
    }
  }
  return result;
}

Vector FoldedScale::slopes(const Vector& t) const {
  Vector result = Vector::Ones(std::ssize(axes_));
  for (int k = 0; k < result.size(); ++k) {
    const Axis& axis = axes_[k];
    if (axis.shape == Shape::kHalfLine) {
      result[k] = axis.power * std::sinh(2 * t[k]) / (kHalfLineFloor + squared(std::sinh(t[k])));
    } else if (axis.shape == Shape::kInterval) {
      result[k] = std::sin(2 * t[k]) * (1 / (kIntervalFloor + squared(std::sin(t[k]))) +
                                        1 / (kIntervalFloor + squared(std::cos(t[k]))));
    }
  }
  return result;
}

Vector FoldedScale::unfold(Vector& t) const {
  Vector signs = Vector::Ones(t.size());
  for (int k = 0; k < std::ssize(axes_); ++k) {
    if (axes_[k].shape == Shape::kPlain) continue;
    if (axes_[k].shape == Shape::kInterval) t[k] = std::remainder(t[k], std::numbers::pi);
    signs[k] = t[k] < 0 ? -1 : 1;
    t[k] = std::abs(t[k]);
  }
  return signs;
}

Vector FoldedScale::clamped_theta(const Vector& t) const {
  Vector inside = t;
  for (int k = 0; k < std::ssize(axes_); ++k) {
    if (axes_[k].shape != Shape::kPlain) inside[k] = std::max(inside[k], 0.0);
    if (axes_[k].shape == Shape::kInterval) inside[k] = std::min(inside[k], kQuarterTurn);
  }
  return theta(inside);
}

double FoldedScale::nearest_fold(int k, double t) const {
  if (axes_[k].shape == Shape::kPlain) return std::numeric_limits<double>::infinity();
  return axes_[k].shape == Shape::kInterval && t > kQuarterTurn / 2 ? kQuarterTurn : 0;
}

}  // namespace filbert
