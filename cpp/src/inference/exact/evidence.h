#pragma once

#include <span>

#include "inference/exact/exact_chain.h"
#include "inference/job.h"

namespace filbert {

// log p(y), by bridges between the posterior and the surrogate with standard normals, whose
// normalising constant is known. `excess` is ExactChain::excess at each draw. Where it varies much,
// the chains go on through powers of it to make the bridges shorter.
double annealed_evidence(Job& job, std::span<ExactChain> chains, Surrogate& surrogate,
                         std::vector<double> excess);

}  // namespace filbert
