#include "latent/priors/axis.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "filbert/errors.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

// The log density, less log_prior_constant.
ValueAndSlope log_prior_kernel(const Prior& prior, double x) {
  const double a = prior.first;
  const double b = prior.second;
  switch (prior.kind) {
    case Prior::Kind::kNormal: {
      const double z = (x - a) / b;
      return {-z * z / 2, -z / b};
    }
    case Prior::Kind::kHalfNormal: {
      const double z = x / a;
      return {-z * z / 2, -z / a};
    }
    case Prior::Kind::kHalfStudentT: {
      const double z = x / b;
      return {-(a + 1) / 2 * std::log1p(z * z / a), -(a + 1) * z / (a + z * z) / b};
    }
    case Prior::Kind::kExponential:
      return {-a * x, -a};
    case Prior::Kind::kGamma:
      return {(a - 1) * std::log(x) - b * x, (a - 1) / x - b};
    case Prior::Kind::kLogNormal: {
      const double z = (std::log(x) - a) / b;
      return {-z * z / 2 - std::log(x), -(z / b + 1) / x};
    }
    case Prior::Kind::kPcRange:
      return {-a / x - 2 * std::log(x), (a / x - 2) / x};
    default:
      return {0, 0};
  }
}

double log_prior_constant(const Prior& prior) {
  const double a = prior.first;
  const double b = prior.second;
  switch (prior.kind) {
    case Prior::Kind::kNormal:
    case Prior::Kind::kLogNormal:
      return -std::log(b) - kLogTwoPi / 2;
    case Prior::Kind::kHalfNormal:
      return std::numbers::ln2 - std::log(a) - kLogTwoPi / 2;
    case Prior::Kind::kHalfStudentT:
      return std::numbers::ln2 - std::log(b) - std::log(a) / 2 - log_beta(a / 2, 0.5);
    case Prior::Kind::kGamma:
      return a * std::log(b) - log_gamma(a);
    default:  // kExponential and kPcRange
      return std::log(a);
  }
}

double prior_cdf(const Prior& prior, double x) {
  const double a = prior.first;
  const double b = prior.second;
  switch (prior.kind) {
    case Prior::Kind::kNormal:
      return normal_cdf((x - a) / b);
    case Prior::Kind::kHalfNormal:
      return 2 * normal_cdf(x / a) - 1;
    case Prior::Kind::kHalfStudentT:
      return 2 * student_t_cdf(x / b, a) - 1;
    case Prior::Kind::kExponential:
      return -std::expm1(-a * x);
    case Prior::Kind::kGamma:
      return gamma_cdf(b * x, a);
    case Prior::Kind::kLogNormal:
      return normal_cdf((std::log(x) - a) / b);
    default:  // kPcRange
      return std::exp(-a / x);
  }
}

// The variate itself would underflow for a small shape.
double log_gamma_variate(double shape, Random& random) {
  const double larger = std::log(random.gamma(shape + 1));
  return larger + std::log(random.uniform()) / shape;
}

}  // namespace

Axis::Axis(const Parameter& parameter)
    : prior_(parameter.prior),
      lower_(parameter.lower),
      upper_(parameter.upper),
      stride_(parameter.stride) {
  const auto unsuitable = [&](const char* reason) {
    return InputError(text("The prior of '", parameter.name, "', which lies between ",
                           parameter.lower, " and ", parameter.upper, ", ", reason));
  };
  if (prior_.kind == Prior::Kind::kOfTerm) return;
  if (prior_.kind == Prior::Kind::kJointNormal) {
    throw unsuitable("cannot be JointNormal. That is for the key 'coefficients'.");
  }
  if (prior_.kind == Prior::Kind::kLkj) {
    throw unsuitable("cannot be LKJ. That is for the correlations of a term, '<term>.cor'.");
  }
  if (prior_.kind == Prior::Kind::kBeta) {
    if (std::isinf(upper_ - lower_)) throw unsuitable("cannot be Beta, which needs two bounds.");
    log_normaliser_ = -log_beta(prior_.first, prior_.second);
    return;
  }
  if (prior_.kind != Prior::Kind::kNormal) lower_ = std::max(0.0, lower_);
  const double mass = lower_ < upper_ ? prior_cdf(prior_, upper_) - prior_cdf(prior_, lower_) : 0;
  if (!(mass > 1e-10)) throw unsuitable("has next to no probability there. Choose another.");
  log_normaliser_ = log_prior_constant(prior_) - std::log(mass);
}

ValueAndSlope Axis::constrain(double theta) const {
  if (std::isinf(lower_) && std::isinf(upper_)) return {stride_ * theta, stride_};
  if (std::isinf(upper_)) return {lower_ + std::exp(theta), std::exp(theta)};
  if (std::isinf(lower_)) return {upper_ - std::exp(theta), -std::exp(theta)};
  const double gap = (upper_ - lower_) * logistic(-std::abs(theta));  // to the nearer bound
  return {theta < 0 ? lower_ + gap : upper_ - gap, gap * logistic(std::abs(theta))};
}

double Axis::unconstrain(double value) const {
  if (std::isinf(lower_) && std::isinf(upper_)) return value / stride_;
  if (std::isinf(upper_)) return std::log(value - lower_);
  if (std::isinf(lower_)) return std::log(upper_ - value);
  return std::log((value - lower_) / (upper_ - value));
}

ValueAndSlope Axis::log_jacobian(double theta) const {
  if (std::isinf(lower_) && std::isinf(upper_)) return {std::log(stride_), 0};
  if (std::isinf(lower_) || std::isinf(upper_)) return {theta, 1};
  return {std::log(upper_ - lower_) - softplus(theta) - softplus(-theta), -std::tanh(theta / 2)};
}

ValueAndSlope Axis::log_prior(double theta) const {
  if (prior_.kind == Prior::Kind::kBeta) {  // in theta, since the value rounds near its bounds
    const double a = prior_.first;
    const double b = prior_.second;
    return {log_normaliser_ - a * softplus(-theta) - b * softplus(theta),
            a * logistic(-theta) - b * logistic(theta)};
  }
  const ValueAndSlope natural = constrain(theta);
  const ValueAndSlope density = log_prior_kernel(prior_, natural.value);
  const ValueAndSlope jacobian = log_jacobian(theta);
  return {log_normaliser_ + density.value + jacobian.value,
          density.slope * natural.slope + jacobian.slope};
}

double Axis::draw(Random& random) const {
  if (prior_.kind == Prior::Kind::kBeta) {
    const double first = log_gamma_variate(prior_.first, random);
    return first - log_gamma_variate(prior_.second, random);
  }
  if (std::isinf(lower_) && std::isinf(upper_))
    return unconstrain(prior_.first + prior_.second * random.normal());
  // Bisection in theta inverts any truncated distribution function, at every scale of the value.
  constexpr double kWidestTheta = 700;
  constexpr int kHalvings = 56;
  const double target =
      std::lerp(prior_cdf(prior_, lower_), prior_cdf(prior_, upper_), random.uniform());
  const double direction = std::isinf(lower_) ? -1 : 1;
  double theta = 0;
  for (int halving = 1; halving <= kHalvings; ++halving) {
    const bool below = prior_cdf(prior_, constrain(theta).value) < target;
    theta += (below ? direction : -direction) * std::ldexp(kWidestTheta, -halving);
  }
  return theta;
}

}  // namespace filbert
