#include "inference/ml/tether.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"

namespace filbert {
namespace {

// The spring's stiffness, over the square of the distance. It is ten times a quadratic profile's
// curvature at a 95% limit. A far stiffer one would make a narrow ridge of a measure that bends.
constexpr double kSpringStiffness = 40;
// In standard errors. The last Newton step is predicted and not taken, so a point whose start was
// well guessed costs one evaluation.
constexpr double kTetherTolerance = 0.25;
// The curvature of a matrix's coordinates changes too much on the way for so long a prediction.
constexpr double kToleranceWithMatrices = 0.1;
// Added to the first guess of the hyperparameters' curvature, since a direction that is flat at the
// maximum need not be flat elsewhere.
constexpr double kLeastGuess = 0.2;

void add_spring(double stiffness, const Vector& along, Matrix& curvature) {
  add_combinations(stiffness, along, Matrix(along.transpose()), curvature);
}

}  // namespace

Tether::Tether(LikelihoodSurface& surface, const Measure& measure, Maximum start)
    : surface_(surface), measure_(measure), at_(std::move(start)), height_(at_.value) {
  at_.curvature.diagonal().head(surface.chart.size()).array() += kLeastGuess;
}

Vector Tether::step_by(double change, const Vector& reach) const {
  const Vector along = measure_.gradient(at_.point);
  Vector step = times(at_.covariance(), along);
  if (const double moved = step.dot(along); moved > 0) step *= change / moved;
  return step / std::max(1.0, step.cwiseQuotient(reach).lpNorm<Eigen::Infinity>());
}

void Tether::reflect() {
  at_.point += step_by(-2 * measure_.of(at_.point), surface_.options(at_.point.size(), 0).reach);
}

Tether::Point Tether::move(double aim, double pull, double distance) {
  const SearchOptions options = surface_.options(
      at_.point.size(), surface_.chart.has_matrices() ? kToleranceWithMatrices : kTetherTolerance);
  const double stiffness =
      std::max({stiffness_, least_stiffness_, kSpringStiffness / (distance * distance)});
  const double added = stiffness - std::exchange(stiffness_, stiffness);
  const double rest = aim + pull / stiffness;
  const Objective tethered = [&](const Vector& point, Vector& gradient) {
    const double value = surface_.evaluate(point, gradient);
    const double stretch = measure_.of(point) - rest;
    gradient -= stiffness * stretch * measure_.gradient(point);
    return value - stiffness * stretch * stretch / 2;
  };

  Maximum start = at_;
  start.point += step_by(aim - measure_.of(at_.point), options.reach);
  add_spring(added, measure_.gradient(start.point), start.curvature);
  try {
    at_ = climb(tethered, start, options);
  } catch (const FitError&) {  // the step led to an impossible point
    start.point = at_.point;
    at_ = climb(tethered, start, options);
  }

  Vector rest_of_way = times(at_.covariance(), at_.gradient);
  if (!at_.converged) rest_of_way.setZero();
  const double place = measure_.of(at_.point) + measure_.gradient(at_.point).dot(rest_of_way);
  const double force = stiffness * (rest - place);
  const double value = at_.value + rest_of_way.dot(at_.gradient) / 2 + force * (rest - place) / 2;
  return {std::clamp(place, end_of(measure_.span, -1), end_of(measure_.span, 1)), height_ - value,
          force};
}

}  // namespace filbert
