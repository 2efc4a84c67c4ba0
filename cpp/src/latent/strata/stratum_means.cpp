#include "latent/strata/stratum_means.h"

#include <algorithm>
#include <utility>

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

// With N a stratum's total, p its shares and c the covariance of its centred rows, that is
//
//     N^2 E[c_ij^3] / 12 - N (E[c_ii^2] - E[c_ii]^2 - 2 E[c_ij^2]) / 8,  for i and j drawn by p
double StratumMeans::next_laplace_term(std::span<const double> expected,
                                       std::span<const double> covariance) const {
  constexpr int kLargestExamined = 100;  // the work is cubic in a stratum's rows and effects
  const Means mean = means(expected);
  double sum = 0;
  const int* next = slots_.data();
  for (int stratum = 0; stratum < strata_.size(); ++stratum) {
    const auto rows = strata_[stratum];
    const int first = reach_.starts[stratum];
    const Eigen::Index count = reach_.starts[stratum + 1] - first;
    const int* slot = std::exchange(next, next + count * (count + 1) / 2);
    const double total = mean.totals[stratum];
    if (total == 0 || count == 0 || std::max(count, std::ssize(rows)) > kLargestExamined) continue;
    Matrix of_effects(count, count);
    for (int a = 0; a < count; ++a) {
      for (int b = 0; b <= a; ++b) of_effects(a, b) = of_effects(b, a) = covariance[*slot++];
    }
    Matrix centred = -mean.latent.segment(first, count).transpose().replicate(std::ssize(rows), 1);
    Vector p(centred.rows());
    for (int i = 0; const int row : rows) {
      for (int at = latent_.starts[row]; at < latent_.starts[row + 1]; ++at)
        centred(i, places_[at] - first) += latent_.values[at];
      p[i++] = expected[row] / total;
    }
    const Eigen::ArrayXXd c = sandwich(centred, of_effects);
    const Eigen::ArrayXXd pairs = p.lazyProduct(p.transpose());
    const Vector own = c.matrix().diagonal();
    const double fourth =
        p.dot(own.cwiseAbs2()) - p.dot(own) * p.dot(own) - 2 * (pairs * c.square()).sum();
    sum += total * (total * (pairs * c.cube()).sum() / 12 - fourth / 8);
  }
  return sum;
}

}  // namespace filbert
