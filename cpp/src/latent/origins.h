#pragma once

#include <string>
#include <vector>

#include "latent/problem.h"

namespace filbert {

// A slope that varies, and is not freely correlated with an intercept, makes its term's lines pivot
// about the covariate's zero. Returns a message for each such covariate whose zero lies far outside
// the data, as that of a calendar year does. `bayesian` says whether priors count.
std::vector<std::string> far_origins(const Model::Problem& problem, bool bayesian);

}  // namespace filbert
