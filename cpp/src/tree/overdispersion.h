#pragma once

#include <optional>

#include "filbert/run_options.h"
#include "tree/row_pass.h"

namespace filbert::tree {

// Says if counts vary clearly more about the fit `at` than the conditional Poisson model allows.
std::optional<Finding> find_overdispersion(const Problem& problem, const Coefficients& at,
                                           const Job& job);

}  // namespace filbert::tree
