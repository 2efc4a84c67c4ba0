#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "latent/families/bounded.h"
#include "latent/families/builtin.h"
#include "latent/families/risk_sets.h"
#include "latent/kernels/kernel.h"

namespace filbert {

// Proportional hazards on the risk sets (Prentice and Gloeckler's likelihood, which is exact for
// tied times). Its parameters are coefficients: the log cumulative baseline hazard at each knot. An
// observation reads these predictors, which its times choose (see latent/baselines.h):
//   0. the log cumulative hazard at its exit, with eta;
//   1. if it has an event, the rise of the log baseline between the knots about it;
//   2. with late entry, the rise of the log baseline since its entry.
class CoxFamily final : public BuiltinFamily, public CompoundFamily, public BoundedFamily {
 public:
  CoxFamily(Response times, RiskSets sets, std::vector<std::string> strata, bool late_entry);

  [[nodiscard]] const RiskSets& risk_sets() const { return sets_; }
  [[nodiscard]] bool late_entry() const { return late_entry_; }
  [[nodiscard]] bool is_made_from(const ResponseRows& rows) const;
  // One with the same coefficients, for other times.
  [[nodiscard]] FamilyPointer remade(const ResponseRows& rows,
                                     std::span<const double> weights) const;

  [[nodiscard]] BoundedRows read(const ResponseRows& rows) const override;
  [[nodiscard]] std::vector<LikelihoodFactor> factors(std::span<const int> modelled) const override;

  [[nodiscard]] const char* reject(double /*response*/, double /*trials*/) const override {
    return nullptr;
  }
  [[nodiscard]] double start(double /*response*/, double /*trials*/) const override { return 0; }

  // The data say nothing beyond a stratum's last time, so these two are of times cut off there.
  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> parameters, std::span<double> out) const override;
  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const override;
  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const override;
  void survival(double time, std::span<const double> eta, std::span<const double> trials,
                std::span<const double> parameters, std::span<double> out) const override;

 private:
  // Consecutive steps that the mean takes as one.
  struct Stretch {
    BaselineSteps::Place place;
    double length;
  };

  [[nodiscard]] std::size_t stratum_of(double trials) const;

  Response times_;
  RiskSets sets_;
  std::vector<std::string> strata_;
  bool late_entry_;
  std::vector<std::vector<Stretch>> stretches_;  // by stratum
};

// Null for any other family.
inline const CoxFamily* as_cox(const Family& family) {
  return dynamic_cast<const CoxFamily*>(&family);
}

// What its kernel sees as a response. The trials are the share of predictor 1 that the event's own
// step takes. kLate is added for a row that entered after the first step.
enum CoxOutcome : std::uint8_t { kNeverAtRisk, kSurvived, kFirstEvent, kLaterEvent, kLate };

// `simplest` holds its predictors, one after another, with eta at 0 and the Kaplan-Meier baseline.
KernelPointer cox_kernel(bool late_entry, std::vector<double> simplest);

}  // namespace filbert
