#pragma once

#include <vector>

#include "inference/exact/sites.h"
#include "inference/surrogate/frame.h"

namespace filbert {

// The sites as a fixed function of theta. They are refined at a frame's centre and on either side
// along each axis, and are piecewise linear between. Immutable, and shared by all chains.
class Guide {
 public:
  // Refinement starts from the sites that `gaussian` holds, and leaves it holding the centre's.
  Guide(const Problem& problem, Frame frame, GuideGaussian& gaussian);

  // Keeps the centre's sites at every theta. Far out on a shoulder, the least change in the sites
  // would move x by many sds.
  void freeze() { slopes_.clear(); }

  // Moves the prior and the sites of `gaussian` to theta. False if that is impossible. `w` is
  // scratch space.
  [[nodiscard]] bool move(std::span<const double> theta, GuideGaussian& gaussian, Vector& w) const;

  [[nodiscard]] const Frame& frame() const { return frame_; }

 private:
  const RowLayout* layout_;
  bool exact_;  // the family is quadratic, so the guide is the posterior itself
  Frame frame_;
  // In these, a lone predictor's `curvature` holds the log of its magnitude.
  Sites centre_;
  std::vector<Sites> slopes_;  // for each axis, downward and then upward
};

}  // namespace filbert
