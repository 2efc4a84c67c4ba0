#include "latent/strata/stratum_means.h"

#include "filbert/memory.h"
#include "sparse/operations.h"

namespace filbert {

SparseMatrix StratumMeans::reach(const StratumRows& strata, const SparseMatrix& latent) {
  const SparseMatrix sums{strata.size(), latent.rows, strata.starts, strata.members,
                          std::vector<double>(strata.members.size(), 1)};
  SparseMatrix result = product(sums, latent);
  double pairs = 0;
  for (int stratum = 0; stratum < result.rows; ++stratum) {
    const double width = result.starts[stratum + 1] - result.starts[stratum];
    pairs += width * (width + 1) / 2;
  }
  require_memory(pairs * sizeof(int), "The pairs of effects that share a stratum");
  return result;
}

StratumMeans::StratumMeans(const StratumRows& strata, const FixedRows& fixed,
                           const SparseMatrix& latent, const SparseMatrix& pattern)
    : strata_(strata), latent_(latent), reach_(reach(strata, latent)), places_(latent.entries()) {
  require_memory(8.0 * latent.rows * fixed.size(), "X within its strata");
  fixed_.setZero(latent.rows, fixed.size());
  for (int j = 0; j < fixed.size(); ++j) {
    const Vector unit = Vector::Unit(fixed.size(), j);
    fixed.add_product(0, as_span(unit), as_span(fixed_.col(j)));
  }
  for (int stratum = 0; stratum < strata.size(); ++stratum) {
    for (const int row : strata[stratum]) {
      for (int at = latent.starts[row]; at < latent.starts[row + 1]; ++at)
        places_[at] = reach_.find(stratum, latent.indices[at]);
    }
    for (int a = reach_.starts[stratum]; a < reach_.starts[stratum + 1]; ++a) {
      for (int b = reach_.starts[stratum]; b <= a; ++b)
        slots_.push_back(pattern.find(reach_.indices[a], reach_.indices[b]));
    }
  }
}

StratumMeans::Means StratumMeans::means(std::span<const double> weights) const {
  Means result{Vector::Zero(strata_.size()), Matrix::Zero(strata_.size(), fixed_.cols()),
               Vector::Zero(reach_.entries())};
  for (int stratum = 0; stratum < strata_.size(); ++stratum) {
    const auto rows = strata_[stratum];
    double total = 0;
    for (const int row : rows) total += weights[row];
    if (total == 0) continue;
    result.totals[stratum] = total;
    for (Eigen::Index j = 0; j < fixed_.cols(); ++j) {
      double sum = 0;
      for (const int row : rows) sum += weights[row] * fixed_(row, j);
      result.fixed(stratum, j) = sum / total;
    }
    if (places_.empty()) continue;
    for (const int row : rows) {
      const double share = weights[row] / total;
      for (int at = latent_.starts[row]; at < latent_.starts[row + 1]; ++at)
        result.latent[places_[at]] += share * latent_.values[at];
    }
  }
  return result;
}

void StratumMeans::centre_gram(std::span<const double> weights, std::span<double> values,
                               Matrix& cross, Matrix& corner) const {
  const Means mean = means(weights);
  if (corner.size() > 0)
    add_inner_products(-1, mean.fixed, Matrix(mean.totals.asDiagonal() * mean.fixed), corner);
  const int* slot = slots_.data();
  for (int stratum = 0; !values.empty() && stratum < strata_.size(); ++stratum) {
    for (int a = reach_.starts[stratum]; a < reach_.starts[stratum + 1]; ++a) {
      const double sum = mean.totals[stratum] * mean.latent[a];
      for (int b = reach_.starts[stratum]; b <= a; ++b) values[*slot++] -= sum * mean.latent[b];
      if (cross.size() > 0) cross.row(reach_.indices[a]) -= sum * mean.fixed.row(stratum);
    }
  }
}

// With m a stratum's mean row and q = S m, a row a gains m'q - 2 a'q.
void StratumMeans::centre_variances(std::span<const double> weights,
                                    std::span<const double> covariance, const Matrix& cross,
                                    const Matrix& corner, std::span<double> result) const {
  const Means mean = means(weights);
  Matrix of_fixed = times(mean.fixed, corner);
  Vector of_latent = Vector::Zero(reach_.entries());
  const int* slot = slots_.data();
  for (int stratum = 0; stratum < strata_.size(); ++stratum) {
    const int first = reach_.starts[stratum];
    const int count = reach_.starts[stratum + 1] - first;
    for (int a = first; a < first + count; ++a) {
      for (int b = first; b < a; ++b, ++slot) {
        of_latent[a] += covariance[*slot] * mean.latent[b];
        of_latent[b] += covariance[*slot] * mean.latent[a];
      }
      const auto with_fixed = cross.row(reach_.indices[a]);
      of_latent[a] +=
          covariance[*slot++] * mean.latent[a] + with_fixed.dot(mean.fixed.row(stratum));
      of_fixed.row(stratum) += mean.latent[a] * with_fixed;
    }
    const double of_mean = of_fixed.row(stratum).dot(mean.fixed.row(stratum)) +
                           of_latent.segment(first, count).dot(mean.latent.segment(first, count));
    for (const int row : strata_[stratum]) {
      double with_mean = fixed_.row(row).dot(of_fixed.row(stratum));
      for (int at = latent_.starts[row]; at < latent_.starts[row + 1]; ++at)
        with_mean += latent_.values[at] * of_latent[places_[at]];
      result[row] += of_mean - 2 * with_mean;
    }
  }
}

}  // namespace filbert
