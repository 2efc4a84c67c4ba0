#pragma once

#include <map>
#include <string>
#include <vector>

#include "filbert/model.h"

// Models with more than one linear predictor, put together from those with one.

namespace filbert {

// A linear predictor for one of the family's parameters. Its link is the log if the parameter is
// positive, and the logit if it has two bounds. Its coefficients and terms gain the parameter as
// a prefix: "zero.Intercept".
struct ParameterFormula {
  std::string parameter;
  SparseMatrix fixed;
  std::vector<std::string> coefficient_names;
  std::vector<ModelTerm> terms = {};  // NOLINT(readability-redundant-member-init): optional
  std::vector<double> offset = {};    // NOLINT(readability-redundant-member-init): optional
};

ModelSpec with_formulas(ModelSpec spec, std::vector<ParameterFormula> formulas);

struct JointPart {
  std::string name;  // the prefix of all its names
  ModelSpec spec;
};

// Several responses in one model. `share` maps a term, by its full name, to the one whose effects
// it uses, times its loading. Both must have the same effects in the same order. Priors of the
// result may tie parameters across parts.
ModelSpec join(std::vector<JointPart> parts, const std::map<std::string, std::string>& share = {});

}  // namespace filbert
