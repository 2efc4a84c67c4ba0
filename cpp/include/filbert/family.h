#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "filbert/jet.h"
#include "filbert/parameter.h"
#include "filbert/random.h"

// A family gives the distribution of a response from the linear predictor eta and its parameters.
// Each parameter is either one hyperparameter, or has a linear predictor of its own.

namespace filbert {

// Families are handed at most this many rows at once, so their scratch space fits on the stack.
inline constexpr int kFamilyBlock = 256;

// What is known of a response that may be censored: it lies above `low` and at or below `high`, or
// it is exact if they are equal. It was seen only because it lies above `entry`.
struct Bounds {
  double low;
  double high;
  double entry;
};

// Rows that have passed Family::reject. `trials` is all ones where the model has none.
struct Observations {
  std::span<const double> response;
  std::span<const double> trials;
  // Only for the families of filbert/censoring.h.
  std::span<const Bounds> bounds = {};  // NOLINT(readability-redundant-member-init): optional
};

// A response, and the total weight of the rows that have it.
struct Outcome {
  double value;
  double trials;
  double weight;
};

// l and its derivatives in eta, a value for each row. An empty span is not wanted.
struct Derivatives {
  std::span<double> value;
  std::span<double> first;
  std::span<double> second;
  std::span<double> third;
};

// What a log density is of. Each parameter is on the scale of its link: the log of its distance
// from one bound, or the logit between two.
struct DensityArguments {
  const Jet& response;
  const Jet& trials;
  const Jet& eta;
  std::span<const Jet> parameters;
  std::span<const Bounds> bounds = {};  // NOLINT(readability-redundant-member-init): optional
};

struct FamilyTraits {
  enum class Link : std::uint8_t { kIdentity, kLog, kProbability };

  std::string name;
  std::vector<Parameter> parameters;
  Link link = Link::kIdentity;  // with kIdentity, eta has the units of `Family::start`
  bool takes_trials = false;
  bool takes_exposure = false;  // log(exposure) may be added to eta
  bool quadratic = false;       // l = -(start - eta)^2 w / 2 + const, with one w for all rows
  bool concave = true;          // l'' <= 0 everywhere, in eta
  bool discrete = false;        // responses are whole numbers
  bool separable = false;       // some responses are fitted best by an infinite eta
  // The names of the responses 0, 1, ..., if they stand for categories.
  std::vector<std::string> levels = {};  // NOLINT(readability-redundant-member-init): optional
  bool takes_precisions = false;         // in place of trials: each multiplies its row's w
};

// Immutable, and shared by all threads. Derive from it for a family of your own.
class Family {
 public:
  virtual ~Family() = default;

  [[nodiscard]] virtual const FamilyTraits& traits() const = 0;

  // Null for a possible response; otherwise what it must be, such as "a whole number, 0 or more".
  [[nodiscard]] virtual const char* reject(double response, double trials) const = 0;
  // A finite eta that fits this one row well.
  [[nodiscard]] virtual double start(double response, double trials) const = 0;

  // With all constants. A family that overrides `kernel` needs it only if its parameters are to
  // have predictors.
  [[nodiscard]] virtual Jet log_density(const DensityArguments& row) const;
  // log P(Y > response) in the rows where `upper` is 1, and log P(Y <= response) where it is 0.
  // Only a continuous family that is to be censored or truncated needs it.
  [[nodiscard]] virtual Jet log_tail(const DensityArguments& row, const Jet& upper) const;

  // E[y]. Here eta may be minus infinity, for an exposure of zero.
  virtual void mean(std::span<const double> eta, std::span<const double> trials,
                    std::span<const double> parameters, std::span<double> out) const = 0;
  virtual double simulate(double eta, double trials, std::span<const double> parameters,
                          Random& random) const = 0;
  // P(Y <= response).
  [[nodiscard]] virtual double cdf(double response, double eta, double trials,
                                   std::span<const double> parameters) const = 0;
  // P(Y > time) for many rows. By default it follows from `cdf`.
  virtual void survival(double time, std::span<const double> eta, std::span<const double> trials,
                        std::span<const double> parameters, std::span<double> out) const;

  // The rest follow from the log density. Override them only where that is faster. They split it
  // as l(eta) + c: a kernel, and a constant that depends only on the response and the parameters.

  virtual void kernel(const Observations& rows, std::span<const double> eta,
                      std::span<const double> parameters, const Derivatives& out) const;
  // The derivatives of l, l' and l'' in parameter `which`. `out.third` is never wanted. By default
  // they are central differences of `kernel`, good to about nine digits.
  virtual void kernel_slopes(const Observations& rows, std::span<const double> eta,
                             std::span<const double> parameters, int which,
                             const Derivatives& out) const;
  // c for one row, by default 0. Its derivatives are written to `gradient`, which starts as zeros
  // or is empty.
  virtual double constant(double response, double trials, std::span<const double> parameters,
                          std::span<double> gradient) const;
  // The weighted sum of c, whose derivatives are added to `gradient` unless it is empty.
  virtual double constants(std::span<const Outcome> outcomes, std::span<const double> parameters,
                           std::span<double> gradient) const;
  // A stand-in for -l'' that is positive everywhere.
  virtual void positive_weight(const Observations& rows, std::span<const double> eta,
                               std::span<const double> parameters, std::span<double> out) const;
};

using FamilyPointer = std::shared_ptr<const Family>;

// A built-in family, such as "poisson". An empty link means the family's usual one. "ordinal" and
// "categorical" need the names of their levels, in order.
FamilyPointer make_family(std::string_view name, std::string_view link = {},
                          std::vector<std::string> levels = {});

// The gaussian or lognormal family, for rows that each have a precision in place of their trials.
// A row's noise variance is sigma^2 over it, or with `known` 1 over it, and then there is no sigma.
FamilyPointer with_precisions(const Family& family, bool known);

// Makes whole the values that are whole but for rounding, such as 0.28 * 25. A model does this to
// its trials, and to the response of a discrete family.
void round_counts(std::span<double> values);

}  // namespace filbert
