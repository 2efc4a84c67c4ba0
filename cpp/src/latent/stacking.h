#pragma once

#include <string>
#include <vector>

#include "filbert/model.h"

namespace filbert {

// "prefix.name", or either alone if the other is empty.
std::string prefixed(const std::string& prefix, const std::string& name);

// Fills in `parts` if it is empty. A categorical response gets a predictor for each later level,
// and an ordinal one its cuts, as the first coefficients, and a predictor for the gaps between
// them. A Cox model gets the coefficients and predictors of its baseline.
ModelSpec with_parts(ModelSpec spec);

struct ColumnRange {
  int first;
  int count;
};

// Coefficients that must increase: the cuts of each ordinal part, and each Cox baseline. With cuts
// X depends on the response, and until `with_cuts` has met one, X is that of the lowest level.
std::vector<ColumnRange> cut_columns(const ModelSpec& spec);
ModelSpec with_cuts(ModelSpec spec, const Response& response);

}  // namespace filbert
