// The Gaussian family, and the lognormal, which is the Gaussian of log y.

#include <algorithm>
#include <cmath>

#include "latent/families/builtin.h"
#include "latent/families/registry.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

class Gaussian : public BuiltinFamily {
 public:
  Gaussian(const char* name, bool takes_exposure)
      : BuiltinFamily({.name = name,
                       .parameters = {sigma_parameter()},
                       .takes_exposure = takes_exposure,
                       .quadratic = true}) {}

  [[nodiscard]] const char* reject(double response, double /*trials*/) const override {
    return unless_finite(response);
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override { return response; }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet& log_sigma = row.parameters[0];
    return -0.5 * square((row.response - row.eta) * exp(-log_sigma)) - (log_sigma + kLogTwoPi / 2);
  }
  [[nodiscard]] Jet log_tail(const DensityArguments& row, const Jet& upper) const override {
    const Jet z = (row.response - row.eta) * exp(-row.parameters[0]);
    return normal_log_cdf(where(upper, -z, z));
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, const Derivatives& out) const override {
    const auto y = rows.response;
    const double weight = 1 / (parameters[0] * parameters[0]);
    const double normaliser = -std::log(parameters[0]) - kLogTwoPi / 2;
    fill_rows(out.value,
              [&](auto i) { return normaliser - weight / 2 * (y[i] - eta[i]) * (y[i] - eta[i]); });
    fill_rows(out.first, [&](auto i) { return weight * (y[i] - eta[i]); });
    std::ranges::fill(out.second, -weight);
    std::ranges::fill(out.third, 0.0);
  }

  void kernel_slopes(const Observations& rows, std::span<const double> eta,
                     std::span<const double> parameters, int /*which*/,
                     const Derivatives& out) const override {
    const auto y = rows.response;
    const double inverse = 1 / parameters[0];
    const double cube = inverse * inverse * inverse;
    fill_rows(out.value,
              [&](auto i) { return cube * (y[i] - eta[i]) * (y[i] - eta[i]) - inverse; });
    fill_rows(out.first, [&](auto i) { return -2 * cube * (y[i] - eta[i]); });
    std::ranges::fill(out.second, 2 * cube);
  }

  void mean(std::span<const double> eta, std::span<const double> /*trials*/,
            std::span<const double> /*parameters*/, std::span<double> out) const override {
    fill_rows(out, [&](auto i) { return eta[i]; });
  }
  double simulate(double eta, double /*trials*/, std::span<const double> parameters,
                  Random& random) const override {
    return eta + parameters[0] * random.normal();
  }
  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           std::span<const double> parameters) const override {
    return normal_cdf((response - eta) / parameters[0]);
  }
};

class LogGaussian final : public Gaussian {
 public:
  LogGaussian() : Gaussian("lognormal", /*takes_exposure=*/true) {}

  [[nodiscard]] const char* reject(double response, double /*trials*/) const override {
    return unless_positive(response);
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override {
    return std::log(response);
  }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet log_y = log(row.response);
    return Gaussian::log_density({log_y, row.trials, row.eta, row.parameters}) - log_y;
  }
  [[nodiscard]] Jet log_tail(const DensityArguments& row, const Jet& upper) const override {
    return Gaussian::log_tail({log(row.response), row.trials, row.eta, row.parameters}, upper);
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, const Derivatives& out) const override {
    RowBlock logs;
    vector_log(rows.response, logs);
    Gaussian::kernel({head(logs, eta.size()), rows.trials}, eta, parameters, out);
    fill_rows(out.value, [&](auto i) { return out.value[i] - logs[i]; });
  }

  void kernel_slopes(const Observations& rows, std::span<const double> eta,
                     std::span<const double> parameters, int which,
                     const Derivatives& out) const override {
    RowBlock logs;
    vector_log(rows.response, logs);
    Gaussian::kernel_slopes({head(logs, eta.size()), rows.trials}, eta, parameters, which, out);
  }

  void mean(std::span<const double> eta, std::span<const double> /*trials*/,
            std::span<const double> parameters, std::span<double> out) const override {
    const double shift = parameters[0] * parameters[0] / 2;
    fill_rows(out, [&](auto i) { return eta[i] + shift; });
    vector_exp(out, out);
  }
  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const override {
    return std::exp(Gaussian::simulate(eta, trials, parameters, random));
  }
  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const override {
    return response > 0 ? Gaussian::cdf(std::log(response), eta, trials, parameters) : 0;
  }
};

}  // namespace

FamilyPointer gaussian_family() {
  return std::make_shared<Gaussian>("gaussian", /*takes_exposure=*/false);
}

FamilyPointer lognormal_family() { return std::make_shared<LogGaussian>(); }

}  // namespace filbert
