#include "inference/exact/guided_target.h"

#include <cmath>
#include <limits>

// With m the guide's mean, the prior of x times the sites is Gaussian, so
//
//     p(x | theta) / q(x | theta) = exp(-energy(m) + sites(A m) - sites(A x)) sqrt(|Q| / |H|)

namespace filbert {
namespace {

constexpr double kRoundedEnergy = 0.1;

}  // namespace

GuidedTarget::GuidedTarget(const Problem& problem, const Territory& territory, int threads,
                           Progress& progress)
    : problem_(problem),
      territory_(territory),
      threads_(threads),
      gaussian_(problem, threads, progress),
      slopes_(problem.structure.rows()) {}

bool GuidedTarget::move_to(const Guide& guide, const Vector& theta, const Settings& settings) {
  theta_ = theta;
  settings_ = settings;
  if (!guide.move(as_span(theta), gaussian_, w_)) return false;
  territory_.impose(settings, gaussian_.sites);
  if (!gaussian_.solve()) return false;
  LatentPrior& prior = gaussian_.prior;
  // So stiff a prior that rounding makes its energy negative would trap a chain for good.
  const double energy = prior.energy(gaussian_.mean, scratch_);
  if (energy < -kRoundedEnergy) return false;
  base_ = problem_.hyper.log_prior(as_span(theta), {}) + prior.log_prior_of_terms({}) +
          gaussian_.likelihood.constant(prior.family_parameters()) - energy +
          0.5 * (prior.log_determinant({}) - gaussian_.hessian.gaussian().log_determinant());
  if (depends_on_noise()) {
    base_ += gaussian_.sites.value(problem_.layout, gaussian_.mean_rows);
  } else {
    eta_ = gaussian_.mean_rows + as_const_vector(problem_.structure.offset);
    base_ += gaussian_.likelihood.kernel(as_span(eta_), prior.family_parameters()) +
             territory_.log_weight(settings, theta, eta_);
  }
  return std::isfinite(base_);
}

void GuidedTarget::draw(const Vector& noise, Vector& x) {
  x.resize(gaussian_.mean.size());
  gaussian_.hessian.gaussian().draw(as_span(noise), as_span(x));
  x += gaussian_.mean;
}

// Draws x, and returns the likelihood's kernel there.
double GuidedTarget::kernel_at(const Vector& noise, Vector& x, std::span<double> slopes) {
  draw(noise, x);
  rows_.setZero(slopes_.size());
  gaussian_.prior.row_map().add_product(as_span(x), as_span(rows_), threads_);
  eta_ = rows_ + as_const_vector(problem_.structure.offset);
  return gaussian_.likelihood.kernel(as_span(eta_), gaussian_.prior.family_parameters(), {slopes});
}

double GuidedTarget::log_weight(const Vector& noise, Vector& x) {
  if (!depends_on_noise()) return base_;
  const double kernel = kernel_at(noise, x, {});
  const double value = base_ + kernel - gaussian_.sites.value(problem_.layout, rows_) +
                       territory_.log_weight(settings_, theta_, eta_);
  return std::isfinite(value) ? value : -std::numeric_limits<double>::infinity();
}

void GuidedTarget::gradient(const Vector& noise, Vector& x, Vector& result) {
  kernel_at(noise, x, as_span(slopes_));
  const Sites& sites = gaussian_.sites;
  rows_ -= sites.centre;
  slopes_ -= sites.slope + sites.curvature.head(rows_.size()).cwiseProduct(rows_);
  problem_.layout.add_coupled(-1, sites.curvature, rows_, slopes_);
  gaussian_.prior.row_map().transposed_product(as_span(slopes_), as_span(x));
  result.resize(noise.size());
  gaussian_.hessian.gaussian().draw_adjoint(as_span(x), as_span(result));
}

// With x = m + M z and M M' the inverse of H, that is M' H move.
void GuidedTarget::noise_for(const Vector& move, Vector& result) {
  const RowMap map = gaussian_.prior.row_map();
  rows_.setZero(slopes_.size());
  map.add_product(as_span(move), as_span(rows_), threads_);
  Vector pull(move.size());
  map.transposed_product(as_span(problem_.layout.times(gaussian_.sites.curvature, rows_)), as_span(pull));
  gaussian_.prior.multiply(move, scratch_);
  scratch_ -= pull;
  result.resize(noise_size());
  gaussian_.hessian.gaussian().draw_adjoint(as_span(scratch_), as_span(result));
}

}  // namespace filbert
