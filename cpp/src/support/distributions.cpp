// The distribution functions of special.h.

#include <array>
#include <limits>
#include <numbers>
#include <utility>

#include "support/polynomial.h"
#include "support/special.h"

namespace filbert {
namespace {

constexpr double kRounding = std::numeric_limits<double>::epsilon();
// Beyond this, Student's t is the normal to about eight digits.
constexpr double kNormalDf = 1e9;

// first + a(1) / (b(1) + a(2) / (b(2) + ...)), where level(k) gives a(k) and b(k): Lentz's method.
template <typename Level>
double continued_fraction(double first, const Level& level) {
  constexpr int kMostLevels = 1'000'000;
  const auto away_from_zero = [](double x) { return x == 0 ? 1e-300 : x; };
  double value = away_from_zero(first);
  double upper = value;
  double lower = 0;
  for (int k = 1; k < kMostLevels; ++k) {
    const auto [a, b] = level(k);
    upper = away_from_zero(b + a / upper);
    lower = 1 / away_from_zero(b + a * lower);
    value *= upper * lower;
    if (!(std::abs(upper * lower - 1) > kRounding)) break;
  }
  return value;
}

struct Tails {
  double below;
  double above;
};

// Temme's uniform expansion, for shapes at which the series would need thousands of terms.
Tails large_gamma_tails(double x, double shape) {
  const double excess = (x - shape) / shape;
  const double root = std::copysign(std::sqrt(2 * half_deviance(shape, x) / shape), excess);
  const double skew = std::abs(excess) < 1e-4 ? root / 12 - 1.0 / 3 : 1 / excess - 1 / root;
  const double z = root * std::sqrt(shape);
  const double correction = skew * std::exp(-(z * z + kLogTwoPi) / 2) / std::sqrt(shape);
  return {normal_cdf(z) - correction, normal_cdf(-z) + correction};
}

Tails gamma_tails(double x, double shape) {
  if (x <= 0) return {0, 1};
  if (std::isinf(x)) return {1, 0};
  if (shape > 1e5) return large_gamma_tails(x, shape);
  // x^shape exp(-x) / Gamma(shape)
  const double factor =
      std::sqrt(shape) * std::exp(-half_deviance(shape, x) - stirling_error(shape) - kLogTwoPi / 2);
  if (x < shape + 1) {
    double term = 1 / shape;
    double sum = term;
    for (int k = 1; term > kRounding * sum; ++k) {
      term *= x / (shape + k);
      sum += term;
    }
    return {factor * sum, 1 - factor * sum};
  }
  const double above = factor / continued_fraction(x + 1 - shape, [&](int k) {
                         return std::pair{k * (shape - k), x + 1 - shape + 2 * k};
                       });
  return {1 - above, above};
}

// beta_cdf for x below the mean, where its continued fraction converges quickly.
double beta_lower_tail(double x, double one_minus_x, double a, double b) {
  const double total = a + b;
  // x^a (1 - x)^b / Beta(a, b)
  const double factor =
      std::sqrt(a * b / total) *
      std::exp(stirling_error(total) - stirling_error(a) - stirling_error(b) - kLogTwoPi / 2 -
               half_deviance(a, total * x) - half_deviance(b, total * one_minus_x));
  return factor / a / continued_fraction(1, [&](int k) {
           const int m = k / 2;
           const double top = k % 2 == 0 ? m * (b - m) : -(a + m) * (total + m);
           return std::pair{top * x / ((a + (k - 1)) * (a + k)), 1.0};
         });
}

}  // namespace

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

double normal_log_cdf(double x) {
  if (x > 0) return std::log1p(-normal_cdf(-x));
  if (x > -35) return std::log(normal_cdf(x));
  constexpr std::array kMillsRatio{1.0, -1.0, 3.0, -15.0, 105.0, -945.0, 10395.0};
  return std::log(polynomial(kMillsRatio, 1 / (x * x)) / -x) - (x * x + kLogTwoPi) / 2;
}

// Wichura's rational approximations (Applied Statistics algorithm 241).
double normal_quantile(double p) {
  using Terms = std::array<double, 8>;
  const auto ratio = [](const Terms& top, const Terms& bottom, double x) {
    return polynomial(top, x) / polynomial(bottom, x);
  };
  const double centred = p - 0.5;
  if (std::abs(centred) <= 0.425) {
    return centred * ratio({3.387132872796366608, 133.14166789178437745, 1971.5909503065514427,
                            13731.693765509461125, 45921.953931549871457, 67265.770927008700853,
                            33430.575583588128105, 2509.0809287301226727},
                           {1, 42.313330701600911252, 687.1870074920579083, 5394.1960214247511077,
                            21213.794301586595867, 39307.89580009271061, 28729.085735721942674,
                            5226.495278852545925},
                           0.180625 - centred * centred);
  }
  const double depth = std::sqrt(-std::log(std::min(p, 1 - p)));
  if (std::isinf(depth)) return std::copysign(depth, centred);
  const double size =
      depth <= 5
          ? ratio({1.42343711074968357734, 4.6303378461565452959, 5.7694972214606914055,
                   3.64784832476320460504, 1.27045825245236838258, 0.24178072517745061177,
                   0.0227238449892691845833, 7.7454501427834140764e-4},
                  {1, 2.05319162663775882187, 1.6763848301838038494, 0.68976733498510000455,
                   0.14810397642748007459, 0.0151986665636164571966, 5.475938084995344946e-4,
                   1.05075007164441684324e-9},
                  depth - 1.6)
          : ratio({6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358,
                   0.29656057182850489123, 0.026532189526576123093, 0.0012426609473880784386,
                   2.71155556874348757815e-5, 2.01033439929228813265e-7},
                  {1, 0.59983220655588793769, 0.13692988092273580531, 0.0148753612908506148525,
                   7.868691311456132591e-4, 1.8463183175100546818e-5, 1.4215117583164458887e-7,
                   2.04426310338993978564e-15},
                  depth - 5);
  return std::copysign(size, centred);
}

double student_t_cdf(double x, double df) {
  if (df > kNormalDf) return normal_cdf(x);
  const double tail = beta_cdf(1 / (1 + x * x / df), 1 / (1 + df / (x * x)), df / 2, 0.5) / 2;
  return x < 0 ? tail : 1 - tail;
}

// The log of the tail is concave in log|x|, so Newton's method converges there from any start.
double student_t_quantile(double p, double df) {
  const double normal = normal_quantile(p);
  if (df > kNormalDf || normal == 0 || std::isinf(normal)) return normal;
  const double target = std::log(std::min(p, 1 - p));
  const double log_peak = -log_beta(df / 2, 0.5) - std::log(df) / 2;
  double x = std::abs(normal);
  for (int iteration = 0; iteration < 100; ++iteration) {
    const double log_tail = std::log(student_t_cdf(-x, df));
    if (std::isinf(log_tail)) break;
    const double log_density = log_peak - (df + 1) / 2 * std::log1p(x * x / df);
    const double step = (log_tail - target) * std::exp(log_tail - log_density) / x;
    x *= std::exp(step);
    if (!(std::abs(step) > 1e-9)) break;
  }
  return std::copysign(x, normal);
}

double gamma_cdf(double x, double shape) { return gamma_tails(x, shape).below; }

double gamma_tail(double x, double shape) { return gamma_tails(x, shape).above; }

double beta_cdf(double x, double a, double b) { return beta_cdf(x, 1 - x, a, b); }

double beta_cdf(double x, double one_minus_x, double a, double b) {
  if (x <= 0) return 0;
  if (one_minus_x <= 0) return 1;
  if (x * (b + 1) < one_minus_x * (a + 1)) return beta_lower_tail(x, one_minus_x, a, b);
  return 1 - beta_lower_tail(one_minus_x, x, b, a);
}

}  // namespace filbert
