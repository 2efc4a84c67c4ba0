#include <algorithm>
#include <cmath>

#include "latent/families/log_link.h"
#include "latent/families/registry.h"
#include "latent/families/tweedie_series.h"
#include "latent/families/variates.h"

namespace filbert {
namespace {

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

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet& log_dispersion = row.parameters[0];
    const Jet log_minus_low = -softplus(-row.parameters[1]);
    const Jet log_high = -softplus(row.parameters[1]);
    const Jet log_rate = -log_high - log_dispersion;
    const Jet log_unit = log_minus_low + log_dispersion;
    const Jet positive = is_less(0, row.response);
    const Jet log_y = log(where(positive, row.response, 1));
    const Jet amounts = exp(exp(log_high) * row.eta + log_rate);
    const Jet data = exp(log_y - log_unit - exp(log_minus_low) * row.eta);
    const Jet series = tweedie_log_series(exp(-row.parameters[1]), log_y - log_unit, log_rate);
    return where(positive, series - log_y - data, 0) - amounts;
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

  double constant(double response, double trials, std::span<const double> parameters,
                  std::span<double> gradient) const override {
    const Outcome outcome{response, trials, 1};
    return constants({&outcome, 1}, parameters, gradient);
  }

  double constants(std::span<const Outcome> outcomes, std::span<const double> parameters,
                   std::span<double> gradient) const override {
    TweedieSeries series{TweedieShape(parameters)};
    double sum = 0;
    for (const auto& [y, trials, weight] : outcomes) {
      if (y > 0) sum += weight * series.constant(y, weight, gradient);
    }
    return sum;
  }

  double simulate(double eta, double /*trials*/, std::span<const double> parameters,
                  Random& random) const override {
    const TweedieShape t(parameters);
    const double amounts = draw_poisson(t.expected_amounts(eta), random);
    return amounts == 0 ? 0 : t.amount_scale(eta) * random.gamma(amounts * t.amount_shape);
  }

  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           std::span<const double> parameters) const override {
    return TweedieShape(parameters).cdf(response, eta);
  }
};

}  // namespace

FamilyPointer tweedie_family() { return std::make_shared<Tweedie>(); }

}  // namespace filbert
