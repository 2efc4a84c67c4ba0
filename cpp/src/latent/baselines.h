#pragma once

#include <vector>

#include "filbert/model.h"
#include "latent/families/cox.h"
#include "latent/stacking.h"

// The baseline of a Cox part is the columns of X that follow the part's own. Their entries depend
// on the times that its family was made from.

namespace filbert {

// Those of each stratum of a part; none unless it is a Cox part.
std::vector<ColumnRange> baseline_columns(const ModelPart& part);

bool is_baseline(const ModelSpec& spec, int column);

// Throws InputError for a column of X, still without the baselines, that they would make redundant.
void check_varies_within_strata(const ModelSpec& spec, const CoxFamily& family);

// Writes the entries of those columns afresh.
ModelSpec with_baselines(ModelSpec spec);

// The design itself, unless a Cox part was made from other times than these.
Design with_baselines_for(Design design, const Response& response);

}  // namespace filbert
