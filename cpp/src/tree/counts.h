#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "filbert/run_options.h"
#include "tree/tile.h"

// What can be wrong with the counts of a conditional Poisson model.

namespace filbert::tree {

// Throws InputError unless there is a whole number, from 0 up, for each member.
void check_counts(std::span<const double> counts, std::int64_t members);

// A table that was made by counting events lacks the days without any, which hides the effects.
std::optional<Finding> find_missing_zeros(std::span<const Tile> tiles);

}  // namespace filbert::tree
