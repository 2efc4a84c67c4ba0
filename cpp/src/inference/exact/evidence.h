#pragma once

#include <span>

#include "inference/exact/exact_chain.h"
#include "inference/job.h"

namespace filbert {

struct Evidence {
  double log_mass = 0;
  double error = 0;  // its standard error
};

// The mass of the chains' target, by bridges down to the surrogate with standard normals, whose
// mass is known. `excess` is ExactChain::excess at each draw, chain by chain. Where it varies much,
// the chains go on through powers of it to make the bridges shorter, and are then put back. The
// work is repeated with more of both until the error meets `goal`, or it has taken `patience` times
// as many sweeps as there are draws.
Evidence annealed_evidence(Job& job, std::span<ExactChain> chains, Tuning& tuning,
                           std::span<const double> excess, double goal, double patience);

}  // namespace filbert
