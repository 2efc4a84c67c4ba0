#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "filbert/family.h"
#include "latent/columns.h"

// The engine's view of a likelihood. An observation reads K predictors, and l is its log
// likelihood, less a constant that is free of them. Below, V is a symmetric K by K matrix for each
// observation. A kernel is handed at most kFamilyBlock observations at once.

namespace filbert {

struct KernelTraits {
  std::vector<Parameter> modelled;    // what each predictor after the first stands for
  std::vector<Parameter> parameters;  // its hyperparameters
  int predictors = 1;
  bool has_units = false;  // the first predictor has those of the response
  bool quadratic = false;  // l is a Gaussian's, with one precision for all observations
  bool concave = true;     // in all predictors together
  bool robust = false;     // l is not concave in the first predictor, so rows can be outliers
  bool discrete = false;   // few distinct responses, so constants are computed once for each
  // How many of the first predictors can fit some responses better and better without limit.
  int separable = 0;
  int positive = -1;  // a predictor that is impossible below 0, if there is one
};

// An empty part is not wanted.
struct Expansion {
  std::span<double> value;
  Columns first;
  Symmetric second;
  Columns third;  // in each predictor alone
};

// Immutable, and shared by all threads.
class Kernel {
 public:
  explicit Kernel(KernelTraits traits) : traits_(std::move(traits)) {}
  virtual ~Kernel() = default;

  [[nodiscard]] const KernelTraits& traits() const { return traits_; }

  // A finite first predictor that fits this one observation well.
  [[nodiscard]] virtual double start(double /*response*/, double /*trials*/) const { return 0; }
  // Where constant predictors are no possible model, writes those of the simplest one, for all
  // observations, and returns true.
  virtual bool simplest_fit(const Observations& /*rows*/, std::span<const double> /*weights*/,
                            Columns /*out*/) const {
    return false;
  }

  virtual void expand(const Observations& rows, ConstColumns eta,
                      std::span<const double> parameters, const Expansion& out) const = 0;
  // out[k] is the slope in predictor k of tr(V l''). `third` is as in Expansion.  The default
  // serves one predictor.
  virtual void contract_third(const Observations& rows, ConstColumns eta,
                              std::span<const double> parameters, ConstSymmetric variances,
                              Columns out, Columns third) const;
  // The slope in one hyperparameter of l + moves' l' + tr(V l'') / 2.
  virtual void pullback(const Observations& rows, ConstColumns eta,
                        std::span<const double> parameters, int which, ConstColumns moves,
                        ConstSymmetric variances, std::span<double> out) const;
  // A diagonal stand-in for -l'' that is positive everywhere.
  virtual void positive_weight(const Observations& rows, ConstColumns eta,
                               std::span<const double> parameters, Columns out) const = 0;
  // As in Family. By default 0.
  virtual double constants(std::span<const Outcome> /*outcomes*/,
                           std::span<const double> /*parameters*/,
                           std::span<double> /*gradient*/) const {
    return 0;
  }

 private:
  KernelTraits traits_;
};

using KernelPointer = std::shared_ptr<const Kernel>;

// One factor of a response's likelihood.
struct LikelihoodFactor {
  KernelPointer kernel;
  // What the kernel sees of a response; NaN leaves the row out. Empty if it sees it as it is.
  std::function<double(double)> view = {};  // NOLINT(readability-redundant-member-init): optional
};

// A family that is more than one density of eta and its parameters.
class CompoundFamily {
 public:
  virtual ~CompoundFamily() = default;
  [[nodiscard]] virtual std::vector<LikelihoodFactor> factors(
      std::span<const int> modelled) const = 0;
};

// The likelihood of a family whose parameters at `modelled`, in rising order, have predictors. The
// factors take the predictors in turn, and the other parameters too.
std::vector<LikelihoodFactor> factors_of(const FamilyPointer& family,
                                         std::span<const int> modelled);

KernelTraits kernel_traits(const Family& family, std::span<const int> modelled);
// With all parameters as hyperparameters, it uses the family's own kernel.
KernelPointer family_kernel(FamilyPointer family);

}  // namespace filbert
