#pragma once

#include <span>
#include <vector>

#include "tree/group_regression.h"

namespace filbert::tree {

// Names the columns whose effects the data cannot give, because they are collinear or because they
// separate the cases. The priors make such effects finite, so nothing else would show it.
std::vector<Finding> check_estimability(const Problem& problem, std::span<const int> group,
                                        const GroupRegressions& regressions, const Job& job);

}  // namespace filbert::tree
