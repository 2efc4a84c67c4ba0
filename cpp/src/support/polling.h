#pragma once

#include <cstdint>

#include "filbert/cancellation.h"

namespace filbert {

// stop_if_cancelled for a loop whose steps are too quick to read the clock in each.
inline void poll_now_and_then(std::int64_t step) {
  constexpr std::int64_t kStepsBetweenPolls = 256;
  if ((step + 1) % kStepsBetweenPolls == 0) stop_if_cancelled();
}

}  // namespace filbert
