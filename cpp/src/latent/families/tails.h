#pragma once

#include "filbert/jet.h"

// Logs of distribution functions, with their derivatives in every argument. As in Family::log_tail,
// the rows where `upper` is 1 get the log of the complement.

namespace filbert {

// Of Gamma(shape, 1) at exp(log_x).
Jet gamma_log_tail(const Jet& log_x, const Jet& shape, const Jet& upper);
// Of Beta(a, b) at x, from the logs of x and of 1 - x.
Jet beta_log_tail(const Jet& log_x, const Jet& log_rest, const Jet& a, const Jet& b,
                  const Jet& upper);
Jet student_t_log_tail(const Jet& t, const Jet& df, const Jet& upper);

// Whether a condition holds in any row.
bool any_row(const Jet& condition);

}  // namespace filbert
