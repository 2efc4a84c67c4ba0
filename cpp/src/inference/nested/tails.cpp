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
// The others are far enough from their best values to hide this much, so the point is redone.
constexpr double kHiddenRise = 0.7;

class TailWalk {
 public:
  TailWalk(DesignPoints& points, const Frame& frame, int axis)
      : points_(points),
        axis_(axis),
        sd_(std::sqrt(frame.covariance(axis, axis))),
        along_(frame.covariance.col(axis) / frame.covariance(axis, axis)),
        across_(frame.covariance) {
    add_combinations(-sd_ * sd_, along_, Matrix(along_.transpose()), across_);
  }

  void follow(double side, std::vector<const DesignPoint*>& tail) {
    const DesignPoint& mode = points_.all().front();
    Vector crest = mode.theta;
    Vector direction = side * along_;
    double step = kFirstStep * sd_;
    for (int count = 0; count < kMostTailSteps; ++count, step *= kGrowth) {
      const DesignPoint* point = at(crest + std::min(step, kLongestStep) * direction);
      if (!std::isfinite(point->value)) return;
      const Vector correction = towards_crest(*point);
      if (0.5 * correction.dot(point->gradient) > kHiddenRise) {
        const DesignPoint* other = at(point->theta + correction);
        point = other->value > point->value ? other : point;
      }
      tail.push_back(point);
      if (point->value < mode.value - kEndOfTail) return;
      const Vector next = point->theta + 0.5 * towards_crest(*point);
      direction = (next - crest) / std::abs(next[axis_] - crest[axis_]);
      crest = next;
    }
  }

 private:
  const DesignPoint* at(const Vector& theta) { return points_.add(theta).front(); }

  // A Newton step in the other hyperparameters, with the mode's curvature.
  [[nodiscard]] Vector towards_crest(const DesignPoint& point) const {
    const Vector step = times(across_, point.gradient);
    return step / std::max(1.0, step.lpNorm<Eigen::Infinity>() / kLongestStep);
  }

  DesignPoints& points_;
  int axis_;
  double sd_;
  Vector along_;   // how the others follow this one, near the mode
  Matrix across_;  // their covariance, given this one
};

}  // namespace

std::vector<const DesignPoint*> follow_tails(DesignPoints& points, const Frame& frame) {
  std::vector<const DesignPoint*> tails;
  for (int axis = 0; axis < frame.size(); ++axis) {
    TailWalk walk(points, frame, axis);
    for (const double side : {-1.0, 1.0}) walk.follow(side, tails);
  }
  return tails;
}

}  // namespace filbert
