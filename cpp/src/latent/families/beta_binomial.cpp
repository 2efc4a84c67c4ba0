#include <algorithm>
#include <cmath>

#include "latent/families/binomial.h"
#include "latent/families/registry.h"
#include "latent/families/sigmoid.h"
#include "latent/families/two_shapes.h"
#include "latent/families/variates.h"
#include "support/special.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// log(a (a + 1) ... (a + count - 1))
double log_rising(double a, double count) {
  return log_rising_excess(a, count) + count * std::log(a);
}

// P(Y <= y), term by term.
double beta_binomial_sum(double y, double n, double a, double b) {
  double log_mass = log_rising(b, n) - log_rising(a + b, n);
  double sum = std::exp(log_mass);
  for (int k = 0; k < y; ++k) {
    log_mass += std::log((n - k) * (a + k) / ((k + 1) * (b + (n - k - 1))));
    sum += std::exp(log_mass);
  }
  return std::min(sum, 1.0);
}

class BetaBinomial final : public TwoShapeFamily {
 public:
  BetaBinomial()
      : TwoShapeFamily(
            {.name = "beta_binomial",
             .parameters = {concentration_parameter("precision", 10, Parameter::Boundary::kUpper)},
             .link = FamilyTraits::Link::kProbability,
             .takes_trials = true,
             .concave = false,
             .discrete = true,
             .separable = true}) {}

  [[nodiscard]] const char* reject(double response, double trials) const override {
    return unless_successes(response, trials);
  }
  [[nodiscard]] double start(double response, double trials) const override {
    return std::log((response + 0.5) / (trials - response + 0.5));
  }

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet& log_precision = row.parameters[0];
    const auto side = [&](const Jet& count, const Jet& log_share) {
      return log_rising_excess(exp(log_precision + log_share), count) + count * log_share -
             log_factorial(count);
    };
    return side(row.response, -softplus(-row.eta)) +
           side(row.trials - row.response, -softplus(row.eta)) - side(row.trials, 0);
  }

  double constant(double response, double trials, std::span<const double> parameters,
                  std::span<double> gradient) const override {
    const double precision = parameters[0];
    if (!gradient.empty())
      gradient[0] = -log_rising_excess_slope(precision, trials) - trials / precision;
    return log_choose(trials, response) - log_rising(precision, trials);
  }

  // The weight of the quasi-likelihood.
  void positive_weight(const Observations& rows, std::span<const double> eta,
                       std::span<const double> parameters, std::span<double> out) const override {
    const Sigmoid s(eta, Sigmoid::Logs::kSkip);
    const auto n = rows.trials;
    const double precision = parameters[0];
    fill_rows(
        out, [&](auto i) { return n[i] * s.p[i] * s.q[i] * (precision + 1) / (precision + n[i]); });
  }

  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const override {
    const double p =
        draw_beta(parameters[0] * logistic(eta), parameters[0] * logistic(-eta), random);
    return draw_binomial(trials, p, random);
  }

  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const override {
    constexpr double kLongestSum = 5000;
    const double y = std::floor(response);
    const double n = trials;
    if (y < 0 || y >= n) return y < 0 ? 0 : 1;
    const double a = parameters[0] * logistic(eta);
    const double b = parameters[0] * logistic(-eta);
    if (std::min(y, n - y) > kLongestSum) {  // the beta distribution with the same two moments
      const double shrink = (n - 1) / (parameters[0] + n);
      return beta_cdf((y + 0.5) / n, shrink * a, shrink * b);
    }
    return 2 * y < n ? beta_binomial_sum(y, n, a, b) : 1 - beta_binomial_sum(n - y - 1, n, b, a);
  }

 private:
  // log_gamma(a + y) - log_gamma(a), in a form that holds up to the binomial limit.
  [[nodiscard]] ScaledDerivatives side(std::span<const double> a,
                                       std::span<const double> y) const override {
    RowBlock storage, log_ratio;
    const auto sum = head(storage, a.size());
    fill_rows(sum, [&](auto i) { return a[i] + y[i]; });
    fill_rows(head(log_ratio, a.size()), [&](auto i) { return y[i] / a[i]; });
    vector_log1p(head(log_ratio, a.size()), log_ratio);
    const ScaledDerivatives top = stirling_errors(sum);
    ScaledDerivatives f = stirling_errors(a);
    vector_log(sum, sum);
    for (std::size_t i = 0; i < a.size(); ++i) {
      const double rho = a[i] / (a[i] + y[i]);
      f.value[i] = (a[i] - 0.5) * log_ratio[i] + y[i] * (sum[i] - 1) + (top.value[i] - f.value[i]);
      f.first[i] = a[i] * log_ratio[i] + rho * (top.first[i] - 0.5) - (f.first[i] - 0.5);
      f.second[i] = -y[i] * rho + rho * rho * (top.second[i] + 0.5) - (f.second[i] + 0.5);
      f.third[i] = y[i] * rho * (1 + rho) + rho * rho * rho * (top.third[i] - 1) - (f.third[i] - 1);
    }
    return f;
  }
};

}  // namespace

FamilyPointer beta_binomial_family() { return std::make_shared<BetaBinomial>(); }

}  // namespace filbert
