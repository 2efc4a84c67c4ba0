#pragma once

#include <vector>

#include "support/dense.h"

namespace filbert {

// A change of basis that makes columns orthonormal, in their order (Gram-Schmidt).
struct Orthonormal {
  Matrix transform;             // upper triangular
  std::vector<bool> dependent;  // on earlier columns; `transform` leaves such a column's remainder

  // From the columns' Gram matrix. A column is dependent if less than `tolerance` of its square is
  // new.
  static Orthonormal from_gram(const MatrixView& gram, double tolerance);
  // Transforms the columns in place, to a mean square of 1 or, if dependent, to zero. It copes with
  // columns far closer to dependence than a Gram matrix can show, such as powers of a calendar
  // year.
  static Orthonormal in_place(Matrix& columns);
};

}  // namespace filbert
