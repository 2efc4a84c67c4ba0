#pragma once

#include <span>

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

}  // namespace filbert
