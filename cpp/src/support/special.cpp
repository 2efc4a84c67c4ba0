#include "support/special.h"

#include <array>
#include <limits>
#include <numeric>

#include "support/polynomial.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// From here on the asymptotic series are exact to rounding. Smaller arguments are stepped up to it.
constexpr double kAsymptotic = 10;

double stirling_formula(double x) { return (x - 0.5) * std::log(x) - x + kLogTwoPi / 2; }

double stirling_series(double x) {
  constexpr std::array kTerms{1.0 / 12,   -1.0 / 360,      1.0 / 1260, -1.0 / 1680,
                              1.0 / 1188, -691.0 / 360360, 1.0 / 156};
  return polynomial(kTerms, 1 / (x * x)) / x;
}

double digamma_series(double x) {
  constexpr std::array kTerms{1.0 / 12,  -1.0 / 120,     1.0 / 252, -1.0 / 240,
                              1.0 / 132, -691.0 / 32760, 1.0 / 12};
  const double square = 1 / (x * x);
  return -0.5 / x - square * polynomial(kTerms, square);
}

}  // namespace

double log_sum_exp(std::span<const double> values) {
  double largest = -std::numeric_limits<double>::infinity();
  for (const double value : values) largest = std::max(largest, value);
  if (std::isinf(largest)) return largest;
  double sum = 0;
  std::array<double, 256> buffer;
  for (std::size_t first = 0; first < values.size(); first += buffer.size()) {
    const auto terms = std::span(buffer).first(std::min(buffer.size(), values.size() - first));
    for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = values[first + i] - largest;
    vector_exp(terms, terms);
    sum += std::reduce(terms.begin(), terms.end());
  }
  return largest + std::log(sum);
}

double log_gamma(double x) {
  if (!(x >= 0)) return std::numeric_limits<double>::quiet_NaN();
  if (x == 1 || x == 2) return 0;
  double product = 1;
  while (x < kAsymptotic) product *= x++;
  return stirling_formula(x) + stirling_series(x) - std::log(product);
}

double digamma(double x) {
  if (!(x >= 0)) return std::numeric_limits<double>::quiet_NaN();
  double steps = 0;
  while (x < kAsymptotic) steps += 1 / x++;
  return std::log(x) + digamma_series(x) - steps;
}

double trigamma(double x) {
  if (!(x >= 0)) return std::numeric_limits<double>::quiet_NaN();
  constexpr std::array kTerms{1.0,       1.0 / 6,  -1.0 / 30,     1.0 / 42,
                              -1.0 / 30, 5.0 / 66, -691.0 / 2730, 7.0 / 6};
  double steps = 0;
  for (; x < kAsymptotic; ++x) steps += 1 / (x * x);
  const double square = 1 / (x * x);
  return polynomial(kTerms, square) / x + square / 2 + steps;
}

double log_beta(double a, double b) {
  const auto [small, large] = std::minmax(a, b);
  return log_gamma(small) - log_rising_excess(large, small) - small * std::log(large);
}

double log1p_excess(double x) {
  if (!(std::abs(x) < 0.1)) return std::log1p(x) - x;
  // log(1 + x) = 2 atanh(s), and x = 2 s + s x.
  constexpr std::array kTerms{2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13};
  const double s = x / (2 + x);
  return s * (s * s * polynomial(kTerms, s * s) - x);
}

double stirling_error(double x) {
  return x < kAsymptotic ? log_gamma(x) - stirling_formula(x) : stirling_series(x);
}

double digamma_excess(double x) {
  return x < kAsymptotic ? digamma(x) - std::log(x) : digamma_series(x);
}

double log_rising_excess(double a, double n) {
  if (n == 0) return 0;
  if (a < kAsymptotic) return log_gamma(a + n) - log_gamma(a) - n * std::log(a);
  return a * log1p_excess(n / a) + (n - 0.5) * std::log1p(n / a) + stirling_series(a + n) -
         stirling_series(a);
}

double log_rising_excess_slope(double a, double n) {
  if (n == 0) return 0;
  if (a < kAsymptotic) return digamma(a + n) - digamma(a) - n / a;
  return log1p_excess(n / a) + (digamma_series(a + n) - digamma_series(a));
}

double half_deviance(double count, double mean) {
  if (std::isinf(mean)) return mean;
  if (mean < count / 2) return count * (std::log(count) - std::log(mean)) + mean - count;
  return -count * log1p_excess((mean - count) / count);
}

}  // namespace filbert
