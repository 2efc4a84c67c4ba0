#include "inference/exact/guided_target.h"

#include <cmath>
#include <limits>

// With m the guide's mean, the prior of x times the sites is Gaussian, so
//
//     p(x | theta) / q(x | theta) = exp(-energy(m) + sites(A m) - sites(A x)) sqrt(|Q| / |H|)
//
// A station's Gaussian is of no sites, so there both densities are evaluated.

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
      slopes_(gaussian_.summed ? 0 : problem.structure.rows()) {}

bool GuidedTarget::move_to(const Guide& guide, const Vector& theta, const Settings& settings) {
  theta_ = theta;
  settings_ = settings;
  station_ = stations_ == nullptr ? nullptr : stations_->at(theta);
  LatentPrior& prior = gaussian_.prior;
  if (station_ != nullptr) {
    if (!prior.move_to(as_span(theta))) return false;
    base_ = -0.5 * station_->move(theta, gaussian_.mean, scales_);
  } else if (!move_by_factor(guide)) {
    return false;
  }
  base_ += problem_.hyper.log_prior(as_span(theta), {}) + prior.log_prior_of_terms({}) +
           gaussian_.likelihood.constant(prior.family_parameters()) +
           0.5 * prior.log_determinant({});
  return std::isfinite(base_);
}

bool GuidedTarget::move_by_factor(const Guide& guide) {
  if (!guide.move(as_span(theta_), gaussian_, w_)) return false;
  territory_.impose(settings_, gaussian_.sites);
  if (!gaussian_.solve()) return false;
  base_ = -energy_of(gaussian_.mean) - 0.5 * gaussian_.hessian.gaussian().log_determinant();
  if (problem_.quadratic()) {
    base_ += kernel_at(gaussian_.mean, &gaussian_.mean_rows, false);
    base_ += territory_.log_weight(settings_, theta_, eta_);
  } else {
    base_ += gaussian_.sites.value(problem_.layout, gaussian_.mean_rows);
  }
  return true;
}

// So stiff a prior that rounding makes its energy negative would trap a chain for good.
double GuidedTarget::energy_of(const Vector& x) {
  const double energy = gaussian_.prior.energy(x);
  return energy < -kRoundedEnergy ? std::numeric_limits<double>::infinity() : energy;
}

void GuidedTarget::draw(const Vector& noise, Vector& x) {
  x.resize(gaussian_.mean.size());
  if (station_ != nullptr) {
    station_->gaussian().shared_draw(as_span(noise), as_span(x), for_station_);
    x.array() *= scales_.array();
  } else {
    gaussian_.hessian.gaussian().draw(as_span(noise), as_span(x));
  }
  x += gaussian_.mean;
}

// `rows` is A x, if that is known. Its slopes are left in `slopes_`: by row, or summed.
double GuidedTarget::kernel_at(const Vector& x, const Vector* rows, bool with_slopes) {
  const auto parameters = gaussian_.prior.family_parameters();
  if (gaussian_.summed)
    return gaussian_.summed->kernel(x, parameters, with_slopes ? &slopes_ : nullptr);
  if (rows == nullptr) {
    rows = &rows_.setZero(slopes_.size());
    gaussian_.prior.row_map().add_product(as_span(x), as_span(rows_), threads_);
  }
  eta_ = *rows + as_const_vector(problem_.structure.offset);
  return gaussian_.likelihood.kernel(as_span(eta_), parameters,
                                     {with_slopes ? as_span(slopes_) : std::span<double>()});
}

double GuidedTarget::log_weight(const Vector& noise, Vector& x) {
  if (problem_.quadratic() && station_ == nullptr) {
    if (depends_on_noise()) draw(noise, x);
    return base_;
  }
  draw(noise, x);
  double value = base_ + kernel_at(x, nullptr, false);
  value += territory_.log_weight(settings_, theta_, eta_);
  if (station_ != nullptr) {
    station_->gaussian().project(as_span(noise), projected_);
    value += 0.5 * noise.dot(projected_) - energy_of(x);
  } else {
    value -= gaussian_.sites.value(problem_.layout, rows_);
  }
  return std::isfinite(value) ? value : -std::numeric_limits<double>::infinity();
}

void GuidedTarget::gradient(const Vector& noise, Vector& x, Vector& result) {
  result.setZero(noise.size());
  if (problem_.quadratic() && station_ == nullptr) return;
  draw(noise, x);
  kernel_at(x, nullptr, true);
  if (station_ != nullptr) {
    gaussian_.prior.energy(x, scratch_);
    if (!gaussian_.summed)
      gaussian_.prior.row_map().transposed_product(as_span(slopes_), as_span(x));
    x = ((gaussian_.summed ? slopes_ : x) - scratch_).cwiseProduct(scales_);
    station_->gaussian().shared_adjoint(as_span(x), as_span(result), for_station_);
    station_->gaussian().project(as_span(noise), projected_);
    result += projected_;
    return;
  }
  const Sites& sites = gaussian_.sites;
  rows_ -= sites.centre;
  slopes_ -= sites.slope + sites.curvature.head(rows_.size()).cwiseProduct(rows_);
  problem_.layout.add_coupled(-1, sites.curvature, rows_, slopes_);
  gaussian_.prior.row_map().transposed_product(as_span(slopes_), as_span(x));
  gaussian_.hessian.gaussian().draw_adjoint(as_span(x), as_span(result));
}

// With x = m + M z and M M' the inverse of H, that is M' H move.
void GuidedTarget::noise_for(const Vector& move, Vector& result) {
  gaussian_.multiply(move, scratch_);
  result.resize(noise_size());
  gaussian_.hessian.gaussian().draw_adjoint(as_span(scratch_), as_span(result));
}

}  // namespace filbert
