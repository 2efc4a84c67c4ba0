#include "inference/nested/conditional_marginals.h"

#include <algorithm>
#include <cmath>

#include "inference/results/skewed_mixture.h"
#include "sparse/operations.h"

// To first order, the third cumulant of a linear function f of x is sum_i(l'''_i cov(f, eta_i)^3).

namespace filbert {
namespace {

// Beyond this the expansion that gives the skewness no longer holds.
constexpr double kMostSkewness = 1.2;

void standardise(Moments& moments) {
  for (Eigen::Index k = 0; k < moments.sd.size(); ++k) {
    const double sd = moments.sd[k] = std::sqrt(std::max(moments.sd[k], 0.0));
    double& skewness = moments.skewness[k];
    skewness =
        sd * sd * sd > 0 ? std::clamp(skewness / (sd * sd * sd), -kMostSkewness, kMostSkewness) : 0;
  }
}

// The covariance of x with one reported coefficient.
Vector covariance_with_coefficient(const Laplace& laplace, int coefficient) {
  const Design::Structure& structure = laplace.problem.structure;
  const Vector loading = structure.to_coefficients.row(coefficient).transpose();
  Vector result(structure.size());
  result << times(laplace.finder.hessian.cross_covariance(), loading),
      times(laplace.finder.hessian.coefficient_covariance(), loading);
  return result;
}

double third_derivative_along(const Laplace& laplace, const Vector& by_row) {
  const RowLayout& layout = laplace.problem.layout;
  if (!layout.coupled()) return (by_row.array().cube() * laplace.mode().third.array()).sum();
  Vector outer(layout.packed);
  outer.head(layout.rows) = by_row.cwiseAbs2();
  for (const auto& [first, second, count, at] : layout.couplings)
    outer.segment(at, count) =
        by_row.segment(first, count).cwiseProduct(by_row.segment(second, count));
  Vector slopes(layout.rows);
  Vector third(layout.rows);
  Likelihood(laplace.problem, 1)
      .contract_third(as_span(laplace.mode().eta), laplace.finder.prior.family_parameters(),
                      as_span(outer), as_span(slopes), as_span(third));
  return slopes.dot(by_row);
}

void add_coefficient_cumulants(const Laplace& laplace, Vector& cumulants) {
  const Design::Structure& structure = laplace.problem.structure;
  Vector with_rows(structure.rows());
  for (const int j : structure.estimated) {
    with_rows.setZero();
    laplace.finder.prior.row_map().add_product(as_span(covariance_with_coefficient(laplace, j)),
                                               as_span(with_rows), 1);
    cumulants[j] = third_derivative_along(laplace, with_rows);
  }
}

// Adds what a term's lines bring to the variances of its effects.
void add_line_variances(const Laplace& laplace, const Matrix& covariance, Vector& variances) {
  const Design::Structure& structure = laplace.problem.structure;
  const SparseMatrix by_coefficient = transpose(structure.lines);
  for (int j = 0; j < by_coefficient.rows; ++j) {
    if (by_coefficient.starts[j] == by_coefficient.starts[j + 1]) continue;
    Vector with_effects = Vector::Zero(variances.size());
    structure.effects.add_product(0, as_span(covariance_with_coefficient(laplace, j)),
                                  as_span(with_effects));
    with_effects *= 2;
    add_product(structure.lines, as_span(covariance.col(j)), as_span(with_effects));
    for (int at = by_coefficient.starts[j]; at < by_coefficient.starts[j + 1]; ++at) {
      variances[by_coefficient.indices[at]] +=
          by_coefficient.values[at] * with_effects[by_coefficient.indices[at]];
    }
  }
}

void append(const Vector& values, std::vector<double>& all) {
  all.insert(all.end(), values.begin(), values.end());
}

void append(const Moments& moments, EffectMarginals& mixture) {
  append(moments.mean, mixture.mean);
  append(moments.sd, mixture.sd);
  append(moments.skewness, mixture.skewness);
}

}  // namespace

ConditionalMarginals::ConditionalMarginals(const Laplace& laplace, const EffectCumulants* cumulants,
                                           bool corrected) {
  const Design::Structure& structure = laplace.problem.structure;
  const bool skewed = corrected && !laplace.problem.quadratic();
  const Vector x = corrected ? Vector(laplace.mode().x + laplace.shift()) : laplace.mode().x;
  latent = x.head(structure.latent_size());

  covariance = sandwich(structure.to_coefficients, laplace.finder.hessian.coefficient_covariance());
  const Vector zeros = Vector::Zero(covariance.rows());
  coefficients = {zeros, covariance.diagonal(), zeros};
  structure.report_coefficients(as_span(x).subspan(latent.size()), as_span(coefficients.mean));
  if (skewed) add_coefficient_cumulants(laplace, coefficients.skewness);
  standardise(coefficients);
  if (cumulants == nullptr) return;

  effects = {Vector(cumulants->variance.size()), cumulants->variance,
             (skewed ? 1 : 0) * cumulants->third};
  structure.report_effects(0, as_span(x), as_span(coefficients.mean), as_span(effects.mean));
  add_line_variances(laplace, covariance, effects.sd);
  standardise(effects);
}

ConditionalMarginals marginals_here(const Job& job, bool corrected) {
  if (!job.options.summarise_effects) return {job.laplace, nullptr, corrected};
  const EffectCumulants cumulants(job.laplace);
  return {job.laplace, &cumulants, corrected};
}

void record_mixture(Job& job, std::span<const ConditionalMarginals* const> components,
                    std::span<const Vector> points, std::span<const double> weights) {
  Fit& fit = job.fit;
  EffectMarginals& coefficients = fit.approximation.coefficient_marginals = {};
  coefficients.weights = fit.effect_marginals.weights =
      fit.approximation.weights = {weights.begin(), weights.end()};
  Vector mean = Vector::Zero(components[0]->coefficients.mean.size());
  Vector latent = Vector::Zero(components[0]->latent.size());
  for (std::size_t k = 0; k < components.size(); ++k) {
    append(components[k]->coefficients, coefficients);
    append(components[k]->effects, fit.effect_marginals);
    append(points[k], fit.approximation.points);
    mean += weights[k] * components[k]->coefficients.mean;
    latent += weights[k] * components[k]->latent;
  }
  Matrix covariance = Matrix::Zero(mean.size(), mean.size());
  for (std::size_t k = 0; k < components.size(); ++k) {
    const Matrix gap = (components[k]->coefficients.mean - mean).transpose();
    covariance += weights[k] * components[k]->covariance;
    add_inner_products(weights[k], gap, gap, covariance);
  }
  fit.covariance = to_std(covariance);
  fit.approximation.coefficients = to_std(mean);
  if (job.options.summarise_effects) fit.approximation.latent = to_std(latent);
  for (int j = 0; j < mean.size(); ++j) fit.summary.push_back(summarise_mixture(coefficients, j));
}

}  // namespace filbert
