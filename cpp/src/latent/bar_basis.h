#pragma once

#include <map>
#include <span>
#include <string>

#include "filbert/model.h"
#include "support/dense.h"

// A term with correlated components, such as (1 + year | g), is the same model in any basis of its
// covariates. In the user's, a far origin makes the correlation nearly -1, which ruins both the
// arithmetic and any fixed prior. So such a term works with each covariate made orthogonal to those
// before it: centred, if the first is an intercept.

namespace filbert {

// The unit upper triangular T that makes the covariates orthogonal over rows with these weights,
// which may be empty. A level's effects are T times its working ones. T is empty where the term
// keeps the user's basis: if its components are not correlated, if they are dependent, or if any of
// `priors` refers to its parameters.
Matrix orthogonal_basis(const ModelTerm& term, std::span<const double> weights,
                        const std::map<std::string, Prior>& priors);

// The root mean square of what multiplies each component in that basis, over the rows it reaches.
Vector covariate_sizes(const ModelTerm& term, const Matrix& basis, std::span<const double> weights);

// From the term's working vector to its effects.
SparseMatrix effects_in_basis(const TermLayout& layout, const Matrix& basis);

}  // namespace filbert
