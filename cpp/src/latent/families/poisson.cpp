#include <cmath>

#include "latent/families/log_link.h"
#include "latent/families/registry.h"
#include "latent/families/variates.h"
#include "support/special.h"

namespace filbert {
namespace {

class Poisson final : public CountFamily {
 public:
  Poisson() : CountFamily("poisson", {}) {}

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    return row.response * row.eta - exp(row.eta) - log_factorial(row.response);
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> /*parameters*/, const Derivatives& out) const override {
    const auto y = rows.response;
    RowBlock mu;
    vector_exp(eta, mu);
    fill_rows(out.value, [&](auto i) { return y[i] * eta[i] - mu[i]; });
    fill_rows(out.first, [&](auto i) { return y[i] - mu[i]; });
    fill_rows(out.second, [&](auto i) { return -mu[i]; });
    fill_rows(out.third, [&](auto i) { return -mu[i]; });
    for_large_counts(y.first(out.value.size()),
                     [&](auto i) { out.value[i] = -half_deviance(y[i], mu[i]); });
  }

  double constant(double response, double /*trials*/, std::span<const double> /*parameters*/,
                  std::span<double> /*gradient*/) const override {
    return response > kLargeCount ? saturated_poisson(response) : -log_gamma(response + 1);
  }

  double simulate(double eta, double /*trials*/, std::span<const double> /*parameters*/,
                  Random& random) const override {
    return draw_poisson(std::exp(eta), random);
  }
  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           std::span<const double> /*parameters*/) const override {
    return response < 0 ? 0 : gamma_tail(std::exp(eta), std::floor(response) + 1);
  }
};

}  // namespace

FamilyPointer poisson_family() { return std::make_shared<Poisson>(); }

}  // namespace filbert
