#pragma once

#include <span>

#include "filbert/random.h"
#include "latent/laplace.h"

namespace filbert {

// What the Laplace approximation misses in each group's likelihood is a factor of E[exp(R)], where
// R is the group's log likelihood less its quadratic at the mode, and x follows the Gaussian.
struct Remainders {
  Vector mean;  // by group, of exp(R)
  Vector mean_square;
};

// From `pairs` of opposite draws, at the last evaluation. `groups` has each response's, or -1.
Remainders sample_remainders(Laplace& laplace, std::span<const int> groups, int group_count,
                             int pairs, Random& random);

}  // namespace filbert
