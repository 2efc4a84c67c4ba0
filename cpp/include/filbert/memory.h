#pragma once

#include <string_view>

namespace filbert {

// Throws FitError, with the size, if `bytes` exceed what this process may use beside all that it
// holds. Call it before the allocation. `what` starts the sentence: "The Cholesky factor".
void require_memory(double bytes, std::string_view what);

}  // namespace filbert
