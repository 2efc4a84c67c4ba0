#pragma once

#include <span>
#include <vector>

#include "filbert/hypotheses.h"
#include "support/dense.h"

// Contrasts of the coefficients alone, as the columns of a matrix, and their F test.

namespace filbert {

// Throws InputError unless a fit of this design by this method can test the hypothesis.
void check_hypothesis(const Design& design, Method method, const Hypothesis& hypothesis);

Matrix as_columns(const SparseMatrix& rows);

// Gauss and Jordan's elimination. Each column ends with a 1 in its pivot's row, where the others
// have 0. Columns that depend on the others are removed.
std::vector<int> eliminate(Matrix& columns);

// The combinations of the contrasts that are blind to all the undetermined directions.
Matrix determined_contrasts(Matrix contrasts, std::span<const double> undetermined);

double df_or_infinity(double df);

// It does not check that the data determine the contrast.
Estimate estimate_contrast(const Fit& fit, std::span<const double> weights);

Test f_test(double statistic, double df, double residual_df);

// The F test of independent estimates, each counted with a share between 0 and 1.
Test test_independent(std::span<const Estimate> estimates, std::span<const double> shares);

// They must all be determined.
Test test_contrasts(const Fit& fit, const Matrix& contrasts);

}  // namespace filbert
