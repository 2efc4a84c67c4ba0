#pragma once

#include <functional>
#include <span>

#include "filbert/model.h"
#include "prediction/draw_set.h"

namespace filbert {

// Passes the log likelihood at every draw, without its weight, of each of a part's rows that counts
// to `visit`. Threads call it at once, and it may overwrite the values.
void for_row_likelihoods(const Model& model, const DrawSet& draws, int part, const RunOptions& run,
                         const std::function<void(int row, std::span<double> values)>& visit);

}  // namespace filbert
