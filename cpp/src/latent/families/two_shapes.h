#pragma once

#include <span>

#include "latent/families/builtin.h"

// What the beta and the beta-binomial family share. With p the logistic of eta and q = 1 - p, each
// has the shapes a = precision p and b = precision q, and a kernel that is f(a) + g(b).

namespace filbert {

// A function of x for a block of rows, with its derivatives multiplied by x, x^2 and x^3, which
// keeps them finite as x falls to 0.
struct ScaledDerivatives {
  RowBlock value, first, second, third;
};

// stirling_error(x), to an absolute error near 1e-14. At order 0 it has no derivatives.
ScaledDerivatives stirling_errors(std::span<const double> x, int order = 3);

class TwoShapeFamily : public BuiltinFamily {
 public:
  using BuiltinFamily::BuiltinFamily;

  void kernel(const Observations& rows, std::span<const double> eta,
              std::span<const double> parameters, const Derivatives& out) const final;
  void kernel_slopes(const Observations& rows, std::span<const double> eta,
                     std::span<const double> parameters, int which,
                     const Derivatives& out) const final;
  void mean(std::span<const double> eta, std::span<const double> trials,
            std::span<const double> parameters, std::span<double> out) const final;

 protected:
  // f(a) from a and y; the same function is g(b), from b and n - y.
  [[nodiscard]] virtual ScaledDerivatives side(std::span<const double> shape,
                                               std::span<const double> outcome) const = 0;

 private:
  struct Sides;
};

}  // namespace filbert
