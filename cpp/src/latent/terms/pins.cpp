#include "latent/terms/pins.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "latent/terms/matrices.h"
#include "sparse/cholesky.h"

namespace filbert::terms {

// Every null vector breaks some constraint, so one step of inverse iteration from the constraints
// gives vectors that span them all. Gaussian elimination then finds elements that tell those
// vectors apart.
std::vector<int> choose_pins(const SparseMatrix& precision, const SparseMatrix& constraints,
                             const Ordering& ordering) {
  constexpr double kShift = 1e-9;
  const std::size_t size = precision.rows;
  std::vector<double> shifted = precision.values;
  for (std::size_t i = 0; i < size; ++i) {
    double& diagonal = shifted[precision.starts[i + 1] - 1];
    diagonal += kShift * (diagonal > 0 ? diagonal : 1);
  }
  Cholesky factor{SymbolicFactor(precision, ordering)};
  if (!factor.factorize(shifted)) return {};

  require_memory(8.0 * precision.rows * constraints.rows, "Solving for the constraints");
  std::vector<double> vectors(size * constraints.rows);
  for (const auto& [row, column, value] : triplets_of(constraints)) {
    vectors[row * size + column] = value;
  }
  factor.forward(vectors, constraints.rows);
  factor.backward(vectors, constraints.rows);

  std::vector<int> pins;
  for (std::size_t first = 0; first < vectors.size(); first += size) {
    const auto pivot = std::span(vectors).subspan(first, size);
    const auto pin =
        std::ranges::max_element(pivot, {}, [](double x) { return std::abs(x); }) - pivot.begin();
    if (pivot[pin] == 0) throw InputError("The rows of gmrf's constraints must be independent.");
    pins.push_back(static_cast<int>(pin));
    for (std::size_t other = first + size; other < vectors.size(); other += size) {
      const double ratio = vectors[other + pin] / pivot[pin];
      if (ratio == 0) continue;
      for (std::size_t i = 0; i < size; ++i) vectors[other + i] -= ratio * pivot[i];
      vectors[other + pin] = 0;
    }
  }
  return pins;
}

}  // namespace filbert::terms
