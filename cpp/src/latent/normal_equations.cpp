#include "latent/normal_equations.h"

#include "filbert/cancellation.h"
#include "latent/row_chunks.h"

namespace filbert {

bool NormalEquations::factorize(const Vector& weights) {
  constexpr double kRidge = 1e-13;
  stop_if_cancelled();
  const FixedRows& fixed = structure_.fixed;
  Matrix gram = Matrix::Zero(fixed.size(), fixed.size());
  Matrix no_cross;
  for_row_chunks(structure_.rows(), 1, [&](int row, int count) {
    fixed.add_gram(row, as_span(weights).subspan(row, count), structure_.latent, no_cross, gram,
                   scratch_);
  });
  for (const auto& [first, second, count, at] : structure_.row_layout.couplings) {
    if (at >= weights.size()) break;
    fixed.add_gram(first, second, as_span(weights).subspan(at, count), structure_.latent, no_cross,
                   gram, scratch_);
  }
  if (const auto& means = structure_.stratum_means)
    means->centre_gram(as_span(weights), {}, no_cross, gram);
  gram.diagonal().array() += kRidge * (1 + gram.diagonal().maxCoeff());
  return factor_.factorize(gram);
}

Vector NormalEquations::solve(const Vector& by_row) const {
  Vector result = Vector::Zero(structure_.fixed.size());
  structure_.fixed.add_transposed(0, as_span(by_row), as_span(result));
  factor_.solve(result);
  return result;
}

Vector NormalEquations::rows_of(const Vector& coefficients) const {
  Vector result = Vector::Zero(structure_.rows());
  structure_.fixed.add_product(0, as_span(coefficients), as_span(result));
  return result;
}

}  // namespace filbert
