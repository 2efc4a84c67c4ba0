#include <algorithm>
#include <cmath>

#include "inference/design_points.h"
#include "inference/surrogate.h"
#include "support/special.h"

namespace filbert {
namespace {

// How far a probe's log density may be from the normal's.
constexpr double kNearlyNormal = 0.25;
// The error in the log density, as a root mean square, at which a surrogate is good enough.
constexpr double kForetold = 0.25;
constexpr int kMostDesignRounds = 4;
constexpr int kCloudPoints = 8192;

// Far enough out that the probes, with weight left for the mode, can have the posterior's variance.
double probe_radius(int size) { return std::sqrt(std::max(3.0, 1.15 * size)); }

Surrogate fit_surrogate(const DesignPoints& points, const Frame& frame) {
  const DesignPoint& mode = points.all().front();
  Sightings sightings;
  for (const DesignPoint& point : points.all()) {
    const double fall = std::min(mode.value - point.value, 1e6);
    sightings.changes.push_back({mode.theta, point.theta, -fall});
    const double deep = std::max(0.0, fall - 0.5 * frame.size() - 2);
    if (std::isfinite(point.value))
      sightings.slopes.push_back({point.theta, point.gradient, 0.5 / (1 + deep * deep)});
  }
  return {frame, sightings, Surrogate::Data::kExact};
}

// Tilts the weights, as little as it can, to give theta the cloud's means and variances.
std::vector<double> calibrate(const std::vector<const DesignPoint*>& points,
                              const Vector& log_weights, const Cloud& cloud) {
  constexpr double kSlack = 1e-3;  // lets moments that no weights can match go unmatched
  const Frame frame(cloud.mean(), cloud.covariance());
  const int size = frame.size();
  Matrix moments(2 * size, std::ssize(points));
  for (int k = 0; k < moments.cols(); ++k) {
    frame.whiten(as_span(points[k]->theta), as_span(moments.col(k)).first(size));
    moments.col(k).tail(size) = 0.5 * (moments.col(k).head(size).array().square() - 1);
  }
  const Matrix by_point = moments.transpose();
  const auto tilted = [&](const Vector& tilt) {
    return Cloud(moments, log_weights + times(by_point, tilt));
  };
  const Objective dual = [&](const Vector& tilt, Vector& gradient) {
    const Cloud weighted = tilted(tilt);
    gradient = -weighted.mean() - kSlack * tilt;
    return -weighted.log_mass - 0.5 * kSlack * tilt.squaredNorm();
  };
  Maximum start;
  start.point = Vector::Zero(moments.rows());
  start.curvature = Matrix::Identity(moments.rows(), moments.rows());
  SearchOptions options;
  options.reach = Vector::Ones(moments.rows());
  return to_std(tilted(climb(dual, start, options).point).weights);
}

}  // namespace

bool probe_axes(DesignPoints& points, const Frame& frame) {
  const double radius = probe_radius(frame.size());
  Matrix thetas(frame.size(), 2 * frame.size());
  thetas << radius * frame.axes, -radius * frame.axes;
  thetas.colwise() += frame.centre;
  const double expected = points.all().front().value - 0.5 * radius * radius;
  return std::ranges::all_of(points.add(thetas), [&](const DesignPoint* probe) {
    return std::abs(probe->value - expected) < kNearlyNormal;
  });
}

Integration integrate_by_surrogate(DesignPoints& points, const Frame& frame, bool adapt) {
  const DesignPoint& mode = points.all().front();
  std::vector<const DesignPoint*> design;
  for (const DesignPoint& point : points.all()) design.push_back(&point);
  Vector log_weights = Vector::Zero(std::ssize(design));
  Surrogate surrogate = fit_surrogate(points, frame);
  const auto misfit = [&](const DesignPoint& point) {
    return point.value - surrogate.log_density(as_span(point.theta), {});
  };

  for (int round = 0; adapt && round < kMostDesignRounds; ++round) {
    const Cloud cloud = surrogate.integrate(kCloudPoints / 2);
    design = points.add(cloud.resample(8 + 6 * frame.size()));
    log_weights.resize(std::ssize(design));
    for (int k = 0; k < log_weights.size(); ++k)
      log_weights[k] = std::max(misfit(*design[k]) - misfit(mode), -100.0);
    adapt = std::sqrt((log_weights.array() - log_weights.mean()).square().mean()) > kForetold;
    surrogate = fit_surrogate(points, Frame(cloud.mean(), cloud.covariance()));
  }

  Cloud cloud = surrogate.integrate(frame.size() > 2 ? kCloudPoints : kCloudPoints / 4);
  std::vector<double> weights = calibrate(design, log_weights, cloud);
  for (std::size_t k = 0; k < design.size(); ++k) {
    if (std::isfinite(design[k]->value)) cloud.log_mass += weights[k] * misfit(*design[k]);
  }
  return {std::move(cloud), std::move(design), std::move(weights)};
}

}  // namespace filbert
