#pragma once

#include <span>
#include <vector>

#include "inference/surrogate/frame.h"
#include "latent/priors/hyperparameters.h"

namespace filbert {

// Other coordinates for theta, one element at a time: a variance for a log standard deviation, a
// proportion for a logit. Where data fix only a sum of variances, the posterior is a narrow ridge
// that bends sharply in theta and is straight in these.
class Warp {
 public:
  // The identity.
  explicit Warp(int size) : axes_(size) {}
  // Warps every element that has a warp.
  explicit Warp(const Hyperparameters& hyper);

  [[nodiscard]] int size() const { return static_cast<int>(axes_.size()); }
  bool operator==(const Warp&) const = default;
  // Makes one element as `other` has it. False if that is no change.
  bool take(int axis, const Warp& other);

  // Writes the coordinates and their derivatives in theta. Returns the log of a density in theta
  // with the tails that a prior has at the bounds, and writes its derivatives too.
  double apply(std::span<const double> theta, Vector& warped, Vector& slopes,
               Vector& tail_slopes) const;
  // Turns coordinates into theta, and returns log|d theta / d coordinates|: NaN beyond the bounds.
  double invert(std::span<double> point) const;
  // A variance's density is infinite at 0, so evenly spread points would give one of them too much
  // mass. This moves those below `near` towards 0, by a power, and returns the log of its Jacobian.
  double crowd_zeros(std::span<double> point, const Vector& near, double exponent) const;

  // The frame of a cloud in the warped coordinates, or that of a frame of theta, to first order.
  [[nodiscard]] Frame frame_of(Cloud cloud) const;
  [[nodiscard]] Frame frame_of(const Frame& frame) const;

 private:
  struct Axis {
    double power = 0;  // exp(power * theta), unless it is 0
    bool proportion = false;
    bool operator==(const Axis&) const = default;
  };

  std::vector<Axis> axes_;
};

}  // namespace filbert
