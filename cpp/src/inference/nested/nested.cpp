#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "filbert/errors.h"
#include "inference/nested/design_points.h"
#include "inference/results/weighted_values.h"
#include "inference/search/masses.h"
#include "inference/search/pilot.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr int kMostGridDimensions = 2;
constexpr int kCheap = 600;  // as DesignPoints::affordable counts
constexpr int kThetaSamples = 4000;
// The mean bend of the Laplace approximation's error at which it rivals the posterior's own
// curvature. Single binary rows, whose sd the data cannot bound, have over 0.5.
constexpr double kPoorBend = 0.35;
constexpr double kWidestBend = 2;
// What the later terms of the expansion may add to the evidence, as a share of the first.
constexpr double kErrorLeft = 0.5;
// A part with less of the mass than this may be integrated poorly, or not at all.
constexpr double kSlightShare = 0.005;
constexpr double kNegligibleLogShare = -9;
constexpr double kNegligibleWeight = 1e-5;

void record_hyperparameters(Job& job, const Cloud& cloud) {
  const Hyperparameters& hyper = job.problem.hyper;
  Matrix values(hyper.all().size(), cloud.points.cols());
  for (Eigen::Index k = 0; k < values.cols(); ++k)
    values.col(k) = as_const_vector(job.parameters_at(cloud.points.col(k)));
  Matrix quantiles(hyper.size(), kTabulatedScores);
  for (int k = 0; k < hyper.size(); ++k) {
    const WeightedValues marginal(values.row(hyper.free()[k]), cloud.weights);
    job.fit.summary.push_back(marginal.summary());
    quantiles.row(k) = marginal.tabulate();
  }
  job.fit.approximation.quantiles = to_std(quantiles);
  job.fit.approximation.samples = to_std(cloud.resample(kThetaSamples));
  job.fit.log_evidence = cloud.log_mass;
}

Integration integrate(DesignPoints& points, const Frame& frame) {
  if (frame.size() == 0) {
    const DesignPoint& only = points.all().front();
    return {Cloud(Matrix(0, 1), Vector::Constant(1, only.value)), {&only}, {1.0}, "one point"};
  }
  Outline outline = probe_axes(points, frame);
  // With little data a long tail can lie beyond the probes, and looking for it costs little.
  if (outline == Outline::kNormal && points.affordable() > kCheap) outline = Outline::kSkewed;
  // A grid would step over a narrow ridge where it bends.
  if (outline == Outline::kSkewed && frame.size() <= kMostGridDimensions)
    return integrate_on_grid(points, frame);
  return integrate_by_surrogate(points, frame, outline);
}

Cloud joined(std::span<const Integration> parts) {
  Eigen::Index count = 0;
  for (const Integration& part : parts) count += part.cloud.points.cols();
  Matrix points(parts[0].cloud.points.rows(), count);
  Vector log_masses(count);
  for (Eigen::Index first = 0; const Integration& part : parts) {
    const Cloud& cloud = part.cloud;
    points.middleCols(first, cloud.weights.size()) = cloud.points;
    log_masses.segment(first, cloud.weights.size()) = cloud.weights.array().log() + cloud.log_mass;
    first += cloud.weights.size();
  }
  return {std::move(points), std::move(log_masses)};
}

// The mixture over all of their points, and any reason to distrust it.
void record_parts(Job& job, std::span<const Mode> modes, std::span<const Integration> parts,
                  double log_mass) {
  std::vector<const ConditionalMarginals*> components;
  std::vector<Vector> thetas;
  std::vector<double> weights;
  double bend = 0;
  Approximation& approximation = job.fit.approximation;
  const bool keeps_modes = !job.problem.concave() && modes[0].x.size() > 0;
  for (int index = 0; index < std::ssize(parts); ++index) {
    const Integration& part = parts[index];
    const Vector& x = modes[index].x;
    if (keeps_modes) approximation.modes.insert(approximation.modes.end(), x.begin(), x.end());
    const double share = std::exp(part.cloud.log_mass - log_mass);
    if (!part.accurate && share > kSlightShare) {
      job.note(
          "The posterior of the hyperparameters is too irregular for the nested design to follow. "
          "Use the default, method=\"nuts\".");
    }
    for (std::size_t k = 0; k < part.points.size(); ++k) {
      const DesignPoint& point = *part.points[k];
      if (!point.marginals || share * part.weights[k] < kNegligibleWeight) continue;
      bend += share * part.weights[k] * std::min(std::abs(point.bend), kWidestBend);
      components.push_back(&*point.marginals);
      if (keeps_modes) approximation.point_modes.push_back(index);
      thetas.push_back(point.theta);
      weights.push_back(share * part.weights[k]);
    }
  }
  if (bend > kPoorBend) {
    job.note(
        "The Laplace approximation is poor for these data: its error changes so much over the "
        "posterior that the hyperparameters' intervals may be far too narrow or too wide. The "
        "default, "
        "method=\"nuts\" with exact=True, has no such error.");
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!(total > 0)) {
    throw FitError(
        "The posterior of the hyperparameters cannot be integrated. Try the default, "
        "method=\"nuts\", or firmer priors.");
  }
  for (double& weight : weights) weight /= total;
  record_mixture(job, components, thetas, weights);
}

}  // namespace

void fit_nested(Job& job) {
  constexpr double kTolerance = 0.05;  // the design does not need its centre exactly at the mode
  std::vector<Mode> modes = run_pilot(job, kTolerance);
  const double least = modes[0].log_mass + kNegligibleLogShare;
  std::erase_if(modes, [&](const Mode& mode) { return mode.log_mass < least; });
  job.progress.begin("Integrating");
  const Territories territories(job, modes);
  std::deque<DesignPoints> designs;
  std::vector<Integration> parts;
  std::vector<double> log_masses;
  for (int index = 0; const Mode& mode : modes) {
    DesignPoints& points = designs.emplace_back(job, mode, territories, index++);
    const Integration& part = parts.emplace_back(
        integrate(points, Frame(points.all().front().theta, mode.peak.covariance())));
    log_masses.push_back(part.cloud.log_mass);
    job.report(text("It integrated mode ", index - 1, " over ", part.name, ", with ",
                    points.all().size(), " evaluations."));
  }

  const Cloud cloud = joined(parts);
  record_parts(job, modes, parts, cloud.log_mass);
  record_hyperparameters(job, cloud);
  double variance = std::pow(kErrorLeft * modes[0].check->error(), 2);
  for (const Integration& part : parts)
    variance += std::pow(std::exp(part.cloud.log_mass - cloud.log_mass) * part.error, 2);
  job.fit.log_evidence_error = std::sqrt(variance);
  record_masses(job, modes, log_masses);
}

}  // namespace filbert
