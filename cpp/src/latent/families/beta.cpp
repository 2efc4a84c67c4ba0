#include <cmath>

#include "latent/families/registry.h"
#include "latent/families/sigmoid.h"
#include "latent/families/tails.h"
#include "latent/families/two_shapes.h"
#include "latent/families/variates.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

class BetaFamily final : public TwoShapeFamily {
 public:
  BetaFamily()
      : TwoShapeFamily(
            {.name = "beta",
             .parameters = {concentration_parameter("precision", 10, Parameter::Boundary::kNone)},
             .link = FamilyTraits::Link::kProbability,
             .concave = false}) {}

  [[nodiscard]] const char* reject(double response, double /*trials*/) const override {
    return response > 0 && response < 1 ? nullptr : "strictly between 0 and 1";
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override {
    return std::log(response / (1 - response));
  }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet& log_precision = row.parameters[0];
    const Jet a = exp(log_precision - softplus(-row.eta));
    const Jet b = exp(log_precision - softplus(row.eta));
    return log_gamma(exp(log_precision)) - log_gamma(a) - log_gamma(b) +
           (a - 1) * log(row.response) + (b - 1) * log1p(-row.response);
  }
  [[nodiscard]] Jet log_tail(const DensityArguments& row, const Jet& upper) const override {
    return beta_log_tail(log(row.response), log1p(-row.response),
                         exp(row.parameters[0] - softplus(-row.eta)),
                         exp(row.parameters[0] - softplus(row.eta)), upper);
  }

  double constant(double /*response*/, double /*trials*/, std::span<const double> parameters,
                  std::span<double> gradient) const override {
    if (!gradient.empty()) gradient[0] = digamma(parameters[0]);
    return log_gamma(parameters[0]);
  }

  // The constant does not depend on the response.
  double constants(std::span<const Outcome> outcomes, std::span<const double> parameters,
                   std::span<double> gradient) const override {
    Outcome all{0.5, 1, 0};
    for (const Outcome& outcome : outcomes) all.weight += outcome.weight;
    return TwoShapeFamily::constants({&all, 1}, parameters, gradient);
  }

  // Near the Fisher information, which it meets in both tails and at a high precision.
  void positive_weight(const Observations& /*rows*/, std::span<const double> eta,
                       std::span<const double> parameters, std::span<double> out) const override {
    const Sigmoid s(eta, Sigmoid::Logs::kSkip);
    const double precision = parameters[0];
    fill_rows(out, [&](auto i) { return 1 + (precision - 2) * s.p[i] * s.q[i]; });
  }

  double simulate(double eta, double /*trials*/, std::span<const double> parameters,
                  Random& random) const override {
    return draw_beta(parameters[0] * logistic(eta), parameters[0] * logistic(-eta), random);
  }
  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           std::span<const double> parameters) const override {
    return beta_cdf(response, parameters[0] * logistic(eta), parameters[0] * logistic(-eta));
  }

 private:
  // (a - 1) log y - log_gamma(a)
  [[nodiscard]] ScaledDerivatives side(std::span<const double> a,
                                       std::span<const double> y) const override {
    RowBlock log_a, log_y;
    vector_log(a, log_a);
    vector_log(y, log_y);
    ScaledDerivatives f = stirling_errors(a);
    for (std::size_t i = 0; i < a.size(); ++i) {
      const double gain = a[i] * (log_y[i] - log_a[i]);
      f.value[i] = gain + a[i] - log_y[i] + (log_a[i] - kLogTwoPi) / 2 - f.value[i];
      f.first[i] = gain + 0.5 - f.first[i];
      f.second[i] = -a[i] - 0.5 - f.second[i];
      f.third[i] = a[i] + 1 - f.third[i];
    }
    return f;
  }
};

}  // namespace

FamilyPointer beta_family() { return std::make_shared<BetaFamily>(); }

}  // namespace filbert
