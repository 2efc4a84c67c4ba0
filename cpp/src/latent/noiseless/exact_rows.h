#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "latent/observed.h"
#include "latent/priors/hyperparameters.h"
#include "latent/structure.h"

// With a sigma of 0 the responses are linear equations in x. Each is solved for one element of a
// term, its pivot. That leaves x = x0 + T z, where z has the free elements of u and the
// coefficients. The density of the responses and z is the prior's at x, over the determinant of the
// pivots' columns of Z.

namespace filbert {

class ExactRows {
 public:
  // Null unless a family's noise is fixed at 0. Throws InputError if no term can take its place.
  static std::shared_ptr<const ExactRows> of(const Design::Structure& structure,
                                             const Observed& observed,
                                             const Hyperparameters& hyper);
  ExactRows(const Design::Structure& structure, const Observed& observed);

  // Moves the pivots so that the linear predictor equals the response in every row that counts.
  void meet(std::span<double> x) const;

  const Design::Structure& structure;
  // Row by latent element: the move of the pivots that raises this row by 1, and no other.
  SparseMatrix directions;
  double log_pivots = 0;  // the log of that determinant's size

  SparseMatrix from_free;    // T, from the free elements to u
  Matrix from_coefficients;  // and from the coefficients, transposed
  SparseMatrix reach;        // the pattern of H's lower triangle times `from_free`
  std::optional<GaussianStructure> free;

 private:
  std::vector<int> choose_pivots(std::span<const double> weights);
  void leave_free(std::span<const int> pivots);

  Vector targets_;  // the responses on the scale of eta, less the offset
};

}  // namespace filbert
