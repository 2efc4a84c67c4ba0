#include <algorithm>
#include <cmath>

#include "inference/nested/design_points.h"

// A tail that is long, or bends, holds mass where no normal at the mode would put a point. So each
// hyperparameter is followed outwards, with the others kept near their best values.

namespace filbert {
namespace {

constexpr double kFirstStep = 2.5;  // in sds of the hyperparameter, and so are the next ones
constexpr double kGrowth = 1.4;
constexpr double kLongestStep = 1.5;  // in theta
constexpr int kMostTailSteps = 6;
// Beyond this fall in the log density lies under 1% of the mass, even in an exponential tail.
constexpr double kEndOfTail = 4.5;
// The others are moved until they are this many sds from their best values.
constexpr double kNearCrest = 1;
constexpr int kMostCrestSteps = 4;

class TailWalk {
 public:
  TailWalk(DesignPoints& points, const Frame& frame, int axis)
      : points_(points),
        axis_(axis),
        sd_(std::sqrt(frame.covariance(axis, axis))),
        along_(frame.covariance.col(axis) / frame.covariance(axis, axis)),
        across_(times(Matrix(frame.whitening.transpose()), frame.whitening)) {
    across_.row(axis).setZero();
    across_.col(axis) = Vector::Unit(frame.size(), axis);
  }

  void follow(double side, Tails& tails) {
    const DesignPoint& mode = points_.all().front();
    const DesignPoint* last = &mode;
    Vector direction = side * along_;
    Matrix curvature = across_;
    double step = kFirstStep * sd_;
    for (int count = 0; count < kMostTailSteps; ++count, step *= kGrowth) {
      const DesignPoint* ahead = at(last->theta + std::min(step, kLongestStep) * direction);
      if (!std::isfinite(ahead->value)) return;
      const DesignPoint* crest = crest_from(ahead, curvature);
      tails.points.push_back(crest);
      if (crest->value < mode.value - kEndOfTail) return;
      tails.bend = tails.bend || crest != ahead;
      direction = (crest->theta - last->theta) / std::abs(crest->theta[axis_] - last->theta[axis_]);
      last = crest;
    }
  }

 private:
  const DesignPoint* at(const Vector& theta) { return points_.add(theta).front(); }

  // Climbs in the other hyperparameters, and learns their curvature on the way.
  const DesignPoint* crest_from(const DesignPoint* start, Matrix& curvature) {
    const DesignPoint* best = start;
    const Objective objective = [&](const Vector& theta, Vector& gradient) {
      const DesignPoint* point = theta == best->theta ? best : at(theta);
      if (point->value > best->value) best = point;
      gradient = point->gradient;
      gradient[axis_] = 0;
      return point->value;
    };
    SearchOptions options;
    options.tolerance = kNearCrest;
    options.reach = Vector::Constant(start->theta.size(), kLongestStep);
    options.enough = [](const Maximum&, int steps) { return steps >= kMostCrestSteps; };
    curvature = climb(objective, {start->theta, curvature, {}}, options).curvature;
    return best;
  }

  DesignPoints& points_;
  int axis_;
  double sd_;
  Vector along_;   // how the others follow this one, near the mode
  Matrix across_;  // their curvature there, given this one
};

}  // namespace

Tails follow_tails(DesignPoints& points, const Frame& frame) {
  Tails tails;
  for (int axis = 0; axis < frame.size(); ++axis) {
    TailWalk walk(points, frame, axis);
    for (const double side : {-1.0, 1.0}) walk.follow(side, tails);
  }
  return tails;
}

}  // namespace filbert
