#pragma once

#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "latent/families/builtin.h"
#include "support/vector_math.h"

namespace filbert {

// A family with the mean exp(eta).
class LogLinkFamily : public BuiltinFamily {
 public:
  using BuiltinFamily::BuiltinFamily;

  void mean(std::span<const double> eta, std::span<const double> /*trials*/,
            std::span<const double> /*parameters*/, std::span<double> out) const final {
    vector_exp(eta, out);
  }
};

// One whose response is a count.
class CountFamily : public LogLinkFamily {
 public:
  CountFamily(const char* name, std::vector<Parameter> parameters, bool concave = true)
      : LogLinkFamily({.name = name,
                       .parameters = std::move(parameters),
                       .link = FamilyTraits::Link::kLog,
                       .takes_exposure = true,
                       .concave = concave,
                       .discrete = true,
                       .separable = true}) {}

  [[nodiscard]] const char* reject(double response, double /*trials*/) const final {
    return unless_count(response);
  }
  [[nodiscard]] double start(double response, double /*trials*/) const final {
    return std::log(response + 0.5);
  }
};

}  // namespace filbert
