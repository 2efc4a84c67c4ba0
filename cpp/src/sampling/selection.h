#pragma once

#include <span>
#include <vector>

// Order statistics of values other than NaN, without the mispredicted branches that make the
// standard algorithms several times slower on random draws.

namespace filbert {

// Reorders `values` so that each of `places`, which must not decrease, holds what a sort would put
// there.
void select_places(std::span<double> values, std::span<const std::size_t> places);

struct RankedValue {
  double value;
  std::size_t index;
};

// The values in increasing order, each with the index that it had.
std::vector<RankedValue> sort_with_indices(std::span<const double> values);

}  // namespace filbert
