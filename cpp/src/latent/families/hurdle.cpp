// A response that is 0 with the probability `zero`, the last parameter, and otherwise follows a
// family of positive values. Its likelihood is that of the zeros times that of the others.

#include <cmath>
#include <limits>
#include <utility>

#include "latent/families/builtin.h"
#include "latent/families/registry.h"
#include "latent/kernels/kernel.h"

namespace filbert {
namespace {

Parameter share_of_zeros() {
  Parameter zero = zero_parameter();
  zero.initial = 0.5;
  return zero;
}

// Whether each response is 0, where that has one probability and so reads no predictor.
class ShareKernel final : public Kernel {
 public:
  ShareKernel()
      : Kernel(
            {.modelled = {}, .parameters = {share_of_zeros()}, .predictors = 0, .discrete = true}) {
  }

  void expand(const Observations& /*rows*/, ConstColumns /*eta*/,
              std::span<const double> /*parameters*/, const Expansion& out) const override {
    fill_rows(out.value, [](auto) { return 0.0; });
  }
  void positive_weight(const Observations& /*rows*/, ConstColumns /*eta*/,
                       std::span<const double> /*parameters*/, Columns /*out*/) const override {}

  double constants(std::span<const Outcome> outcomes, std::span<const double> parameters,
                   std::span<double> gradient) const override {
    double sum = 0;
    for (const auto& [is_zero, trials, weight] : outcomes) {
      const double probability = is_zero == 1 ? parameters[0] : 1 - parameters[0];
      sum += weight * std::log(probability);
      if (!gradient.empty()) gradient[0] += weight * (2 * is_zero - 1) / probability;
    }
    return sum;
  }
};

FamilyTraits hurdle_traits(const std::string& name, FamilyTraits traits) {
  traits.name = "hurdle_" + name;
  traits.parameters.push_back(share_of_zeros());
  traits.quadratic = false;
  return traits;
}

class Hurdle final : public BuiltinFamily, public CompoundFamily {
 public:
  Hurdle(const std::string& name, FamilyPointer positive)
      : BuiltinFamily(hurdle_traits(name, positive->traits())), positive_(std::move(positive)) {}

  [[nodiscard]] const char* reject(double response, double trials) const override {
    if (response == 0 || positive_->reject(response, trials) == nullptr) return nullptr;
    return traits().discrete ? unless_count(response) : "a finite number, 0 or more";
  }
  [[nodiscard]] double start(double response, double trials) const override {
    return response == 0 ? 0 : positive_->start(response, trials);
  }

  // These two serve a censored response, whose likelihood does not fall into factors.
  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet& logit = row.parameters.back();
    return where(is_equal(row.response, 0), logit, positive_->log_density(of_positive(row))) -
           softplus(logit);
  }
  [[nodiscard]] Jet log_tail(const DensityArguments& row, const Jet& upper) const override {
    const Jet& logit = row.parameters.back();
    const Jet positive = positive_->log_tail(of_positive(row), upper);
    return where(upper, positive, log_add_exp(positive, logit)) - softplus(logit);
  }

  [[nodiscard]] std::vector<LikelihoodFactor> factors(
      std::span<const int> modelled) const override {
    const bool varies = !modelled.empty() && modelled.back() + 1 == std::ssize(traits().parameters);
    auto all = factors_of(positive_, modelled.first(modelled.size() - (varies ? 1 : 0)));
    all[0].view = [](double y) { return y == 0 ? std::numeric_limits<double>::quiet_NaN() : y; };
    all.push_back(
        {varies ? family_kernel(logit_binomial_family()) : std::make_shared<ShareKernel>(),
         [](double y) { return y == 0 ? 1.0 : 0.0; }});
    return all;
  }

  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> parameters, std::span<double> out) const override {
    positive_->mean(eta, trials, of_positive(parameters), out);
    for (double& value : out) value *= 1 - parameters.back();
  }
  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const override {
    if (random.uniform() < parameters.back()) return 0;
    return positive_->simulate(eta, trials, of_positive(parameters), random);
  }
  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const override {
    const double zero = parameters.back();
    if (response <= 0) return response < 0 ? 0 : zero;
    return zero + (1 - zero) * positive_->cdf(response, eta, trials, of_positive(parameters));
  }

 private:
  static std::span<const double> of_positive(std::span<const double> parameters) {
    return parameters.first(parameters.size() - 1);
  }
  static DensityArguments of_positive(const DensityArguments& row) {
    return {row.response, row.trials, row.eta, row.parameters.first(row.parameters.size() - 1)};
  }

  FamilyPointer positive_;
};

}  // namespace

FamilyPointer hurdle(const std::string& name, FamilyPointer positive) {
  return std::make_shared<Hurdle>(name, std::move(positive));
}

}  // namespace filbert
