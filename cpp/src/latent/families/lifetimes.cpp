// Accelerated failure times: log y = eta + z / shape, where z has a standard distribution.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "latent/families/builtin.h"
#include "latent/families/registry.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// Each of these is a distribution of z. `moment` is E[exp(power z)].

struct MinimumGumbelNoise {
  static Jet log_density(const Jet& z) { return z - exp(z); }
  static Jet log_tail(const Jet& z, const Jet& upper) {
    const Jet log_above = -exp(z);
    const bool only_upper = std::ranges::count(upper.values(), 0.0) == 0;
    return only_upper ? log_above : where(upper, log_above, log1m_exp(log_above));
  }
  static double below(double z) { return -std::expm1(-std::exp(z)); }
  static void to_above(std::span<double> z) {
    vector_exp(z, z);
    fill_rows(z, [&](auto i) { return -z[i]; });
    vector_exp(z, z);
  }
  static double quantile(double p) { return std::log(-std::log1p(-p)); }
  static double moment(double power) { return std::exp(log_gamma(1 + power)); }
};

struct LogisticNoise {
  static Jet log_density(const Jet& z) { return z - 2 * softplus(z); }
  static Jet log_tail(const Jet& z, const Jet& upper) { return -softplus(where(upper, z, -z)); }
  static double below(double z) { return logistic(z); }
  static void to_above(std::span<double> z) {
    vector_exp(z, z);
    fill_rows(z, [&](auto i) { return 1 / (1 + z[i]); });
  }
  static double quantile(double p) { return std::log(p / (1 - p)); }
  static double moment(double power) {
    const double angle = std::numbers::pi * power;
    return power < 1 ? angle / std::sin(angle) : std::numeric_limits<double>::infinity();
  }
};

template <typename Noise>
class Lifetime final : public BuiltinFamily {
 public:
  explicit Lifetime(const char* name)
      : BuiltinFamily({.name = name,
                       .parameters = {{.name = "shape", .prior = Prior::log_normal(0, 1.5)}},
                       .link = FamilyTraits::Link::kLog,
                       .takes_exposure = true}) {}

  [[nodiscard]] const char* reject(double response, double /*trials*/) const override {
    return unless_positive(response);
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override {
    return std::log(response);
  }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet log_y = log(row.response);
    const Jet& log_shape = row.parameters[0];
    return Noise::log_density(exp(log_shape) * (log_y - row.eta)) + (log_shape - log_y);
  }
  [[nodiscard]] Jet log_tail(const DensityArguments& row, const Jet& upper) const override {
    return Noise::log_tail(exp(row.parameters[0]) * (log(row.response) - row.eta), upper);
  }

  void mean(std::span<const double> eta, std::span<const double> /*trials*/,
            std::span<const double> parameters, std::span<double> out) const override {
    const double moment = Noise::moment(1 / parameters[0]);
    vector_exp(eta, out);
    fill_rows(out, [&](auto i) { return out[i] > 0 ? moment * out[i] : 0; });
  }
  double simulate(double eta, double /*trials*/, std::span<const double> parameters,
                  Random& random) const override {
    return std::exp(eta + Noise::quantile(random.uniform()) / parameters[0]);
  }
  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           std::span<const double> parameters) const override {
    return response > 0 ? Noise::below(parameters[0] * (std::log(response) - eta)) : 0;
  }
  void survival(double time, std::span<const double> eta, std::span<const double> /*trials*/,
                std::span<const double> parameters, std::span<double> out) const override {
    if (time <= 0) return fill_rows(out, [](auto) { return 1.0; });
    const double log_time = std::log(time);
    fill_rows(out, [&](auto i) { return parameters[0] * (log_time - eta[i]); });
    Noise::to_above(out);
  }
};

}  // namespace

FamilyPointer weibull_family() { return std::make_shared<Lifetime<MinimumGumbelNoise>>("weibull"); }
FamilyPointer loglogistic_family() {
  return std::make_shared<Lifetime<LogisticNoise>>("loglogistic");
}

}  // namespace filbert
