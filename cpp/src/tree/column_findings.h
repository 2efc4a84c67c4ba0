#pragma once

#include <optional>
#include <span>
#include <string>

#include "filbert/run_options.h"

// Values that make one column's effect meaningless, whatever the other columns hold.

namespace filbert::tree {

class Rows;

// `root_mean_square` is that of the column's values in `rows`.
std::optional<Finding> inspect_column(const Rows& rows, int column, double root_mean_square);

Finding varies_only_by_rounding(const std::string& name);

// "'a', 'b'", cut short if there are many.
std::string quoted_names(std::span<const std::string> names, std::span<const int> columns,
                         const char* separator = ", ");

}  // namespace filbert::tree
