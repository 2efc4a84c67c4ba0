#include "inference/hypotheses/peak_gaussian.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "inference/hypotheses/contrasts.h"
#include "inference/ml/profile.h"
#include "support/parallel.h"

// The error in a'u is that of its regression on the coefficients, plus an independent part of its
// own. The first is a contrast, and gets all that the tests of contrasts allow for.

namespace filbert {
namespace {

constexpr double kVarianceProbe = 1e-3;  // in the chart's coordinates, whose natural size is 1
// Where a variance is all the penalty's but this share, its differences are those of rounding.
constexpr double kLeastSampling = 1e-4;

// One row, padded with zeros to this size.
Vector dense_row(const SparseMatrix& matrix, int row, int size) {
  Vector result = Vector::Zero(size);
  for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at)
    result[matrix.indices[at]] = matrix.values[at];
  return result;
}

}  // namespace

PeakGaussian::PeakGaussian(const Model& model, const Fit& fit, const FitOptions& options)
    : fit_(fit),
      model_(model),
      progress_(options.run.progress),
      laplace_(model_.model().problem(), options.newton, resolve_threads(options.run.threads),
               &progress_),
      chart_(laplace_.problem, fit.peak.anchor),
      peak_(peak_of(fit, chart_, laplace_.problem)),
      latent_(model_.latent_of(fit)) {
  laplace_.treat_coefficients(Treatment::kAdjusted);
  visit(peak_.point);
}

void PeakGaussian::visit(const Vector& point) {
  const Vector x = structure().joint_vector(as_span(latent_), fit_.approximation.coefficients);
  laplace_.finder.hold_coefficients(x.tail(structure().fixed.size()));
  laplace_.finder.start_from(x);
  if (!std::isfinite(laplace_.log_marginal(as_span(chart_.theta(point)))))
    throw FitError("The model cannot be evaluated at its estimates, so a smooth has no errors.");
}

void PeakGaussian::solve(Vector& x) {
  progress_.advance(0);
  laplace_.finder.hessian.gaussian().solve(as_span(x));
}

PeakGaussian::OwnVariances PeakGaussian::own_variances(const SparseMatrix& of_latent,
                                                       std::span<const int> terms) {
  OwnVariances result{Vector(of_latent.rows), Vector(of_latent.rows)};
  Vector pull;
  for (int row = 0; row < of_latent.rows; ++row) {
    progress_.advance(0);
    const Vector weights = dense_row(of_latent, row, structure().size());
    Vector solved = weights;
    laplace_.finder.hessian.gaussian().solve(as_span(solved), Border::kHeld);
    result.whole[row] = result.sampling[row] = std::max(0.0, weights.dot(solved));
    prior().multiply(solved, pull);
    for (const int term : terms) {
      const auto own =
          Eigen::seqN(structure().offsets[term].latent, structure().layout(term).size());
      result.sampling[row] -= solved(own).dot(pull(own));
    }
  }
  return result;
}

// Satterthwaite's for the sampling part, from differences. The penalty's part is taken to move in
// proportion, as when a smoothing parameter is known. It leaves the evaluator off the maximum.
Vector PeakGaussian::own_dfs(const SparseMatrix& of_latent, const OwnVariances& variances,
                             std::span<const int> terms) {
  const int hypers = chart_.size();
  const Vector sampling = variances.sampling.cwiseMax(kLeastSampling * variances.whole);
  Matrix slopes = Matrix::Zero(sampling.size(), hypers);
  for (int k = 0; k < hypers; ++k) {
    const int term = structure().term_of(laplace_.problem.hyper.free()[k]);
    if (std::ranges::find(terms, term) != terms.end()) continue;
    visit(peak_.point + kVarianceProbe * Vector::Unit(peak_.point.size(), k));
    const Vector growth = own_variances(of_latent, {}).whole - variances.whole;
    slopes.col(k) =
        (sampling.array() > 0).select(growth.cwiseQuotient(sampling), 0) / kVarianceProbe;
  }
  const Matrix covariance = peak_.covariance().topLeftCorner(hypers, hypers);
  const Vector spreads = times(slopes, covariance).cwiseProduct(slopes).rowwise().sum();
  return (2 / spreads.array().abs()).max(1);
}

std::vector<Estimate> PeakGaussian::estimate(const SparseMatrix& of_latent,
                                             const SparseMatrix& of_coefficients,
                                             std::span<const int> terms) {
  const int working = structure().fixed.size();
  const int reported = of_coefficients.columns;
  Matrix corner(working, working);
  laplace_.finder.hessian.gaussian().border_covariance({}, as_span(corner));
  DenseCholesky covariance;
  if (!covariance.factorize(corner))
    throw FitError("The coefficients have no standard errors, and so a smooth has none.");
  const Matrix to_reported =
      structure().to_working(Matrix::Identity(reported, reported)).transpose();

  std::vector<Estimate> result;
  for (int row = 0; row < of_latent.rows; ++row) {
    Vector x = dense_row(of_latent, row, structure().size());
    Vector weights = dense_row(of_coefficients, row, reported);
    const double mean = x.head(latent_.size()).dot(latent_) +
                        weights.dot(as_const_vector(fit_.approximation.coefficients));
    solve(x);
    covariance.solve(x.tail(working));
    weights += times(to_reported, x.tail(working));
    result.emplace_back(estimate_contrast(fit_, as_span(weights))).mean = mean;
  }

  const OwnVariances variances = own_variances(of_latent, terms);
  const Vector dfs = own_dfs(of_latent, variances, terms);
  for (int row = 0; Estimate& own : result) {
    const double variance = variances.whole[row];
    const double total = own.error * own.error + variance;
    // The two parts' errors are taken to move together, as they do with the noise.
    const double spread =
        own.error * own.error / std::sqrt(own.df) + variance / std::sqrt(dfs[row++]);
    if (variance == 0) continue;
    own = {own.mean, std::sqrt(own.sd * own.sd + variance), std::sqrt(total),
           df_or_infinity((total / spread) * (total / spread))};
  }
  return result;
}

}  // namespace filbert
