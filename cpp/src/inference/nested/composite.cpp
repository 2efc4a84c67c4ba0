#include <algorithm>
#include <cmath>

#include "inference/nested/design_points.h"
#include "inference/surrogate/surrogate.h"

namespace filbert {
namespace {

// How far a probe's log density may be from the normal's.
constexpr double kNearlyNormal = 0.125;
// The error in the log density, as a root mean square, at which a surrogate is good enough.
constexpr double kForetold = 0.2;
constexpr double kRough = 1;
constexpr double kSlightTail = 0.02;
constexpr int kMostDesignRounds = 6;
// Points at which a cloud is corrected, for each hyperparameter.
constexpr int kFewestDirect = 80;
constexpr int kMostDirect = 300;
// Shares of a cloud's mass: one point with more is checked, and one that keeps more spoils it.
constexpr double kHeavyPoint = 0.004;
constexpr double kRulingPoint = 0.05;
constexpr int kMostChecks = 20;
constexpr int kCloudPoints = 8192;

// Far enough out that the probes, with weight left for the mode, can have the posterior's variance.
double probe_radius(int size) { return std::sqrt(std::max(3.0, 1.15 * size)); }

// Even points follow a density less well with each dimension.
int cloud_size(int size) {
  return size <= 2 ? kCloudPoints / 4 : kCloudPoints * std::clamp(size * size / 16, 1, 12);
}

Sightings sightings_of(const DesignPoints& points) {
  const DesignPoint& mode = points.all().front();
  Sightings sightings;
  for (const DesignPoint& point : points.all()) {
    const double fall = std::min(mode.value - point.value, 1e6);
    sightings.changes.push_back({mode.theta, point.theta, -fall});
    const double deep = std::max(0.0, fall - 0.5 * static_cast<double>(mode.theta.size()) - 2);
    if (std::isfinite(point.value))
      sightings.slopes.push_back({point.theta, point.gradient, 0.5 / (1 + deep * deep)});
  }
  return sightings;
}

// Probes that have left a bent ridge say little about it. Then the search starts from the mode's
// own normal, in the coordinates that straighten such ridges.
Surrogate first_surrogate(const DesignPoints& points, const Frame& pilot, Outline outline) {
  if (outline == Outline::kBentRidge) {
    const Warp full(points.hyper());
    return {full, full.frame_of(pilot), {}, Surrogate::Data::kExact};
  }
  const Warp warps = outline == Outline::kNormal ? Warp(pilot.size()) : Warp(points.hyper());
  return Surrogate::with_best_warp(
      warps, [&](const Warp& warp) { return warp.frame_of(pilot); }, sightings_of(points),
      Surrogate::Data::kExact);
}

// The frame follows the last surrogate's cloud, as far as that cloud has enough points with weight.
Surrogate refitted(const DesignPoints& points, const Cloud& cloud, const Frame& pilot) {
  const double doubt = std::min(1.0, 3 * pilot.size() * cloud.weights.squaredNorm());
  const auto frame_for = [&](const Warp& warp) {
    const Frame seen = warp.frame_of(cloud);
    const Frame first = warp.frame_of(pilot);
    return Frame(seen.centre + doubt * (first.centre - seen.centre),
                 seen.covariance + doubt * (first.covariance - seen.covariance));
  };
  return Surrogate::with_best_warp(Warp(points.hyper()), frame_for, sightings_of(points),
                                   Surrogate::Data::kExact);
}

// The surrogate's cloud, with its error measured at many of the points and copied to the others
// from the nearest. Those points alone would be an importance sample, but a noisy one.
Cloud corrected_cloud(DesignPoints& points, Surrogate& surrogate, int count, double power) {
  const Cloud flattened = surrogate.integrate(kCloudPoints, power);
  const Matrix thetas = flattened.resample(count);
  Vector misfits(count);
  for (int k = 0; const DesignPoint* point : points.add(thetas))
    misfits[k++] = point->value - surrogate.log_density(as_span(point->theta), {});

  const Matrix whitening = Frame(flattened.mean(), flattened.covariance()).whitening;
  const Matrix measured = times(whitening, thetas).transpose();
  const Matrix wanted = times(whitening, flattened.points);
  Vector log_masses = flattened.weights.array().log() + flattened.log_mass;
  Eigen::ArrayXd distances(count);
  for (int k = 0; k < log_masses.size(); ++k) {
    distances.setZero();
    for (int axis = 0; axis < wanted.rows(); ++axis)
      distances += (measured.col(axis).array() - wanted(axis, k)).square();
    const auto nearest = std::ranges::find(distances, distances.minCoeff()) - distances.begin();
    log_masses[k] += (1 - power) * surrogate.log_density(as_span(flattened.points.col(k)), {}) +
                     misfits[std::min<Eigen::Index>(nearest, count - 1)];
  }
  return {flattened.points, std::move(log_masses)};
}

// Far from its data the surrogate can be much too high, and there one point stands for a vast
// volume. So the heaviest points of its cloud get their true densities.
Cloud checked_cloud(DesignPoints& points, Surrogate& surrogate, int count) {
  const auto misfit = [&](const DesignPoint& point) {
    return point.value - surrogate.log_density(as_span(point.theta), {});
  };
  const double at_mode = misfit(points.all().front());
  Cloud cloud = surrogate.integrate(count);
  Vector unchecked = Vector::Ones(count);
  for (int checks = 0; checks < kMostChecks; ++checks) {
    Eigen::Index heaviest = 0;
    if (cloud.weights.cwiseProduct(unchecked).maxCoeff(&heaviest) < kHeavyPoint) break;
    unchecked[heaviest] = 0;
    Vector log_masses = cloud.weights.array().log() + cloud.log_mass;
    log_masses[heaviest] += misfit(*points.add(cloud.points.col(heaviest)).front()) - at_mode;
    cloud = Cloud(std::move(cloud.points), std::move(log_masses));
  }
  return cloud;
}

// The largest error in the density at any point of the tails, as a share of that at the mode.
double hidden_mass(std::span<const DesignPoint* const> tails, const DesignPoint& mode,
                   Surrogate& surrogate) {
  const double top = surrogate.log_density(as_span(mode.theta), {});
  double largest = 0;
  for (const DesignPoint* point : tails) {
    const double density = std::exp(point->value - mode.value);
    const double foretold = std::exp(surrogate.log_density(as_span(point->theta), {}) - top);
    largest = std::max(largest, std::abs(density - foretold) / (1 + 8 * density));
  }
  return largest;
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

Outline probe_axes(DesignPoints& points, const Frame& frame) {
  const double radius = probe_radius(frame.size());
  Matrix thetas(frame.size(), 2 * frame.size());
  thetas << radius * frame.axes, -radius * frame.axes;
  thetas.colwise() += frame.centre;
  const double normal_fall = 0.5 * radius * radius;
  const std::vector<const DesignPoint*> probes = points.add(thetas);
  const auto fall = [&](int probe) { return points.all().front().value - probes[probe]->value; };
  Outline outline = Outline::kNormal;
  for (int axis = 0; axis < frame.size(); ++axis) {
    const double up = fall(axis);
    const double down = fall(axis + frame.size());
    // Skew makes one side steeper; a ridge that bends away is left on both.
    if (frame.size() > 1 && std::min(up, down) > 2 * normal_fall) return Outline::kBentRidge;
    if (std::max(std::abs(up - normal_fall), std::abs(down - normal_fall)) > kNearlyNormal)
      outline = Outline::kSkewed;
  }
  return outline;
}

Integration integrate_by_surrogate(DesignPoints& points, const Frame& frame, Outline outline) {
  const bool adapt = outline != Outline::kNormal;
  const DesignPoint& mode = points.all().front();
  std::vector<const DesignPoint*> design;
  for (const DesignPoint& point : points.all()) design.push_back(&point);
  Vector log_weights = Vector::Zero(std::ssize(design));
  const Tails tails = adapt ? follow_tails(points, frame) : Tails();
  Surrogate surrogate = first_surrogate(points, frame, outline);
  const auto misfit = [&](const DesignPoint& point) {
    return point.value - surrogate.log_density(as_span(point.theta), {});
  };

  // New points come from a flattened surrogate, so that they also test it where it has little mass.
  const double power = 1 / (1 + 1.5 / frame.size());
  const int affordable = std::min(points.affordable(), kMostDirect * frame.size());
  const bool cheap = affordable >= kFewestDirect * frame.size();
  const double rigour = cheap ? 0.5 : 1;
  double error = 0;
  bool foretold = !adapt;
  for (int round = 0; !foretold && round < kMostDesignRounds; ++round) {
    design =
        points.add(surrogate.integrate(kCloudPoints / 4, power).resample(8 + 6 * frame.size()));
    Matrix misfits(1, std::ssize(design));
    log_weights.resize(misfits.size());
    for (int k = 0; k < misfits.size(); ++k) {
      misfits(0, k) = std::max(misfit(*design[k]) - misfit(mode), -100.0);
      log_weights[k] =
          misfits(0, k) + (1 - power) * surrogate.log_density(as_span(design[k]->theta), {});
    }
    const Cloud residuals(misfits, log_weights);
    // A design whose weight lies on a few points has missed the posterior, however well those fit.
    error =
        residuals.weights.squaredNorm() > 0.25 ? kRough : std::sqrt(residuals.covariance()(0, 0));
    surrogate = refitted(points, surrogate.integrate(kCloudPoints / 4), frame);
    foretold = error < rigour * kForetold &&
               hidden_mass(tails.points, mode, surrogate) < rigour * kSlightTail;
  }

  // Many more evaluations take the surrogate's own error out.
  const bool direct = cheap && (!foretold || tails.bend);
  Cloud cloud = direct ? corrected_cloud(points, surrogate, affordable, power)
                       : checked_cloud(points, surrogate, cloud_size(frame.size()));
  std::vector<double> weights = calibrate(design, log_weights, cloud);
  for (std::size_t k = 0; !direct && k < design.size(); ++k) {
    if (std::isfinite(design[k]->value)) cloud.log_mass += weights[k] * misfit(*design[k]);
  }
  const bool accurate = error < kRough && cloud.weights.maxCoeff() < kRulingPoint;
  return {std::move(cloud),
          std::move(design),
          std::move(weights),
          adapt ? "points drawn from a surrogate" : "the mode and its probes",
          error / std::sqrt(static_cast<double>(log_weights.size())),
          accurate};
}

}  // namespace filbert
