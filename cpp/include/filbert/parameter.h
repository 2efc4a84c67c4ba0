#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "filbert/prior.h"

namespace filbert {

// A hyperparameter, as a term or a family declares it. They always see it on this natural scale.
struct Parameter {
  // What `initial` and `prior` are measured in, so that defaults are free of the data's units.
  enum class Unit : std::uint8_t {
    kAbsolute,
    kResponse,  // the scale of the linear predictor: the spread of a Gaussian response, or else 1
    kEffect,    // that, over the root mean square of the covariate that multiplies the effect
  };
  // The limits at which the model still makes sense, and where a maximum likelihood may lie.
  enum class Boundary : std::uint8_t { kNone, kLower, kUpper, kBoth };

  std::string name;  // "sd"; a model reports it as "<term>.sd"
  double lower = 0;
  double upper = std::numeric_limits<double>::infinity();
  double initial = 1;
  Prior prior;
  Unit unit = Unit::kAbsolute;
  Boundary boundary = Boundary::kNone;
  int component = 0;  // for kEffect: which of the term's components it scales

  // The entries below the diagonal of a correlation matrix are consecutive parameters, row by row:
  // (1,0), (2,0), (2,1), ... Each holds the size of the matrix here, and 0 means any other
  // parameter. They share the prior with the key "<term>.cor".
  int correlation_size = 0;

  // For a parameter whose `initial` is far above its usual size, so as to find a mode up there:
  // that size, from which the search starts too. 0 for any other.
  double usual = 0;

  // For a parameter without bounds: what one unit of its element of theta stands for.
  double stride = 1;

  // For an angle: its period, which its bounds span. It follows a ratio with a log-normal prior
  // about 1, whose reciprocal means the same as half a period. 0 for any other parameter.
  double period = 0;

  // For the noise of a Gaussian: it may be fixed at exactly 0.
  bool may_vanish = false;

  // What closeness to a boundary is judged against.
  [[nodiscard]] double yardstick() const { return usual > 0 ? usual : initial; }
};

}  // namespace filbert
