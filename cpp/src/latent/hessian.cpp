#include "latent/hessian.h"

#include <algorithm>
#include <utility>

#include "latent/noiseless/eliminated_gaussian.h"
#include "latent/row_chunks.h"

namespace filbert {

namespace {

std::unique_ptr<ConditionalGaussian> new_gaussian(const Problem& problem, int threads) {
  if (problem.exact_rows) return eliminated_gaussian(*problem.exact_rows, threads);
  return std::make_unique<ConditionalGaussian>(*problem.structure.gaussian,
                                               problem.structure.fixed.size(), threads);
}

}  // namespace

Hessian::Hessian(const Problem& problem, int threads)
    : problem_(problem), threads_(threads), gaussian_(new_gaussian(problem, threads)) {}

void Hessian::assemble(std::span<const double> weights, Border border, HessianBlocks& result) {
  const Design::Structure& structure = problem_.structure;
  const int coefficients = structure.fixed.size();
  result.values.setZero(structure.gaussian->pattern.entries());
  result.cross.setZero(structure.latent_size(), coefficients);
  result.corner.setZero(coefficients, coefficients);
  // The two parts write to different arrays, so a long design can do them side by side.
  const auto add_part = [&](std::int64_t part, int) {
    for_row_chunks(structure.rows(), 1, [&](int first, int count) {
      const auto chunk = weights.subspan(first, count);
      if (part == 0) {
        structure.latent.add_gram(first, chunk, as_span(result.values));
      } else {
        structure.fixed.add_gram(first, chunk, structure.latent, result.cross, result.corner,
                                 scratch_);
      }
    });
  };
  parallel_for(border == Border::kFree ? 2 : 1, std::min(threads_, chunk_count(structure.rows())),
               std::cref(add_part));
  assemble_products(weights, border, result);
  if (const auto& means = structure.stratum_means) {
    means->centre_gram(weights, as_span(result.values), result.cross, result.corner);
    curvature_.assign(weights.begin(), weights.end());
  }
}

void Hessian::assemble_products(std::span<const double> weights, Border border,
                                HessianBlocks& result) {
  const Design::Structure& structure = problem_.structure;
  for (const RowProduct& product : structure.products) {
    if (product.at >= std::ssize(weights)) continue;
    const Vector own =
        product.factor(parameters_) * as_const_vector(weights.subspan(product.at, product.count));
    product.add_gram(as_span(own), as_span(result.values));
    if (border == Border::kHeld) continue;
    for_row_chunks(product.count, 1, [&](int first, int count) {
      structure.fixed.add_gram(product.a.first + first, product.b.first + first,
                               as_span(own).subspan(first, count), structure.latent, result.cross,
                               result.corner, scratch_);
    });
  }
}

bool Hessian::factorize(const LatentPrior& prior, std::span<const double> curvature,
                        Border border) {
  if (const auto& sums = problem_.sums)
    return factorize(prior, -curvature[sums->counted_row] / sums->precisions[sums->counted_row],
                     border);
  parameters_ = prior.parameters();
  assemble(curvature, border, blocks_);
  return factorize_multiple(prior, -1, blocks_, border);
}

bool Hessian::factorize_multiple(const LatentPrior& prior, double factor,
                                 const HessianBlocks& source, Border border) {
  blocks_.values = factor * source.values;
  blocks_.cross = factor * source.cross;
  blocks_.corner = factor * source.corner;

  const auto values = prior.values();
  const auto& slots = problem_.structure.prior_slots;
  for (std::size_t k = 0; k < slots.size(); ++k) blocks_.values[slots[k]] += values[k];
  if (border == Border::kHeld) {
    blocks_.cross.setZero();
    blocks_.corner.setIdentity();
  } else if (const Matrix* precision = prior.coefficient_precision()) {
    blocks_.corner += *precision;
  }
  return gaussian_->factorize(as_span(blocks_.values), as_span(blocks_.cross),
                              as_span(blocks_.corner));
}

std::unique_ptr<ConditionalGaussian> Hessian::take_gaussian() {
  return std::exchange(gaussian_, new_gaussian(problem_, threads_));
}

void Hessian::solve_for_mean(const LatentPrior& prior, Vector& x) {
  if (!problem_.exact_rows) return gaussian_->solve(as_span(x));
  Vector origin = Vector::Zero(x.size());
  problem_.exact_rows->meet(as_span(origin));
  Vector pull;
  prior.multiply(origin, pull);
  x -= pull;
  gaussian_->solve(as_span(x));
  x += origin;
}

void Hessian::invert(Border border) {
  inverted_ = border;
  covariance_.resize(blocks_.values.size());
  gaussian_->selected_covariance(covariance_, border);
  cross_covariance_.setZero(blocks_.cross.rows(), blocks_.cross.cols());
  coefficient_covariance_.setZero(blocks_.corner.rows(), blocks_.corner.cols());
  if (border == Border::kFree)
    gaussian_->border_covariance(as_span(cross_covariance_), as_span(coefficient_covariance_));
}

void Hessian::row_variances(std::span<double> result) const {
  const Design::Structure& structure = problem_.structure;
  for_row_chunks(structure.rows(), threads_, [&](int first, int count) {
    const auto chunk = result.subspan(first, count);
    std::ranges::fill(chunk, 0.0);
    structure.latent.add_variances(first, covariance_, chunk);
    if (inverted_ == Border::kHeld) return;
    structure.fixed.add_variances(first, structure.latent, cross_covariance_,
                                  coefficient_covariance_, chunk);
  });
  if (const auto& means = structure.stratum_means)
    means->centre_variances(curvature_, covariance_, cross_covariance_, coefficient_covariance_,
                            result);
  std::ranges::fill(result.subspan(structure.rows()), 0.0);
  for (const RowProduct& product : structure.products) {
    if (product.at >= std::ssize(result)) continue;
    const double copies = product.at < structure.rows() ? product.copies() : 1;
    as_vector(result.subspan(product.at, product.count)) +=
        copies * product.factor(parameters_) * covariances(product);
  }
}

// Of its two runs, row by row, before their loadings.
Vector Hessian::covariances(const RowProduct& product) const {
  const Design::Structure& structure = problem_.structure;
  Vector result = Vector::Zero(product.count);
  product.add_covariances(covariance_, as_span(result));
  if (inverted_ == Border::kFree) {
    structure.fixed.add_covariances(product.a.first, product.b.first, structure.latent,
                                    cross_covariance_, coefficient_covariance_, as_span(result));
  }
  return result;
}

void Hessian::add_loading_slopes(std::span<const double> curvature,
                                 std::span<double> gradient) const {
  for (const RowProduct& product : problem_.structure.products) {
    const auto [a, b] = std::pair(product.a.loading, product.b.loading);
    if (a < 0 && b < 0) continue;
    const double trace =
        product.copies() / 2 *
        covariances(product).dot(as_const_vector(curvature.subspan(product.at, product.count)));
    if (a >= 0) gradient[a] += trace * (b < 0 ? 1 : parameters_[b]);
    if (b >= 0) gradient[b] += trace * (a < 0 ? 1 : parameters_[a]);
  }
}

}  // namespace filbert
