#include "inference/search/effect_cumulants.h"

#include <vector>

namespace filbert {

EffectCumulants::EffectCumulants(const Laplace& laplace)
    : variance(Vector::Zero(laplace.problem.structure.offsets.back().effects)),
      third(variance),
      squares(variance) {
  const Design::Structure& structure = laplace.problem.structure;
  const Hessian& hessian = laplace.finder.hessian;
  structure.effects.add_variances(0, hessian.covariance(), as_span(variance));
  if (laplace.problem.family().traits().quadratic) return;

  const SparseMatrix& nodes = structure.latent.map();
  const SparseMatrix& effects = structure.effects.map();
  const bool with_coefficients = laplace.treatment().in_determinant == Border::kFree;
  const Matrix cross = hessian.cross_covariance().transpose();
  std::vector<double> with_row(structure.latent_size());
  for (int row = 0; row < structure.rows(); ++row) {
    structure.latent.covariance_with_row(row, hessian.covariance(), with_row);
    for (int at = nodes.starts[row]; with_coefficients && at < nodes.starts[row + 1]; ++at) {
      with_row[nodes.indices[at]] +=
          structure.fixed.row_product(row, as_span(cross.col(nodes.indices[at])));
    }
    for (int term = 0; term < structure.term_count(); ++term) {
      const SparseMatrix& design = structure.spec.terms[term].design;
      for (int at = design.starts[row]; at < design.starts[row + 1]; ++at) {
        const int effect = structure.offsets[term].effects + design.indices[at];
        double covariance = 0;
        for (int k = effects.starts[effect]; k < effects.starts[effect + 1]; ++k)
          covariance += effects.values[k] * with_row[effects.indices[k]];
        const double part = laplace.mode().third[row] * covariance * covariance * covariance;
        third[effect] += part;
        squares[effect] += part * part;
      }
    }
  }
}

}  // namespace filbert
