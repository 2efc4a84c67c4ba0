#include <utility>

#include "filbert/terms.h"
#include "latent/terms/laplacian.h"
#include "latent/terms/shifted_determinant.h"
#include "latent/terms/weighted_sum.h"

namespace filbert::terms {

TermPointer leroux(const SparseMatrix& adjacency, const Ordering& ordering) {
  const SparseMatrix structure = laplacian(adjacency);
  const int size = structure.rows;
  std::vector<Entry> entries;
  append_piece(entries, 0, SparseMatrix::identity(size));
  append_piece(entries, 1, structure);
  const auto determinant =
      std::make_shared<const ShiftedDeterminant>(structure, std::vector(size, 1.0), ordering);

  WeightedSum sum(size, 2, entries);
  sum.layout.parameters = {sd_parameter(), mix_parameter()};
  sum.weigh = [size, determinant](std::span<const Dual> parameters, std::span<Dual> weights) {
    const Dual variance = square(parameters[0]);
    weights[0] = (1 - parameters[1]) / variance;
    weights[1] = at_least(parameters[1], kLeastShare) / variance;
    return size * logarithm(weights[1]) + (*determinant)(weights[0] / weights[1]);
  };
  return make_term(std::move(sum));
}

}  // namespace filbert::terms
