#pragma once

#include <span>
#include <vector>

#include "inference/search/modes.h"

namespace filbert {

// Shares out every point (theta, x) among the modes, so that each can be integrated or sampled on
// its own. The shares sum to 1 everywhere, so the parts sum to the posterior wherever the borders
// lie. They are put in the valleys, where no part has to reach across one.
class Territories {
 public:
  // The modes' peaks are in theta. With more than one, it moves the job's evaluator.
  Territories(Job& job, std::span<const Mode> modes);

  // The log of a mode's share. `eta` may be empty if the family is concave.
  [[nodiscard]] double log_share(int mode, const Vector& theta, const Vector& eta) const;
  [[nodiscard]] int size() const { return size_; }

 private:
  // The log odds of `first` against `second` are linear, in theta or in eta.
  struct Border {
    int first;
    int second;
    bool in_eta;
    Vector normal;
    double offset;
  };

  int size_;
  std::vector<Border> borders_;
};

}  // namespace filbert
