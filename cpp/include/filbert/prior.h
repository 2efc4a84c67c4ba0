#pragma once

#include <cstdint>
#include <string>

namespace filbert {

// What is known about one parameter before the data. It applies to the parameter as it is reported.
struct Prior {
  enum class Kind : std::uint8_t {
    kNormal,        // mean, sd
    kHalfNormal,    // sd
    kHalfStudentT,  // df, scale
    kExponential,   // rate
    kGamma,         // shape, rate
    kLogNormal,     // mean and sd of the log
    kBeta,          // a, b; stretched over the parameter's bounds
    kLkj,           // eta; for all the correlations of one term
    kPcRange,       // lambda: the reciprocal of the parameter is Exponential(lambda)
    kFixed,         // the value
    kTied,          // equal to the parameter `other`
    kOfTerm,        // the term supplies the density (Precision::log_prior)
    kJointNormal,   // width; for "coefficients": their default prior, but of this width
  };

  Kind kind = Kind::kOfTerm;
  double first = 0;
  double second = 0;
  std::string other;

  // These throw InputError for arguments out of range.
  static Prior normal(double mean, double sd);
  static Prior half_normal(double sd);
  static Prior half_student_t(double df, double scale);
  static Prior exponential(double rate);
  static Prior gamma(double shape, double rate);
  static Prior log_normal(double mean, double sd);
  static Prior beta(double a, double b);
  static Prior lkj(double eta);
  static Prior pc_sd(double upper, double tail);     // P(sd > upper) = tail
  static Prior pc_range(double lower, double tail);  // P(range < lower) = tail
  static Prior joint_normal(double width);
  static Prior fixed(double value);
  static Prior tied(std::string other);

  // The normalised density on a parameter with these bounds. For kLkj, that of the one correlation
  // of a 2 by 2 matrix. Throws InputError for a kind that has no density of its own.
  [[nodiscard]] double density(double value, double lower, double upper) const;
};

}  // namespace filbert
