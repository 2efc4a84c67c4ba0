#include "latent/families/binomial.h"

#include <algorithm>
#include <cmath>

#include "latent/families/registry.h"
#include "latent/families/sigmoid.h"
#include "latent/families/variates.h"
#include "support/special.h"

namespace filbert {
namespace {

bool both_outcomes_large(double y, double n) { return std::min(y, n - y) > kLargeCount; }

class LogitBinomial final : public Binomial {
 public:
  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    return log_density_at(row, -softplus(-row.eta), -softplus(row.eta));
  }

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> /*parameters*/, const Derivatives& out) const override {
    const auto y = rows.response;
    const auto n = rows.trials;
    const Sigmoid s(eta, Sigmoid::logs_for(out.value));
    fill_rows(out.value, [&](auto i) {
      return std::min(y[i] * eta[i], (y[i] - n[i]) * eta[i]) - n[i] * s.excess[i];
    });
    fill_rows(out.first, [&](auto i) { return y[i] * s.q[i] - (n[i] - y[i]) * s.p[i]; });
    fill_rows(out.second, [&](auto i) { return -n[i] * s.p[i] * s.q[i]; });
    fill_rows(out.third, [&](auto i) { return n[i] * s.p[i] * s.q[i] * (s.p[i] - s.q[i]); });
    revise_large_counts(rows, eta, out.value);
  }

  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> /*parameters*/, std::span<double> out) const override {
    logit_mean(eta, trials, out);
  }

 private:
  [[nodiscard]] double link(double p) const override { return std::log(p / (1 - p)); }
  [[nodiscard]] double success(double eta) const override { return logistic(eta); }
  [[nodiscard]] double failure(double eta) const override { return logistic(-eta); }
};

}  // namespace

const char* unless_successes(double response, double trials) {
  if (unless_count(trials) != nullptr) return "a count out of a whole number of trials";
  if (unless_count(response) == nullptr && response <= trials) return nullptr;
  return trials == 1 ? "0 or 1, or else a count out of its trials"
                     : "a whole number from 0 to its trials";
}

double log_choose(double trials, double successes) {
  if (successes == 0 || successes == trials) return 0;
  return -std::log(trials + 1) - log_beta(successes + 1, trials - successes + 1);
}

Binomial::Binomial()
    : BuiltinFamily({.name = "binomial",
                     .parameters = {},
                     .link = FamilyTraits::Link::kProbability,
                     .takes_trials = true,
                     .discrete = true,
                     .separable = true}) {}

const char* Binomial::reject(double response, double trials) const {
  return unless_successes(response, trials);
}

double Binomial::start(double response, double trials) const {
  return link((response + 0.5) / (trials + 1));
}

void Binomial::revise_large_counts(const Observations& rows, std::span<const double> eta,
                                   std::span<double> value) const {
  for_large_counts(rows.response.first(value.size()), [&](auto i) {
    const double y = rows.response[i];
    const double n = rows.trials[i];
    if (!both_outcomes_large(y, n)) return;
    const double loss =
        half_deviance(y, n * success(eta[i])) + half_deviance(n - y, n * failure(eta[i]));
    if (std::isfinite(loss)) {
      value[i] = -loss;
    } else {  // a probability has underflowed, but its log has not
      value[i] -= y * std::log(y / n) + (n - y) * std::log1p(-y / n);
    }
  });
}

Jet Binomial::log_density_at(const DensityArguments& row, const Jet& log_success,
                             const Jet& log_failure) {
  const Jet failures = row.trials - row.response;
  return row.response * log_success + failures * log_failure +
         (log_factorial(row.trials) - log_factorial(row.response) - log_factorial(failures));
}

double Binomial::constant(double response, double trials, std::span<const double> /*parameters*/,
                          std::span<double> /*gradient*/) const {
  if (!both_outcomes_large(response, trials)) return log_choose(trials, response);
  return saturated_poisson(response) + saturated_poisson(trials - response) -
         saturated_poisson(trials);
}

void Binomial::mean(std::span<const double> eta, std::span<const double> trials,
                    std::span<const double> /*parameters*/, std::span<double> out) const {
  fill_rows(out, [&](auto i) { return trials[i] * success(eta[i]); });
}

double Binomial::simulate(double eta, double trials, std::span<const double> /*parameters*/,
                          Random& random) const {
  return draw_binomial(trials, success(eta), random);
}

double Binomial::cdf(double response, double eta, double trials,
                     std::span<const double> /*parameters*/) const {
  const double y = std::floor(response);
  if (y < 0) return 0;
  return y >= trials ? 1 : beta_cdf(failure(eta), success(eta), trials - y, y + 1);
}

FamilyPointer logit_binomial_family() { return std::make_shared<LogitBinomial>(); }

}  // namespace filbert
