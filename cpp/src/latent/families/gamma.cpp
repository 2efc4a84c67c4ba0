#include <cmath>

#include "latent/families/log_link.h"
#include "latent/families/registry.h"
#include "latent/families/tails.h"
#include "support/special.h"

namespace filbert {
namespace {

// y / mu and its log.
struct GammaRatios {
  GammaRatios(std::span<const double> y, std::span<const double> eta) {
    vector_log(y, log_y);
    fill_rows(head(log_ratio, y.size()), [&](auto i) { return log_y[i] - eta[i]; });
    vector_exp(head(log_ratio, y.size()), ratio);
  }

  // Minus half the unit deviance.
  [[nodiscard]] double fit(std::size_t i) const { return log_ratio[i] - (ratio[i] - 1); }

  RowBlock log_y, log_ratio, ratio;
};

class GammaFamily final : public LogLinkFamily {
 public:
  GammaFamily()
      : LogLinkFamily(
            {.name = "gamma",
             .parameters = {concentration_parameter("shape", 3, Parameter::Boundary::kNone)},
             .link = FamilyTraits::Link::kLog,
             .takes_exposure = true}) {}

  [[nodiscard]] const char* reject(double response, double /*trials*/) const override {
    return unless_positive(response);
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override {
    return std::log(response);
  }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet shape = exp(row.parameters[0]);
    const Jet log_y = log(row.response);
    const Jet log_ratio = log_y - row.eta;
    return 0.5 * (row.parameters[0] - kLogTwoPi) - stirling_error(shape) - log_y +
           shape * (log_ratio - (exp(log_ratio) - 1));
  }
  [[nodiscard]] Jet log_tail(const DensityArguments& row, const Jet& upper) const override {
    const Jet& log_shape = row.parameters[0];
    return gamma_log_tail(log(row.response) + log_shape - row.eta, exp(log_shape), upper);
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, const Derivatives& out) const override {
    const double shape = parameters[0];
    const double normaliser = saturated_poisson(shape) + std::log(shape);
    const GammaRatios g(rows.response, eta);
    fill_rows(out.value, [&](auto i) { return normaliser - g.log_y[i] + shape * g.fit(i); });
    fill_rows(out.first, [&](auto i) { return shape * (g.ratio[i] - 1); });
    fill_rows(out.second, [&](auto i) { return -shape * g.ratio[i]; });
    fill_rows(out.third, [&](auto i) { return shape * g.ratio[i]; });
  }

  void kernel_slopes(const Observations& rows, std::span<const double> eta,
                     std::span<const double> parameters, int /*which*/,
                     const Derivatives& out) const override {
    const double normaliser = -digamma_excess(parameters[0]);
    const GammaRatios g(rows.response, eta);
    fill_rows(out.value, [&](auto i) { return normaliser + g.fit(i); });
    fill_rows(out.first, [&](auto i) { return g.ratio[i] - 1; });
    fill_rows(out.second, [&](auto i) { return -g.ratio[i]; });
  }

  double simulate(double eta, double /*trials*/, std::span<const double> parameters,
                  Random& random) const override {
    return std::exp(eta) * random.gamma(parameters[0]) / parameters[0];
  }
  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           std::span<const double> parameters) const override {
    return gamma_cdf(parameters[0] * response * std::exp(-eta), parameters[0]);
  }
};

}  // namespace

FamilyPointer gamma_family() { return std::make_shared<GammaFamily>(); }

}  // namespace filbert
