#pragma once

#include "filbert/family.h"

namespace filbert {

// log P(low < Y <= high) for each row, which is 0 where both ends are infinite. Every row's
// response must be a possible one, and every finite end too; but for counts, -1 is the open lower
// end.
Jet log_interval(const Family& family, const DensityArguments& row, const Jet::Row& low,
                 const Jet::Row& high);

// The probabilities of counts are summed, and no sum is longer than this.
inline constexpr double kMostSummedCounts = 1e5;

}  // namespace filbert
