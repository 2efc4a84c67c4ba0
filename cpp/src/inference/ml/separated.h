#pragma once

#include <span>
#include <vector>

#include "filbert/fit.h"
#include "filbert/hypotheses.h"
#include "support/dense.h"

namespace filbert {

// Maximum likelihood where it rises for ever along some coefficients, as for a gene that is off in
// one arm. In the limit the rows concerned are fitted perfectly, so the others give the supremum
// and all that has a finite estimate. The rest get a likelihood-ratio test and a one-sided
// interval.
class SeparatedFit {
 public:
  // Throws FitError if no rows are left to compare with. It refers to the options.
  SeparatedFit(const Model& model, const FitOptions& options, double level);

  // That of the rows that are left, with the summary and findings of the whole.
  [[nodiscard]] const Fit& fit() const { return fit_; }
  [[nodiscard]] Summary contrast(std::span<const double> weights) const;
  [[nodiscard]] Test test(const Hypothesis& hypothesis) const;

 private:
  // Of the fit that makes these contrasts zero, given as columns.
  [[nodiscard]] double supremum_under_null(const Matrix& contrasts) const;
  [[nodiscard]] Summary unbounded_contrast(std::span<const double> weights) const;

  const FitOptions& options_;
  double level_;
  Model model_;  // all rows, without aliased columns
  Model rest_;   // the rows that are left
  std::vector<double> aliased_;
  Vector direction_;  // of the working coefficients; it moves no row's eta by more than 1
  Fit fit_;
  double supremum_ = 0;
};

}  // namespace filbert
