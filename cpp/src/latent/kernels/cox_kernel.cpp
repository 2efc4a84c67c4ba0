// With H the cumulative hazard at a row's exit, an event survives to the step before, whose hazard
// is B = H exp(-share * rise), and not to its own. So l = -B + log(1 - exp(B - H)), and a row that
// entered late gains the hazard at its entry.

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

#include "latent/families/cox.h"
#include "latent/kernels/density_kernel.h"

namespace filbert {
namespace {

// Only its log density is used, as a function of the kernel's predictors.
class CoxDensity final : public BuiltinFamily {
 public:
  CoxDensity() : BuiltinFamily({.name = "cox", .parameters = {}}) {}

  [[nodiscard]] Jet log_density(const DensityArguments& row) const override {
    const Jet late = 1 - is_less(row.response, kLate);
    const Jet outcome = row.response - kLate * late;
    const Jet event = is_less(kSurvived, outcome);
    const Jet later = is_equal(outcome, kLaterEvent);
    const Jet step = row.trials * row.parameters[0];
    const Jet hazard = where(outcome, exp(row.eta), 0);
    const Jet within = where(later, exp(row.eta + log1m_exp(-step)), hazard);
    const Jet result = where(event, within + log1m_exp(-within), 0) - hazard;
    const Jet possible = where(later * (1 - is_less(0, step)), -kOpenEnd, result);
    if (row.parameters.size() == 1) return possible;
    return possible + where(late, exp(row.eta - row.parameters[1]), 0);
  }

  [[nodiscard]] const char* reject(double /*response*/, double /*trials*/) const override {
    return nullptr;
  }
  [[nodiscard]] double start(double /*response*/, double /*trials*/) const override { return 0; }
  void mean(std::span<const double> /*eta*/, std::span<const double> /*trials*/,
            std::span<const double> /*parameters*/, std::span<double> /*out*/) const override {}
  double simulate(double /*eta*/, double /*trials*/, std::span<const double> /*parameters*/,
                  Random& /*random*/) const override {
    return 0;
  }
  [[nodiscard]] double cdf(double /*response*/, double /*eta*/, double /*trials*/,
                           std::span<const double> /*parameters*/) const override {
    return 0;
  }
};

constexpr std::array kBaselinePredictors{0, 1};

KernelTraits cox_kernel_traits(bool late_entry) {
  const int predictors = late_entry ? 3 : 2;
  return {.modelled = std::vector<Parameter>(predictors - 1, {.name = "rise", .prior = {}}),
          .parameters = {},
          .predictors = predictors,
          .concave = !late_entry,
          .separable = predictors,
          .positive = 1};
}

class CoxKernel final : public DensityKernel {
 public:
  CoxKernel(bool late_entry, std::vector<double> simplest)
      : DensityKernel(cox_kernel_traits(late_entry), std::make_shared<CoxDensity>(),
                      std::span(kBaselinePredictors).first(late_entry ? 2 : 1)),
        simplest_(std::move(simplest)) {}

  bool simplest_fit(const Observations& /*rows*/, std::span<const double> /*weights*/,
                    Columns out) const override {
    for (int k = 0; k < traits().predictors; ++k)
      std::copy_n(&simplest_[k * out.rows], out.rows, out[k].begin());
    return true;
  }

 private:
  std::vector<double> simplest_;
};

}  // namespace

KernelPointer cox_kernel(bool late_entry, std::vector<double> simplest) {
  return std::make_shared<CoxKernel>(late_entry, std::move(simplest));
}

}  // namespace filbert
