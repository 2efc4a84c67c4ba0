#pragma once

#include "filbert/tree_model.h"
#include "tree/problem.h"

namespace filbert::tree {

int restart_count(const Problem& problem, const TreeOptions& options);

// Finds the best optimum of the ELBO that it can, and fills in that part of `fit`, with `selected`.
void search(const Problem& problem, const TreeOptions& options, const Job& job, TreeFit& fit);

}  // namespace filbert::tree
