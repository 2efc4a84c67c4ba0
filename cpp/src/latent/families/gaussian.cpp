// The Gaussian family, and the lognormal, which is the Gaussian of log y.

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "latent/families/builtin.h"
#include "latent/families/registry.h"
#include "support/special.h"
#include "support/text.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

enum class NoiseKind : std::uint8_t {
  kCommon,    // its variance is sigma^2
  kRelative,  // sigma^2 over the row's precision
  kKnown,     // 1 over that
};

FamilyTraits gaussian_traits(const char* name, bool takes_exposure, NoiseKind noise) {
  FamilyTraits traits{.name = name,
                      .parameters = {},
                      .takes_exposure = takes_exposure,
                      .quadratic = true,
                      .takes_precisions = noise != NoiseKind::kCommon};
  if (noise != NoiseKind::kKnown)
    traits.parameters.emplace_back(sigma_parameter()).may_vanish = true;
  return traits;
}

double sigma_of(std::span<const double> parameters) {
  return parameters.empty() ? 1 : parameters[0];
}

class Gaussian : public BuiltinFamily {
 public:
  explicit Gaussian(NoiseKind noise, const char* name = "gaussian", bool takes_exposure = false)
      : BuiltinFamily(gaussian_traits(name, takes_exposure, noise)) {}

  [[nodiscard]] const char* reject(double response, double precision) const override {
    if (!(precision >= 0 && std::isfinite(precision))) return "of a finite precision, 0 or more,";
    return unless_finite(response);
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override { return response; }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const auto at = [&](const Jet& log_sd) {
      return -0.5 * square((row.response - row.eta) * exp(-log_sd)) - (log_sd + kLogTwoPi / 2);
    };
    if (!traits().takes_precisions) return at(row.parameters[0]);
    const Jet own = -0.5 * log(row.trials);
    return at(row.parameters.empty() ? own : own + row.parameters[0]);
  }
  [[nodiscard]] Jet log_tail(const DensityArguments& row, const Jet& upper) const override {
    const Jet z = (row.response - row.eta) * exp(-row.parameters[0]);
    return normal_log_cdf(where(upper, -z, z));
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, const Derivatives& out) const override {
    const auto y = rows.response;
    // Without noise the engine holds eta at y, and only the normal's constant is left here.
    const double sigma = sigma_of(parameters);
    const double weight = sigma == 0 ? 0 : 1 / (sigma * sigma);
    const double normaliser = (sigma == 0 ? 0 : -std::log(sigma)) - kLogTwoPi / 2;
    with_weights(rows, weight, [&](const auto& w) {
      fill_rows(out.value,
                [&](auto i) { return normaliser - w(i) / 2 * (y[i] - eta[i]) * (y[i] - eta[i]); });
      fill_rows(out.first, [&](auto i) { return w(i) * (y[i] - eta[i]); });
      fill_rows(out.second, [&](auto i) { return -w(i); });
    });
    std::ranges::fill(out.third, 0.0);
  }

  void kernel_slopes(const Observations& rows, std::span<const double> eta,
                     std::span<const double> parameters, int /*which*/,
                     const Derivatives& out) const override {
    const auto y = rows.response;
    const double inverse = parameters[0] == 0 ? 0 : 1 / parameters[0];
    with_weights(rows, inverse * inverse * inverse, [&](const auto& cube) {
      fill_rows(out.value,
                [&](auto i) { return cube(i) * (y[i] - eta[i]) * (y[i] - eta[i]) - inverse; });
      fill_rows(out.first, [&](auto i) { return -2 * cube(i) * (y[i] - eta[i]); });
      fill_rows(out.second, [&](auto i) { return 2 * cube(i); });
    });
  }

  double constant(double /*response*/, double precision, std::span<const double> /*parameters*/,
                  std::span<double> /*gradient*/) const override {
    return traits().takes_precisions ? std::log(precision) / 2 : 0;
  }

  void mean(std::span<const double> eta, std::span<const double> /*trials*/,
            std::span<const double> /*parameters*/, std::span<double> out) const override {
    fill_rows(out, [&](auto i) { return eta[i]; });
  }
  double simulate(double eta, double precision, std::span<const double> parameters,
                  Random& random) const override {
    return eta + sd(precision, parameters) * random.normal();
  }
  [[nodiscard]] double cdf(double response, double eta, double precision,
                           std::span<const double> parameters) const override {
    return normal_cdf((response - eta) / sd(precision, parameters));
  }

 private:
  [[nodiscard]] double sd(double precision, std::span<const double> parameters) const {
    return sigma_of(parameters) / (traits().takes_precisions ? std::sqrt(precision) : 1);
  }

  // Calls body(w), where w(i) is `common` times any precision of row i.
  template <typename Body>
  void with_weights(const Observations& rows, double common, const Body& body) const {
    if (!traits().takes_precisions) return body([common](std::size_t) { return common; });
    body([common, own = rows.trials](std::size_t i) { return common * own[i]; });
  }
};

class LogGaussian final : public Gaussian {
 public:
  explicit LogGaussian(NoiseKind noise) : Gaussian(noise, "lognormal", /*takes_exposure=*/true) {}

  [[nodiscard]] const char* reject(double response, double precision) const override {
    const char* broken = unless_positive(response);
    return broken != nullptr ? broken : Gaussian::reject(response, precision);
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

  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> parameters, std::span<double> out) const override {
    const double shift = sigma_of(parameters) * sigma_of(parameters) / 2;
    const bool by_row = traits().takes_precisions;
    fill_rows(out, [&](auto i) { return eta[i] + (by_row ? shift / trials[i] : shift); });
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

FamilyPointer gaussian_family() { return std::make_shared<Gaussian>(NoiseKind::kCommon); }

FamilyPointer lognormal_family() { return std::make_shared<LogGaussian>(NoiseKind::kCommon); }

FamilyPointer with_precisions(const Family& family, bool known) {
  const NoiseKind noise = known ? NoiseKind::kKnown : NoiseKind::kRelative;
  if (dynamic_cast<const LogGaussian*>(&family) != nullptr)
    return std::make_shared<LogGaussian>(noise);
  if (dynamic_cast<const Gaussian*>(&family) != nullptr) return std::make_shared<Gaussian>(noise);
  throw InputError(text(known ? "se" : "precision_weights",
                        " needs the gaussian or lognormal family, not ", family.traits().name,
                        "."));
}

}  // namespace filbert
