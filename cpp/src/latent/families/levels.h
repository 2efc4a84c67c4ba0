#pragma once

#include <span>
#include <string>
#include <vector>

#include "latent/families/builtin.h"
#include "latent/kernels/kernel.h"

namespace filbert {

// A family whose response is one of its levels, counted from 0. Its parameters are never
// hyperparameters: they are the coefficients that cut an ordered scale, or else the predictors of
// the levels after the first two.
class LevelFamily : public BuiltinFamily, public CompoundFamily {
 public:
  LevelFamily(const char* name, std::vector<std::string> levels, bool ordered);

  [[nodiscard]] bool ordered() const { return ordered_; }
  [[nodiscard]] int size() const { return static_cast<int>(traits().levels.size()); }

  // Writes the probability of each level.
  virtual void probabilities(double eta, std::span<const double> parameters,
                             std::span<double> out) const = 0;

  [[nodiscard]] const char* reject(double response, double trials) const final;
  [[nodiscard]] double start(double /*response*/, double /*trials*/) const final { return 0; }
  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> parameters, std::span<double> out) const final;
  double simulate(double eta, double trials, std::span<const double> parameters,
                  Random& random) const final;
  [[nodiscard]] double cdf(double response, double eta, double trials,
                           std::span<const double> parameters) const final;

 private:
  bool ordered_;
};

inline constexpr int kMostLevels = 100;

// Null for any other family.
inline const LevelFamily* with_levels(const Family& family) {
  return dynamic_cast<const LevelFamily*>(&family);
}

}  // namespace filbert
