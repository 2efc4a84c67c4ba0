// A family of your own: Gumbel maxima about eta, whose scale has a formula too.

#include <filbert/fit.h>
#include <filbert/predictors.h>
#include <filbert/terms.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "report.h"

namespace {

using Values = std::span<const double>;

class Gumbel : public filbert::Family {
 public:
  [[nodiscard]] const filbert::FamilyTraits& traits() const override { return traits_; }
  [[nodiscard]] const char* reject(double /*response*/, double /*trials*/) const override {
    return nullptr;
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override { return response; }

  // All derivatives follow from this. A positive parameter arrives as its log.
  [[nodiscard]] filbert::Jet log_density(const filbert::DensityArguments& row) const override {
    const filbert::Jet z = (row.response - row.eta) * exp(-row.parameters[0]);
    return -row.parameters[0] - z - exp(-z);
  }

  void mean(Values eta, Values /*trials*/, Values scale, std::span<double> out) const override {
    std::ranges::transform(eta, out.begin(),
                           [&](double at) { return at + std::numbers::egamma * scale[0]; });
  }
  double simulate(double eta, double /*trials*/, Values scale,
                  filbert::Random& random) const override {
    return eta - scale[0] * std::log(-std::log(random.uniform()));
  }
  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           Values scale) const override {
    return std::exp(-std::exp((eta - response) / scale[0]));
  }

 private:
  filbert::FamilyTraits traits_{.name = "gumbel",
                                .parameters = {{.name = "scale",
                                                .prior = filbert::Prior::exponential(1),
                                                .unit = filbert::Parameter::Unit::kResponse}}};
};

}  // namespace

int main() {
  constexpr int kRivers = 50;
  constexpr int kYears = 12;
  const auto family = std::make_shared<Gumbel>();
  filbert::Random random(1);
  std::vector<int> river_of_row;
  std::vector<int> is_steep;
  filbert::Response floods;
  for (int river = 0; river < kRivers; ++river) {
    const double eta = 5 + 0.7 * random.normal();
    const double scale = river % 2 == 1 ? 1.5 : 0.5;
    for (int year = 0; year < kYears; ++year) {
      river_of_row.push_back(river);
      is_steep.push_back(river % 2);
      floods.values.push_back(family->simulate(eta, 1, {&scale, 1}, random));
    }
  }

  filbert::ModelSpec spec;
  spec.family = family;
  spec.fixed = filbert::terms::level_design(std::vector<int>(river_of_row.size()), 1);
  spec.coefficient_names = {"Intercept"};
  spec.terms.push_back(
      {"river", filbert::terms::iid(kRivers), filbert::terms::level_design(river_of_row, kRivers)});
  spec = filbert::with_formulas(
      spec, {{"scale", filbert::terms::level_design(is_steep, 2), {"flat", "steep"}}});
  return report(filbert::fit(filbert::Model(filbert::Design(spec), floods)));
}
