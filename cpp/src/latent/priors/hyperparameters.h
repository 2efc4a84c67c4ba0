#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "filbert/parameter.h"
#include "filbert/prior.h"
#include "filbert/random.h"
#include "latent/priors/covariance_map.h"

namespace filbert {

// For terms whose covariance has its theta and its priors in a basis of their own (bar_basis.h).
struct Rebasing {
  std::vector<CovarianceMap> to_user;
  std::vector<CovarianceMap> to_terms;  // only where the term works in yet another basis
};

// The map from theta, the free hyperparameters on unconstrained scales, to the natural values of
// all parameters, with their priors. Bounds become a log (one bound) or a logit (two); a
// correlation matrix goes through its canonical partial correlations. Immutable.
class Hyperparameters {
 public:
  // `declared` have their full names ("g.sd", "g.cor(Intercept,x)") and defaults in the data's
  // units. `overrides` are the user's priors, fixed values and ties, for known keys only. Throws
  // InputError for one that does not suit its parameter.
  Hyperparameters(std::vector<Parameter> declared, const std::map<std::string, Prior>& overrides,
                  Rebasing rebasing = {});

  // The keys that `overrides` may have for these parameters.
  static std::vector<std::string> prior_keys(std::span<const Parameter> declared);

  // Every parameter, with the prior in force.
  [[nodiscard]] const std::vector<Parameter>& all() const;
  // For each element of theta, its place in all().
  [[nodiscard]] const std::vector<int>& free() const;
  [[nodiscard]] int size() const { return static_cast<int>(free().size()); }

  // Element k of theta for this value of its parameter, or 0 if it has none.
  [[nodiscard]] double unconstrained(int k, double value) const;
  [[nodiscard]] std::vector<double> initial() const;
  // Whether theta and the prior of this one of all() are in another basis than the user's.
  [[nodiscard]] bool rebased(int parameter) const;
  [[nodiscard]] const Rebasing& rebasing() const;
  // Whether elements k and k + 1 of theta are the Polar point of a ratio and an angle.
  [[nodiscard]] bool starts_polar(int k) const;
  // Moves each angle among the values of all() to within half a period of its `reference`, so that
  // they can be averaged. An empty reference changes nothing.
  void turn_towards(std::span<const double> reference, std::span<double> values) const;

  // Writes the values of all(), as they are reported or as the terms and the family take them.
  // False if one has rounded to its bound or is not finite.
  bool constrain(std::span<const double> theta, std::span<double> values) const;
  bool constrain_for_terms(std::span<const double> theta, std::span<double> values) const;
  // From the reported values of the free parameters. Throws InputError for one out of bounds.
  [[nodiscard]] std::vector<double> unconstrain(std::span<const double> free_values) const;

  // The chain rule: adds the gradient in theta, given the one in the terms' values of all().
  void pullback(std::span<const double> theta, std::span<const double> values_gradient,
                std::span<double> gradient) const;
  // The normalised log density of theta, Jacobian included; only the Jacobian where the prior is
  // Prior::Kind::kOfTerm. Adds to `gradient`, unless it is empty.
  double log_prior(std::span<const double> theta, std::span<double> gradient) const;
  // An exact draw of theta from its prior, which must nowhere be Prior::Kind::kOfTerm.
  [[nodiscard]] std::vector<double> draw(Random& random) const;

 private:
  bool constrain_in_basis(std::span<const double> theta, std::span<double> values) const;

  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

// The prior of `factor` times a parameter that has `prior`.
Prior rescaled(const Prior& prior, double factor);

}  // namespace filbert
