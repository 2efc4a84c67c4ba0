#pragma once

#include <string>
#include <vector>

#include "filbert/family.h"

// The makers that make_family chooses from.

namespace filbert {

FamilyPointer gaussian_family();
FamilyPointer lognormal_family();
FamilyPointer student_t_family();
FamilyPointer logit_binomial_family();
FamilyPointer probit_binomial_family();
FamilyPointer cloglog_binomial_family();
FamilyPointer beta_binomial_family();
FamilyPointer beta_family();
FamilyPointer poisson_family();
FamilyPointer negative_binomial_family();
FamilyPointer negative_binomial_1_family();
FamilyPointer gamma_family();
FamilyPointer weibull_family();
FamilyPointer loglogistic_family();
FamilyPointer tweedie_family();
FamilyPointer zero_inflated_poisson_family();
FamilyPointer zero_inflated_negative_binomial_family();

// The counts above 0.
FamilyPointer zero_truncated(FamilyPointer counts);
// 0 with the probability `zero`, and otherwise the positive family's response.
FamilyPointer hurdle(const std::string& name, FamilyPointer positive);

using Levels = std::vector<std::string>;
FamilyPointer logit_ordinal_family(Levels levels);
FamilyPointer probit_ordinal_family(Levels levels);
FamilyPointer cloglog_ordinal_family(Levels levels);
FamilyPointer categorical_family(Levels levels);

}  // namespace filbert
