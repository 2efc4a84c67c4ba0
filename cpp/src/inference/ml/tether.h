#pragma once

#include "inference/ml/surface.h"

namespace filbert {

// Finds points of a profile likelihood. A spring pulls one measure of the point towards a place,
// and the likelihood less the spring's energy is maximised. Wherever that ends, no point with the
// same measure is higher, and the spring's force is the slope of the profile. So the measure need
// not be a coordinate, and the place need not be reached.
class Tether {
 public:
  struct Point {
    double place;  // the measure
    double fall;   // of the log likelihood, from `start.value`
    double slope;  // of the fall
  };

  // It refers to the surface and the measure. `start.value` is the height of the maximum.
  Tether(LikelihoodSurface& surface, const Measure& measure, Maximum start);

  // Goes on from the last point to near `aim`, where the fall's slope should be about `pull`.
  // `distance` is the scale of the measure over which the likelihood falls visibly.
  Point move(double aim, double pull, double distance);
  // For a measure that is a length: moves the point through its zero, to the far side.
  void reflect();
  // For a profile that is too steep to let the point come near its aim.
  void tighten() { least_stiffness_ = kTightening * stiffness_; }

  // The last point.
  [[nodiscard]] const Maximum& at() const { return at_; }

 private:
  static constexpr double kTightening = 10;

  // The move that changes the measure by this much, with the other coordinates following it as the
  // curvature says they should.
  [[nodiscard]] Vector step_by(double change, const Vector& reach) const;

  LikelihoodSurface& surface_;
  const Measure& measure_;
  Maximum at_;  // its curvature includes the spring's
  double height_;
  double stiffness_ = 0;
  double least_stiffness_ = 0;
};

}  // namespace filbert
