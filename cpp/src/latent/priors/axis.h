#pragma once

#include "filbert/parameter.h"
#include "filbert/prior.h"
#include "filbert/random.h"

namespace filbert {

struct ValueAndSlope {
  double value;
  double slope;
};

// One element of theta: its map onto an interval, and the prior that it inherits from there.
class Axis {
 public:
  // The interval is the parameter's, less any part where its prior is zero. A prior that reaches
  // beyond it is truncated. Throws InputError if the prior does not suit the parameter.
  explicit Axis(const Parameter& parameter);

  [[nodiscard]] double lower() const { return lower_; }
  [[nodiscard]] double upper() const { return upper_; }
  [[nodiscard]] bool holds(double value) const { return value > lower_ && value < upper_; }

  [[nodiscard]] ValueAndSlope constrain(double theta) const;
  [[nodiscard]] double unconstrain(double value) const;
  // Normalised, with the Jacobian.
  [[nodiscard]] ValueAndSlope log_prior(double theta) const;
  // Of theta, from that density.
  [[nodiscard]] double draw(Random& random) const;

 private:
  [[nodiscard]] ValueAndSlope log_jacobian(double theta) const;

  Prior prior_;
  double lower_;
  double upper_;
  double stride_;
  double log_normaliser_ = 0;
};

}  // namespace filbert
