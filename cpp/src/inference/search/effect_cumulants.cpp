#include "inference/search/effect_cumulants.h"

#include <cmath>
#include <vector>

namespace filbert {

EffectCumulants::EffectCumulants(const Laplace& laplace)
    : variance(Vector::Zero(laplace.problem.structure.offsets.back().effects)),
      third(variance),
      squares(variance) {
  const Design::Structure& structure = laplace.problem.structure;
  const Hessian& hessian = laplace.finder.hessian;
  structure.effects.add_variances(0, hessian.covariance(), as_span(variance));
  if (laplace.problem.quadratic()) return;

  const SparseMatrix& nodes = structure.latent.map();
  const SparseMatrix& effects = structure.effects.map();
  const bool with_coefficients = laplace.treatment().in_determinant == Border::kFree;
  const Matrix cross = hessian.cross_covariance().transpose();
  std::vector<double> with_row(structure.latent_size());
  const auto find_covariances = [&](int row) {
    structure.latent.covariance_with_row(row, hessian.covariance(), with_row);
    for (int at = nodes.starts[row]; with_coefficients && at < nodes.starts[row + 1]; ++at) {
      with_row[nodes.indices[at]] +=
          structure.fixed.row_product(row, as_span(cross.col(nodes.indices[at])));
    }
  };
  const auto add_row = [&](int term, const SparseMatrix& design, int row, double row_third) {
    for (int at = design.starts[row]; at < design.starts[row + 1]; ++at) {
      const int effect = structure.offsets[term].effects + design.indices[at];
      double covariance = 0;
      for (int k = effects.starts[effect]; k < effects.starts[effect + 1]; ++k)
        covariance += effects.values[k] * with_row[effects.indices[k]];
      const double part = row_third * covariance * covariance * covariance;
      third[effect] += part;
      squares[effect] += part * part;
    }
  };
  for (int row = 0; row < structure.rows(); ++row) {
    find_covariances(row);
    for (int term = 0; term < structure.term_count(); ++term)
      add_row(term, structure.spec.terms[term].design, row, laplace.mode().third[row]);
  }
  for (int k = 0; const auto& [first, target, loading] : structure.loaded) {
    const SharedTerm& shared = structure.spec.shared[k++];
    const double cube = std::pow(laplace.finder.prior.parameters()[loading], 3);
    for (int row = 0; row < target.count; ++row) {
      find_covariances(first + row);
      add_row(shared.term, shared.design, row, cube * laplace.mode().third[target.first + row]);
    }
  }
}

}  // namespace filbert
