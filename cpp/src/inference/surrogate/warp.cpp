#include "inference/surrogate/warp.h"

#include <cmath>
#include <utility>

#include "support/special.h"

namespace filbert {

Warp::Warp(const Hyperparameters& hyper) {
  for (const int index : hyper.free()) {
    const Parameter& parameter = hyper.all()[index];
    Axis axis;
    if (std::isfinite(parameter.upper - parameter.lower)) {
      axis.proportion = true;
    } else if (parameter.unit != Parameter::Unit::kAbsolute) {
      axis.power = 2;
    } else if (parameter.boundary == Parameter::Boundary::kUpper) {
      axis.power = -1;  // a shape or a precision, whose reciprocal acts as a variance
    }
    axes_.push_back(axis);
  }
}

bool Warp::take(int axis, const Warp& other) {
  return std::exchange(axes_[axis], other.axes_[axis]) != other.axes_[axis];
}

double Warp::apply(std::span<const double> theta, Vector& warped, Vector& slopes,
                   Vector& tail_slopes) const {
  double tails = 0;
  for (int k = 0; k < std::ssize(axes_); ++k) {
    if (axes_[k].proportion) {
      warped[k] = logistic(theta[k]);
      slopes[k] = warped[k] * (1 - warped[k]);
      tail_slopes[k] = 1 - 2 * warped[k];
      tails += std::log(slopes[k]);
    } else if (const double power = axes_[k].power; power != 0) {
      warped[k] = std::exp(power * theta[k]);
      slopes[k] = power * warped[k];
      tail_slopes[k] = power / 2;
      tails += power * theta[k] / 2;
    } else {
      warped[k] = theta[k];
      slopes[k] = 1;
      tail_slopes[k] = 0;
    }
  }
  return tails;
}

double Warp::invert(std::span<double> point) const {
  double log_jacobian = 0;
  for (std::size_t k = 0; k < axes_.size(); ++k) {
    const double value = point[k];
    if (axes_[k].proportion) {
      point[k] = std::log(value / (1 - value));
      log_jacobian -= std::log(value * (1 - value));
    } else if (const double power = axes_[k].power; power != 0) {
      point[k] = std::log(value) / power;
      log_jacobian -= std::log(std::abs(power) * value);
    }
  }
  return log_jacobian;
}

double Warp::crowd_zeros(std::span<double> point, const Vector& near, double exponent) const {
  double log_jacobian = 0;
  for (int k = 0; k < size(); ++k) {
    if (axes_[k].power == 0 || point[k] <= 0 || point[k] >= near[k]) continue;
    const double factor = std::pow(point[k] / near[k], exponent - 1);
    point[k] *= factor;
    log_jacobian += std::log(exponent * factor);
  }
  return log_jacobian;
}

Frame Warp::frame_of(Cloud cloud) const {
  Vector warped(cloud.points.rows());
  Vector slopes(warped.size());
  Vector tail_slopes(warped.size());
  for (Eigen::Index k = 0; k < cloud.points.cols(); ++k) {
    apply(as_span(cloud.points.col(k)), warped, slopes, tail_slopes);
    cloud.points.col(k) = warped;
  }
  return {cloud.mean(), cloud.covariance()};
}

Frame Warp::frame_of(const Frame& frame) const {
  Vector warped(frame.size());
  Vector slopes(warped.size());
  Vector tail_slopes(warped.size());
  apply(as_span(frame.centre), warped, slopes, tail_slopes);
  return {warped, slopes.asDiagonal() * frame.covariance * slopes.asDiagonal()};
}

}  // namespace filbert
