// A family of your own: exponential waiting times with mean exp(eta).

#include <filbert/fit.h>
#include <filbert/terms.h>

#include <cmath>

#include "report.h"

namespace {

using Values = std::span<const double>;

class Exponential : public filbert::Family {
 public:
  Exponential() {
    traits_.name = "exponential";
    traits_.link = filbert::FamilyTraits::Link::kLog;
  }

  [[nodiscard]] const filbert::FamilyTraits& traits() const override { return traits_; }

  [[nodiscard]] const char* reject(double response, double /*trials*/) const override {
    return response > 0 && std::isfinite(response) ? nullptr : "a positive number";
  }
  [[nodiscard]] double start(double response, double /*trials*/) const override {
    return std::log(response);
  }

  // l = -eta - y exp(-eta)
  void kernel(const filbert::Observations& rows, Values eta, Values /*parameters*/,
              const filbert::Derivatives& out) const override {
    for (std::size_t i = 0; i < eta.size(); ++i) {
      const double ratio = rows.response[i] * std::exp(-eta[i]);
      if (!out.value.empty()) out.value[i] = -eta[i] - ratio;
      if (!out.first.empty()) out.first[i] = ratio - 1;
      if (!out.second.empty()) out.second[i] = -ratio;
      if (!out.third.empty()) out.third[i] = ratio;
    }
  }
  [[nodiscard]] double constant(double /*response*/, double /*trials*/, Values /*parameters*/,
                                std::span<double> /*gradient*/) const override {
    return 0;
  }

  void mean(Values eta, Values /*trials*/, Values /*parameters*/,
            std::span<double> out) const override {
    for (std::size_t i = 0; i < eta.size(); ++i) out[i] = std::exp(eta[i]);
  }
  double simulate(double eta, double /*trials*/, Values /*parameters*/,
                  filbert::Random& random) const override {
    return -std::exp(eta) * std::log(random.uniform());
  }
  [[nodiscard]] double cdf(double response, double eta, double /*trials*/,
                           Values /*parameters*/) const override {
    return -std::expm1(-response * std::exp(-eta));
  }

 private:
  filbert::FamilyTraits traits_;
};

}  // namespace

int main() {
  constexpr int kClinics = 50;
  constexpr int kRowsPerClinic = 12;
  const auto family = std::make_shared<Exponential>();
  filbert::Random random(1);
  std::vector<int> clinic_of_row;
  filbert::Response waits;
  for (int clinic = 0; clinic < kClinics; ++clinic) {
    const double eta = 2 + 0.7 * random.normal();
    for (int row = 0; row < kRowsPerClinic; ++row) {
      clinic_of_row.push_back(clinic);
      waits.values.push_back(family->simulate(eta, 1, {}, random));
    }
  }

  filbert::ModelSpec spec;
  spec.family = family;
  spec.fixed = filbert::terms::level_design(std::vector<int>(clinic_of_row.size()), 1);
  spec.coefficient_names = {"Intercept"};
  spec.terms.push_back({"clinic", filbert::terms::iid(kClinics),
                        filbert::terms::level_design(clinic_of_row, kClinics)});
  return report(filbert::fit(filbert::Model(filbert::Design(spec), waits)));
}
