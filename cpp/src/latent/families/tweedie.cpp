// A Tweedie response is the sum of a Poisson number of gamma amounts. Its constant and its
// distribution function are series over that number (Dunn and Smyth 2005).

#include <algorithm>
#include <cmath>

#include "latent/families/log_link.h"
#include "latent/families/registry.h"
#include "latent/families/variates.h"
#include "support/special.h"

namespace filbert {
namespace {

struct TweedieShape {
  explicit TweedieShape(std::span<const double> parameters)
      : dispersion(parameters[0]),
        low(1 - parameters[1]),
        high(2 - parameters[1]),
        amount_shape(-high / low) {}

  [[nodiscard]] double expected_amounts(double eta) const {
    return std::exp(high * eta) / (dispersion * high);
  }
  [[nodiscard]] double amount_scale(double eta) const {
    return -dispersion * low * std::exp(-low * eta);
  }

  double dispersion;
  double low;   // 1 - power
  double high;  // 2 - power
  double amount_shape;
};

// Sums exp(log_term(j)) over j = 1, 2, ..., for terms that are log-concave with their peak near
// `peak`, and returns the log. It passes each term's j and share of the peak to `visit`. Where the
// terms are smooth, a stride below their spread gives the same sum, so the work is bounded.
template <typename LogTerm, typename Visit>
double sum_amounts(double peak, double amount_shape, const LogTerm& log_term, const Visit& visit) {
  constexpr double kNegligible = 1e-13;
  constexpr int kMostTerms = 10'000;
  const double spread = std::sqrt(peak / (1 + amount_shape));
  const double stride = spread > peak / 8 ? 1 : std::max(1.0, std::floor(spread / 1.5));
  const double below = std::max(1.0, std::floor(peak));
  const double log_below = log_term(below);
  const double log_above = log_term(below + stride);
  const double top = std::max(log_below, log_above);
  double sum = 0;
  const auto walk = [&](double j, double log_first, double step) {
    double share = std::exp(log_first - top);
    for (int terms = 0; share > kNegligible && terms < kMostTerms; ++terms) {
      sum += share;
      visit(j, share);
      j += step;
      share = j < 1 ? 0 : std::exp(log_term(j) - top);
    }
  };
  walk(below, log_below, -stride);
  walk(below + stride, log_above, stride);
  return top + std::log(sum * stride);
}

// The two parts of the kernel, l = data / low - mean / high.
struct TweedieParts {
  TweedieParts(std::span<const double> y, std::span<const double> eta, const TweedieShape& shape) {
    const double shift = -std::log(shape.dispersion);
    const auto powers = head(data, y.size());
    fill_rows(powers,
              [&](auto i) { return std::min(shape.low * eta[i] + shift, kLargestExponent); });
    vector_exp(powers, powers);
    fill_rows(powers, [&](auto i) { return y[i] * powers[i]; });
    fill_rows(head(mean, y.size()), [&](auto i) { return shape.high * eta[i] + shift; });
    vector_exp(head(mean, y.size()), mean);
  }

  // out = a data - b mean
  void combine(double a, double b, std::span<double> out) const {
    fill_rows(out, [&](auto i) { return a * data[i] - b * mean[i]; });
  }

  RowBlock data;  // y mu^low / dispersion
  RowBlock mean;  // mu^high / dispersion
};

std::vector<Parameter> tweedie_parameters() {
  return {{.name = "dispersion", .prior = Prior::log_normal(0, 3)},
          {.name = "power", .lower = 1, .upper = 2, .initial = 1.5, .prior = Prior::beta(2, 2)}};
}

class Tweedie final : public LogLinkFamily {
 public:
  Tweedie()
      : LogLinkFamily({.name = "tweedie",
                       .parameters = tweedie_parameters(),
                       .link = FamilyTraits::Link::kLog,
                       .takes_exposure = true,
                       .separable = true}) {}

  [[nodiscard]] const char* reject(double response, double /*trials*/) const override {
    return response >= 0 && std::isfinite(response) ? nullptr : "a finite number, 0 or more";
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override {
    return std::log(response > 0 ? response : 0.1);
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, const Derivatives& out) const override {
    const TweedieShape t(parameters);
    const TweedieParts parts(rows.response, eta, t);
    parts.combine(1 / t.low, 1 / t.high, out.value);
    parts.combine(1, 1, out.first);
    parts.combine(t.low, t.high, out.second);
    parts.combine(t.low * t.low, t.high * t.high, out.third);
  }

  void kernel_slopes(const Observations& rows, std::span<const double> eta,
                     std::span<const double> parameters, int which,
                     const Derivatives& out) const override {
    const TweedieShape t(parameters);
    const TweedieParts parts(rows.response, eta, t);
    // The slope of the output whose factors are low^order and high^order.
    const auto slope = [&](int order, std::span<double> output) {
      const double a = std::pow(t.low, order);
      const double b = std::pow(t.high, order);
      if (which == 0) return parts.combine(-a / t.dispersion, -b / t.dispersion, output);
      const double a_rate = order / t.low;
      const double b_rate = order / t.high;
      fill_rows(output, [&](auto i) {
        return b * parts.mean[i] * (eta[i] + b_rate) - a * parts.data[i] * (eta[i] + a_rate);
      });
    };
    slope(-1, out.value);
    slope(0, out.first);
    slope(1, out.second);
  }

  double constant(double response, double /*trials*/, std::span<const double> parameters,
                  std::span<double> gradient) const override {
    if (response == 0) return 0;
    const TweedieShape t(parameters);
    const double shape = t.amount_shape;
    const double log_y = std::log(response);
    const double log_size = log_y - std::log(-t.low * t.dispersion);
    const double log_base = shape * log_size - std::log(t.dispersion * t.high);
    double total = 0;
    double amounts = 0;
    double shape_slope = 0;
    const double log_sum = sum_amounts(
        t.expected_amounts(log_y), shape,
        [&](double j) { return j * log_base - log_gamma(j + 1) - log_gamma(j * shape); },
        [&](double j, double share) {
          if (gradient.empty()) return;
          total += share;
          amounts += share * j;
          shape_slope += share * j * (log_size - digamma(j * shape));
        });
    if (!gradient.empty()) {
      gradient[0] = -(1 + shape) * amounts / (total * t.dispersion);
      gradient[1] =
          (amounts * (shape / t.low + 1 / t.high) - shape_slope / (t.low * t.low)) / total;
    }
    return log_sum - log_y;
  }

  double simulate(double eta, double /*trials*/, std::span<const double> parameters,
                  Random& random) const override {
    const TweedieShape t(parameters);
    const double amounts = draw_poisson(t.expected_amounts(eta), random);
    return amounts == 0 ? 0 : t.amount_scale(eta) * random.gamma(amounts * t.amount_shape);
  }

  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           std::span<const double> parameters) const override {
    if (response < 0) return 0;
    const TweedieShape t(parameters);
    const double expected = t.expected_amounts(eta);
    const double none = std::exp(-expected);
    if (response == 0 || none == 1) return none;
    const double scaled = response / t.amount_scale(eta);
    double total = 0;
    double below = 0;
    sum_amounts(
        expected, t.amount_shape,
        [&](double j) { return saturated_poisson(j) - half_deviance(j, expected); },
        [&](double j, double share) {
          total += share;
          below += share * gamma_cdf(scaled, j * t.amount_shape);
        });
    return none + (1 - none) * below / total;
  }
};

}  // namespace

FamilyPointer tweedie_family() { return std::make_shared<Tweedie>(); }

}  // namespace filbert
