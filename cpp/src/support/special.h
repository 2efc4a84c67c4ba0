#pragma once

#include <algorithm>
#include <cmath>
#include <span>

// Special functions and distribution functions. All are safe to call from several threads, which
// std::lgamma is not.

namespace filbert {

inline constexpr double kLogTwoPi = 1.8378770664093454836;

inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }
// log(1 + exp(x))
inline double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double log_sum_exp(std::span<const double> values);

// The gamma function, for positive arguments.
double log_gamma(double x);
double digamma(double x);
double trigamma(double x);
double log_beta(double a, double b);

// Differences that would cancel if they were computed as they are written.

// log(1 + x) - x
double log1p_excess(double x);
// log_gamma(x) - ((x - 1/2) log(x) - x + log(2 pi) / 2), which is about 1 / (12 x).
double stirling_error(double x);
// digamma(x) - log(x), which is about -1 / (2 x).
double digamma_excess(double x);
// log_gamma(a + n) - log_gamma(a) - n log(a), which vanishes as a grows, and its derivative in a.
double log_rising_excess(double a, double n);
double log_rising_excess_slope(double a, double n);
// count log(count / mean) + mean - count, for a positive count: half the Poisson deviance.
double half_deviance(double count, double mean);

double normal_cdf(double x);
// Accurate where normal_cdf underflows.
double normal_log_cdf(double x);
double normal_quantile(double p);

// `df` may be infinite.
double student_t_cdf(double x, double df);
double student_t_quantile(double p, double df);

// The regularised incomplete functions: P(X <= x) and P(X > x) for X ~ Gamma(shape, 1), and
// P(X <= x) for X ~ Beta(a, b).
double gamma_cdf(double x, double shape);
double gamma_tail(double x, double shape);
double beta_cdf(double x, double a, double b);
// The same, where 1 - x is known more exactly than x.
double beta_cdf(double x, double one_minus_x, double a, double b);

}  // namespace filbert
