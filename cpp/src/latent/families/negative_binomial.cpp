// With r the shape, a row is like y successes in y + r trials of probability p = mu / (mu + r).
// Kernel and constant each tend to the Poisson's as r grows, so nothing cancels there.

#include <algorithm>
#include <cmath>

#include "latent/families/log_link.h"
#include "latent/families/registry.h"
#include "latent/families/sigmoid.h"
#include "latent/families/variates.h"
#include "support/special.h"

namespace filbert {
namespace {

Sigmoid shifted_sigmoid(std::span<const double> eta, double shift, Sigmoid::Logs logs) {
  RowBlock storage;
  const auto x = head(storage, eta.size());
  fill_rows(x, [&](auto i) { return eta[i] - shift; });
  return {x, logs};
}

class NegativeBinomial final : public CountFamily {
 public:
  NegativeBinomial()
      : CountFamily("negative_binomial",
                    {concentration_parameter("shape", 3, Parameter::Boundary::kUpper)}) {}

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet& y = row.response;
    const Jet r = exp(row.parameters[0]);
    return y * row.eta - (y + r) * softplus(row.eta - row.parameters[0]) +
           (log_rising_excess(r, y) - log_factorial(y));
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, const Derivatives& out) const override {
    const auto y = rows.response;
    const double r = parameters[0];
    const double log_r = std::log(r);
    const Sigmoid s = shifted_sigmoid(eta, log_r, Sigmoid::logs_for(out.value));
    fill_rows(out.value, [&](auto i) {
      return y[i] * eta[i] - (y[i] + r) * (std::max(eta[i] - log_r, 0.0) + s.excess[i]);
    });
    fill_rows(out.first, [&](auto i) { return y[i] * s.q[i] - r * s.p[i]; });
    fill_rows(out.second, [&](auto i) { return -(y[i] + r) * s.p[i] * s.q[i]; });
    fill_rows(out.third, [&](auto i) { return (y[i] + r) * s.p[i] * s.q[i] * (s.p[i] - s.q[i]); });
    for_large_counts(y.first(out.value.size()), [&](auto i) {
      out.value[i] =
          -half_deviance(y[i], (y[i] + r) * s.p[i]) - half_deviance(r, (y[i] + r) * s.q[i]);
    });
  }

  void kernel_slopes(const Observations& rows, std::span<const double> eta,
                     std::span<const double> parameters, int /*which*/,
                     const Derivatives& out) const override {
    const auto y = rows.response;
    const double r = parameters[0];
    const double log_r = std::log(r);
    const double inverse = 1 / r;
    const Sigmoid s = shifted_sigmoid(eta, log_r, Sigmoid::logs_for(out.value));
    fill_rows(out.value, [&](auto i) {
      return (s.p[i] - s.excess[i]) - std::max(eta[i] - log_r, 0.0) + y[i] * inverse * s.p[i];
    });
    fill_rows(out.first, [&](auto i) { return s.p[i] * (y[i] * inverse * s.q[i] - s.p[i]); });
    fill_rows(out.second, [&](auto i) {
      return s.p[i] * s.q[i] * (y[i] * inverse * (s.q[i] - s.p[i]) - 2 * s.p[i]);
    });
    for_large_counts(y.first(out.value.size()), [&](auto i) {
      out.value[i] = -half_deviance(r, (y[i] + r) * s.q[i]) * inverse;
    });
  }

  double constant(double response, double /*trials*/, std::span<const double> parameters,
                  std::span<double> gradient) const override {
    const double y = response;
    const double r = parameters[0];
    if (y > kLargeCount) {
      if (!gradient.empty()) gradient[0] = digamma_excess(y + r) - digamma_excess(r);
      return saturated_poisson(y) + stirling_error(y + r) - stirling_error(r) -
             std::log1p(y / r) / 2;
    }
    if (!gradient.empty()) gradient[0] = log_rising_excess_slope(r, y);
    return log_rising_excess(r, y) - log_gamma(y + 1);
  }

  double simulate(double eta, double /*trials*/, std::span<const double> parameters,
                  Random& random) const override {
    const double mu = std::exp(eta) * random.gamma(parameters[0]) / parameters[0];
    return draw_poisson(mu, random);
  }
  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           std::span<const double> parameters) const override {
    if (response < 0) return 0;
    const double x = eta - std::log(parameters[0]);
    return beta_cdf(logistic(-x), logistic(x), parameters[0], std::floor(response) + 1);
  }
};

}  // namespace

FamilyPointer negative_binomial_family() { return std::make_shared<NegativeBinomial>(); }

}  // namespace filbert
