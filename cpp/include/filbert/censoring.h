#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "filbert/family.h"
#include "filbert/model.h"

// Families for responses that are known only within bounds, or that are seen only within a range.
// They read Response::upper and Response::entry. A time that is censored on the right has an
// infinite upper end.

namespace filbert {

struct Truncation {
  // Only responses in this closed range can be seen. Predictions are of such responses.
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  bool late_entry = false;  // whether Response::entry may be given
};

// The family must be discrete, or have a `log_tail`.
FamilyPointer censored(FamilyPointer family, Truncation truncation = {});

// Proportional hazards: eta is the log hazard ratio, and X must have no intercept. The knots of the
// baseline come from these times, and the model gains a coefficient for each: the log cumulative
// hazard there. With `strata`, each has its own baseline, and the `trials` of a response or a
// prediction are each row's stratum, counted from 1. `weights` are those of the model.
FamilyPointer cox_family(Response times, std::vector<std::string> strata = {},
                         std::span<const double> weights = {});

}  // namespace filbert
