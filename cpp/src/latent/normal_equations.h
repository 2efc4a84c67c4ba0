#pragma once

#include "latent/structure.h"

namespace filbert {

// X' W X in the working coefficients, factorised, for steps that leave the terms out.
class NormalEquations {
 public:
  explicit NormalEquations(const Design::Structure& structure) : structure_(structure) {}

  // W is packed. Directions that these weights do not reach get a ridge at the level of rounding.
  [[nodiscard]] bool factorize(const Vector& weights);
  // (X' W X)^-1 X' by_row
  [[nodiscard]] Vector solve(const Vector& by_row) const;
  // X coefficients
  [[nodiscard]] Vector rows_of(const Vector& coefficients) const;

 private:
  const Design::Structure& structure_;
  DenseCholesky factor_;
  Matrix scratch_;
};

}  // namespace filbert
