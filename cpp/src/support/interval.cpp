#include "support/interval.h"

#include <cmath>

#include "filbert/errors.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

// (1 - 0.95) / 2 is not the double that is written 0.025.
double as_decimal(double probability) { return std::round(probability * 1e13) / 1e13; }

}  // namespace

Interval::Interval(double level)
    : lower(as_decimal((1 - level) / 2)), upper(as_decimal((1 + level) / 2)) {
  if (!(lower > 0 && lower < upper))
    throw InputError(text("level must be between 0 and 1, not ", level, "."));
  if (lower != 0.025) z = -normal_quantile(lower);
}

}  // namespace filbert
