#pragma once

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
FamilyPointer gamma_family();
FamilyPointer tweedie_family();
FamilyPointer zero_inflated_poisson_family();
FamilyPointer zero_inflated_negative_binomial_family();

}  // namespace filbert
