#pragma once

#include <span>

#include "latent/families/builtin.h"

namespace filbert {

// For Family::reject.
const char* unless_successes(double response, double trials);
double log_choose(double trials, double successes);

// The binomial family, less its link.
class Binomial : public BuiltinFamily {
 public:
  Binomial();

  [[nodiscard]] const char* reject(double response, double trials) const final;
  [[nodiscard]] double start(double response, double trials) const final;
  double constant(double response, double trials, std::span<const double> parameters,
                  std::span<double> gradient) const final;
  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> parameters, std::span<double> out) const override;
  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const final;
  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const final;

 protected:
  [[nodiscard]] virtual double link(double probability) const = 0;
  // The probabilities of a success and of a failure, each accurate where it is small.
  [[nodiscard]] virtual double success(double eta) const = 0;
  [[nodiscard]] virtual double failure(double eta) const = 0;

  // The log density, from the logs of those two.
  [[nodiscard]] static Jet log_density_at(const DensityArguments& row, const Jet& log_success,
                                          const Jet& log_failure);

  // A kernel writes y log(success) + (n - y) log(failure), and then calls this.
  void revise_large_counts(const Observations& rows, std::span<const double> eta,
                           std::span<double> value) const;
};

}  // namespace filbert
