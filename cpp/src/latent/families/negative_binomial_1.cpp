// Counts with the variance mu (1 + dispersion): negative binomial, with the shape mu / dispersion.

#include <array>
#include <cmath>

#include "latent/families/log_link.h"
#include "latent/families/registry.h"

namespace filbert {
namespace {

class LinearNegativeBinomial final : public CountFamily {
 public:
  LinearNegativeBinomial()
      : CountFamily("negative_binomial_1",
                    {{.name = "dispersion",
                      .prior = Prior::log_normal(0, 2.5),
                      .boundary = Parameter::Boundary::kLower}},
                    /*concave=*/false) {}

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet log_shape = row.eta - row.parameters[0];
    return quadratic_->log_density({row.response, row.trials, row.eta, {&log_shape, 1}});
  }

  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const override {
    const std::array shape{std::exp(eta) / parameters[0]};
    return shape[0] == 0 ? 0 : quadratic_->simulate(eta, trials, shape, random);
  }
  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const override {
    const std::array shape{std::exp(eta) / parameters[0]};
    if (shape[0] == 0) return response < 0 ? 0 : 1;
    return quadratic_->cdf(response, eta, trials, shape);
  }

 private:
  FamilyPointer quadratic_ = negative_binomial_family();
};

}  // namespace

FamilyPointer negative_binomial_1_family() { return std::make_shared<LinearNegativeBinomial>(); }

}  // namespace filbert
