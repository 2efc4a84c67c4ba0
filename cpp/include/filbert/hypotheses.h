#pragma once

#include <span>
#include <vector>

#include "filbert/fit.h"
#include "filbert/model.h"
#include "filbert/sparse_matrix.h"

// Estimates and tests after a fit by kMl, with small-sample degrees of freedom: what marginal means
// and an analysis of variance are made of.

namespace filbert {

// Linear functions of the coefficients and of some terms' effects, one for each row.
struct Combinations {
  struct OfTerm {
    int term = 0;         // its position in ModelSpec::terms
    SparseMatrix design;  // rows by its effects, which include its lines
  };

  SparseMatrix coefficients;       // rows by Design::coefficient_names()
  std::vector<OfTerm> terms = {};  // NOLINT(readability-redundant-member-init): optional
};

// All that the rows put on the coefficients, with what reaches those through the terms' lines.
SparseMatrix coefficient_weights(const Design& design, const Combinations& rows);

// For each row, an aliased coefficient without which it has no estimate, or -1 if the data
// determine it. That depends on the observed rows alone, and so holds for every method.
std::vector<int> undetermined_rows(const Model& model, const Combinations& rows);

struct Estimate {
  double mean = 0;
  double sd = 0;     // the plain standard error
  double error = 0;  // what the t test divides by, and its intervals multiply
  double df = 0;     // may be infinite
};

// For coefficients alone these are the numbers behind `contrast`. A term's effects add their
// conditional variance. Throws InputError if a row is undetermined.
std::vector<Estimate> estimate(const Model& model, const Fit& fit, const Combinations& rows,
                               const FitOptions& options = {});

// That several contrasts of the coefficients are all zero, or else that a smooth is.
struct Hypothesis {
  SparseMatrix contrasts;  // rows by Design::coefficient_names()
  int smooth = -1;         // its position in ModelSpec::terms
};

// An F test. Where the data determine nothing of the hypothesis, `df` is 0 and the rest are NaN.
struct Test {
  double df = 0;  // the number of contrasts that the data determine, or a smooth's effective one
  double reference_df = Fit::kNone;  // the numerator's: `df`, or somewhat more for a smooth
  double residual_df = Fit::kNone;   // the denominator's; may be infinite
  double statistic = Fit::kNone;
  double p_value = Fit::kNone;
};

Test test(const Model& model, const Fit& fit, const Hypothesis& hypothesis,
          const FitOptions& options = {});

}  // namespace filbert
