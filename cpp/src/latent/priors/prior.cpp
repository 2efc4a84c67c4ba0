#include "filbert/prior.h"

#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "latent/priors/axis.h"
#include "latent/priors/hyperparameters.h"
#include "support/text.h"

namespace filbert {
namespace {

double finite_argument(double value, const char* what) {
  if (std::isfinite(value)) return value;
  throw InputError(text(what, " must be a finite number, not ", value, "."));
}

double positive_argument(double value, const char* what) {
  if (value > 0 && std::isfinite(value)) return value;
  throw InputError(text(what, " must be a finite number above 0, not ", value, "."));
}

double log_of_tail(double tail, const char* what) {
  if (tail > 0 && tail < 1) return std::log(tail);
  throw InputError(text(what, " must be strictly between 0 and 1, not ", tail, "."));
}

Prior prior_of_kind(Prior::Kind kind, double first, double second = 0) {
  return {kind, first, second, {}};
}

}  // namespace

Prior Prior::normal(double mean, double sd) {
  return prior_of_kind(Kind::kNormal, finite_argument(mean, "The mean of Normal"),
                       positive_argument(sd, "The sd of Normal"));
}

Prior Prior::half_normal(double sd) {
  return prior_of_kind(Kind::kHalfNormal, positive_argument(sd, "The sd of HalfNormal"));
}

Prior Prior::half_student_t(double df, double scale) {
  return prior_of_kind(Kind::kHalfStudentT, positive_argument(df, "The df of HalfStudentT"),
                       positive_argument(scale, "The scale of HalfStudentT"));
}

Prior Prior::exponential(double rate) {
  return prior_of_kind(Kind::kExponential, positive_argument(rate, "The rate of Exponential"));
}

Prior Prior::gamma(double shape, double rate) {
  return prior_of_kind(Kind::kGamma, positive_argument(shape, "The shape of Gamma"),
                       positive_argument(rate, "The rate of Gamma"));
}

Prior Prior::log_normal(double mean, double sd) {
  return prior_of_kind(Kind::kLogNormal, finite_argument(mean, "The mean of LogNormal"),
                       positive_argument(sd, "The sd of LogNormal"));
}

Prior Prior::beta(double a, double b) {
  return prior_of_kind(Kind::kBeta, positive_argument(a, "The a of Beta"),
                       positive_argument(b, "The b of Beta"));
}

Prior Prior::lkj(double eta) {
  return prior_of_kind(Kind::kLkj, positive_argument(eta, "The eta of LKJ"));
}

Prior Prior::pc_sd(double upper, double tail) {
  return exponential(-log_of_tail(tail, "The tail of pc_sd") /
                     positive_argument(upper, "The upper of pc_sd"));
}

Prior Prior::pc_range(double lower, double tail) {
  return prior_of_kind(Kind::kPcRange, -log_of_tail(tail, "The tail of pc_range") *
                                           positive_argument(lower, "The lower of pc_range"));
}

Prior Prior::joint_normal(double width) {
  return prior_of_kind(Kind::kJointNormal, positive_argument(width, "The width of JointNormal"));
}

Prior Prior::fixed(double value) {
  return prior_of_kind(Kind::kFixed, finite_argument(value, "A fixed value"));
}

Prior Prior::tied(std::string other) { return {Kind::kTied, 0, 0, std::move(other)}; }

double Prior::density(double value, double lower, double upper) const {
  if (kind == Kind::kFixed || kind == Kind::kTied || kind == Kind::kOfTerm) {
    throw InputError("A fixed value, a tie or a term's own prior has no density.");
  }
  const Prior scalar = kind == Kind::kLkj ? beta(first, first) : *this;
  const Axis axis({.name = "the parameter", .lower = lower, .upper = upper, .prior = scalar});
  if (!axis.holds(value)) return 0;
  const double theta = axis.unconstrain(value);
  return std::exp(axis.log_prior(theta).value) / std::abs(axis.constrain(theta).slope);
}

Prior rescaled(const Prior& prior, double factor) {
  using enum Prior::Kind;
  Prior result = prior;
  switch (prior.kind) {
    case kNormal:
      result.first *= factor;
      result.second *= factor;
      break;
    case kHalfNormal:
    case kPcRange:
    case kFixed:
      result.first *= factor;
      break;
    case kHalfStudentT:
      result.second *= factor;
      break;
    case kExponential:
      result.first /= factor;
      break;
    case kGamma:
      result.second /= factor;
      break;
    case kLogNormal:
      result.first += std::log(factor);
      break;
    default:  // the rest have no scale of their own
      break;
  }
  return result;
}

}  // namespace filbert
