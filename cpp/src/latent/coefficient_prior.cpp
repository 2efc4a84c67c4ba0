#include "latent/coefficient_prior.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "latent/orthonormal.h"
#include "latent/priors/increasing.h"
#include "latent/problem.h"
#include "latent/row_chunks.h"
#include "latent/stacking.h"

namespace filbert {
namespace {

constexpr double kUsualWidth = 5;
// For the log or logit of a shape or a share: as wide as its default prior without a predictor.
constexpr double kParameterWidth = 2.5;
// For each row. The joint density's curvature in the log of a noise is never above a quarter.
constexpr double kAnchorWeight = 0.5;
constexpr double kAliased = 1e-11;
// How much the log prior may change over the likelihood's reach: it shifts an estimate by half as
// many sds.
constexpr double kSlightTilt = 0.1;
// Terms can leave the coefficients far less certain than a plain regression says. So its reach
// counts as at least this share of its distance.
constexpr double kLeastReach = 0.25;

// A few far rows that the likelihood ignores can make eta vast over the rows, and so the usual
// width tight. Whole doublings keep the prior the same under small changes of the data.
double default_width(const PlainRegression::Extent& plain, double scale) {
  const double reach = std::max(plain.reach, kLeastReach * plain.distance);
  const double needed = std::sqrt((plain.distance + reach / 2) * reach / kSlightTilt) / scale;
  return needed > kUsualWidth ? kUsualWidth * std::exp2(std::ceil(std::log2(needed / kUsualWidth)))
                              : kUsualWidth;
}

// Replaces the marginals of the coefficients that the user gave priors for. In the default's
// whitened space that projects their directions out, and adds the user's precision in their place.
void impose_user_priors(const Design::Structure& structure, const DenseCholesky& root,
                        CoefficientPrior& prior) {
  std::vector<int> chosen;
  for (const int coefficient : structure.estimated) {
    if (structure.coefficient_prior(coefficient) != nullptr) chosen.push_back(coefficient);
  }
  if (chosen.empty()) return;
  const auto size = static_cast<double>(prior.mean.size());
  Matrix directions(prior.mean.size(), std::ssize(chosen));
  Matrix own(std::ssize(chosen), prior.mean.size());
  Vector gaps(std::ssize(chosen));
  for (int k = 0; k < std::ssize(chosen); ++k) {
    const Prior& normal = *structure.coefficient_prior(chosen[k]);
    directions.col(k) = structure.to_coefficients.row(chosen[k]).transpose();
    own.row(k) = directions.col(k).transpose() / normal.second;
    gaps[k] = normal.first - directions.col(k).dot(prior.mean);
    root.forward(directions.col(k));
    prior.log_determinant -= 2 * std::log(normal.second);
  }
  const Matrix transform = Orthonormal::in_place(directions).transform / std::sqrt(size);
  directions /= std::sqrt(size);
  for (Eigen::Index i = 0; i < transform.rows(); ++i) {
    prior.log_determinant -= 2 * std::log(transform(i, i));
  }

  Vector move = times(directions, times(Matrix(transform.transpose()), gaps));
  root.backward(move);
  prior.mean += move;

  Matrix rest = root.lower().transpose();
  add_combinations(-1, directions, times(Matrix(directions.transpose()), rest), rest);
  prior.precision.setZero();
  add_inner_products(1, rest, rest, prior.precision);
  add_inner_products(1, own, own, prior.precision);
}

// The prior's probability that these reported coefficients increase.
double log_share_increasing(const Design::Structure& structure, const CoefficientPrior& prior,
                            int first, int count) {
  DenseCholesky root;
  if (count < 2 || !root.factorize(prior.precision)) return 0;
  Vector means(structure.fixed_values.size());
  structure.report_coefficients(as_span(prior.mean), as_span(means));
  return log_probability_increasing(
      means.segment(first, count),
      sandwich(structure.to_coefficients.middleRows(first, count), root.inverse()));
}

}  // namespace

std::vector<int> coefficients_along(const Design::Structure& structure, const Vector& direction) {
  const FixedRows& fixed = structure.fixed;
  Vector parts = times(fixed.transform(), direction);
  for (int j = 0; j < fixed.size(); ++j) parts[j] = std::abs(parts[j]) * fixed.magnitude(j);
  std::vector<int> result;
  const double visible = 1e-3 * parts.maxCoeff();
  for (int j = 0; j < fixed.size(); ++j) {
    if (parts[j] > visible) result.push_back(structure.estimated[j]);
  }
  return result;
}

CoefficientPrior::CoefficientPrior(const Problem& problem)
    : mean(Vector::Zero(problem.structure.fixed.size())),
      precision(Matrix::Zero(mean.size(), mean.size())) {
  const Design::Structure& structure = problem.structure;
  const Observed& observed = problem.observed;
  const FixedRows& fixed = structure.fixed;
  const std::span weights = observed.weights;
  Matrix no_cross;
  Matrix scratch;
  for_row_chunks(structure.rows(), 1, [&](int first, int count) {
    fixed.add_gram(first, weights.subspan(first, count), structure.latent, no_cross, precision,
                   scratch);
    fixed.add_transposed(first, weights.subspan(first, count), as_span(mean));
  });
  if (const auto& means = structure.stratum_means)
    means->centre_gram(weights, {}, no_cross, precision);
  Vector departures = Vector::Zero(fixed.size());
  if (observed.departures.size() > 0) {
    const Vector weighted = observed.departures.cwiseProduct(as_const_vector(weights));
    fixed.add_transposed(0, as_span(weighted), as_span(departures));
  }
  // Predictors that share coefficients have one factor and one scale, so the precision stays
  // symmetric when it is scaled row by row.
  Vector variances(fixed.size());
  for (int j = 0; j < fixed.size(); ++j) {
    const int segment = problem.segment_of_coefficient(j);
    const int factor = problem.layout.segments[segment].factor;
    const double total = observed.factors[factor].total_weight;
    const Parameter* parameter = problem.layout.parameter_of(segment);
    if (parameter != nullptr && !problem.layout.factors[factor].traits().discrete) {
      anchor.conservativeResizeLike(Matrix::Zero(fixed.size(), fixed.size()));
      anchor.row(j) = kAnchorWeight * precision.row(j);
    }
    precision.row(j) /= total;
    mean[j] = mean[j] * (observed.levels[segment] / total) + departures[j] / total;
    const double scale = observed.scales[segment];
    const Prior* given = structure.joint_prior(problem.layout.factors[factor].part);
    double width = default_width(problem.plain.extents[factor], scale);
    if (parameter != nullptr)
      width = parameter->unit == Parameter::Unit::kAbsolute ? kParameterWidth : kUsualWidth;
    if (given != nullptr) width = given->first;
    variances[j] = width * width * scale * scale;
  }
  // A column that vanishes on the observed rows may hold rounding error there.
  for (int j = 0; j < fixed.size(); ++j) {
    if (precision(j, j) > kAliased * kAliased) continue;
    precision.row(j).setZero();
    precision.col(j).setZero();
  }

  // The data say nothing along a dependent column, so its coefficient gets a prior of its own.
  const Orthonormal basis = Orthonormal::from_gram(precision, kAliased);
  for (int j = 0; j < fixed.size(); ++j) {
    const int index = fixed.working_index(j);
    if (!basis.dependent[index]) continue;
    aliased.push_back(
        coefficients_along(structure, flat_directions.emplace_back(basis.transform.col(index))));
    const Matrix row = fixed.magnitude(j) * fixed.transform().row(j);
    add_inner_products(1, row, row, precision);
  }

  precision.array().colwise() /= variances.array();
  mean.array() /= variances.array();
  DenseCholesky root;
  if (!root.factorize(precision)) {
    throw InputError(
        "The columns of the coefficients, or the response, are too extreme to work with. Rescale "
        "them.");
  }
  root.solve(mean);
  log_determinant = root.log_determinant();
  level = mean;
  impose_user_priors(structure, root, *this);
  for (const auto& [first, count] : cut_columns(structure.spec))
    log_determinant -= 2 * log_share_increasing(structure, *this, first, count);
}

}  // namespace filbert
