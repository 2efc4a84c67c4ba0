#include "inference/hypotheses/smooth_test.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "filbert/memory.h"
#include "inference/hypotheses/contrasts.h"
#include "inference/hypotheses/peak_gaussian.h"
#include "sparse/operations.h"

// After Wood (2013, Biometrika 100). With y the term's u and its lines, V their covariance and Q
// their penalty, the directions that make both diagonal are independent. In each the data have a
// share s of the precision, an eigenvalue of I - V Q. The shares add up to the effective degrees of
// freedom. The test takes the r = sum(2 s - s^2) directions with the largest shares, since the
// penalty leaves the others nearly at zero whatever the truth.

namespace filbert {
namespace {

// A direction with less of the largest eigenvalue of y's correlations is one of a constraint.
constexpr double kConstrainedVariance = 1e-12;
constexpr double kDenseCopies = 6;  // of V's size, at the most that are held at once

// V, for the term's u and then these coefficients.
Matrix covariance_of_term(PeakGaussian& gaussian, int term, std::span<const int> lines) {
  const Design::Structure& structure = gaussian.structure();
  const int first = structure.offsets[term].latent;
  const int size = structure.layout(term).size();
  const Matrix of_lines =
      structure.to_coefficients(std::vector(lines.begin(), lines.end()), Eigen::placeholders::all);
  Matrix covariance(size + of_lines.rows(), size + of_lines.rows());
  Vector x(structure.size());
  for (int j = 0; j < covariance.cols(); ++j) {
    x.setZero();
    if (j < size) {
      x[first + j] = 1;
    } else {
      x.tail(of_lines.cols()) = of_lines.row(j - size);
    }
    gaussian.solve(x);
    covariance.col(j).head(size) = x.segment(first, size);
    covariance.col(j).tail(of_lines.rows()) = times(of_lines, x.tail(of_lines.cols()));
  }
  return covariance;
}

struct SharedDirections {
  Vector shares;       // falling
  Matrix functionals;  // of y, each with a variance of 1
};

SharedDirections directions_of_term(PeakGaussian& gaussian, int term, std::span<const int> lines) {
  const TermLayout& layout = gaussian.structure().layout(term);
  const Matrix covariance = covariance_of_term(gaussian, term, lines);
  const Vector sds = covariance.diagonal().cwiseMax(0).cwiseSqrt();
  const Vector scales = (sds.array() > 0).select(sds.cwiseInverse(), 0);
  const Spectrum spectrum(scales.asDiagonal() * covariance * scales.asDiagonal());
  const Eigen::Index rank = std::min<Eigen::Index>(
      covariance.rows() - layout.constraints.rows,
      (spectrum.values.array() > kConstrainedVariance * spectrum.values.maxCoeff()).count());
  if (rank == 0) return {};
  const Vector roots = spectrum.values.tail(rank).cwiseSqrt();
  const Matrix root = (sds.asDiagonal() * spectrum.vectors.rightCols(rank) * roots.asDiagonal())
                          .topRows(layout.size());

  const auto values = gaussian.prior().values().subspan(gaussian.structure().offsets[term].values,
                                                        layout.pattern.entries());
  Matrix pulls = Matrix::Zero(root.rows(), rank);
  for (Eigen::Index k = 0; k < rank; ++k)
    add_symmetric_product(layout.pattern, values, as_span(root.col(k)), as_span(pulls.col(k)));
  const Spectrum penalty(times(Matrix(root.transpose()), pulls));
  const Matrix whitening =
      scales.asDiagonal() * spectrum.vectors.rightCols(rank) * roots.cwiseInverse().asDiagonal();
  return {(1 - penalty.values.array()).max(0).min(1), times(whitening, penalty.vectors)};
}

}  // namespace

Test test_smooth(const Model& model, const Fit& fit, int term, const FitOptions& options) {
  std::vector<int> lines = model.design().line_coefficients(term);
  std::erase(lines, -1);
  const int size = model.design().structure().layout(term).size();
  require_memory(kDenseCopies * sizeof(double) * size * size, "The test of a smooth");
  PeakGaussian gaussian(model, fit, options);
  const auto [shares, functionals] = directions_of_term(gaussian, term, lines);
  if (shares.size() == 0) return {};

  const double rank = std::max(1.0, (shares.array() * (2 - shares.array())).sum());
  const int count =
      static_cast<int>(std::min<double>(std::ceil(rank), static_cast<double>(shares.size())));
  const Design::Structure& structure = gaussian.structure();
  std::vector<Triplet> of_latent;
  std::vector<Triplet> of_lines;
  std::vector<double> counted;
  for (int k = 0; k < count; ++k) {
    counted.push_back(std::min(1.0, rank - k));
    for (int j = 0; j < size; ++j)
      of_latent.push_back({k, structure.offsets[term].latent + j, functionals(j, k)});
    for (int j = size; const int line : lines) of_lines.push_back({k, line, functionals(j++, k)});
  }
  const auto coefficients = static_cast<int>(structure.coefficient_names.size());
  Test result = test_independent(
      gaussian.estimate(SparseMatrix::from_triplets(count, structure.latent_size(), of_latent),
                        SparseMatrix::from_triplets(count, coefficients, of_lines),
                        std::array{term}),
      counted);
  result.df = shares.sum();
  return result;
}

}  // namespace filbert
