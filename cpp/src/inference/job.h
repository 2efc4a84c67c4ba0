#pragma once

#include "filbert/fit.h"
#include "latent/laplace.h"
#include "support/progress.h"

namespace filbert {

// One call of fit(): what every method starts from and fills in.
struct Job {
  Job(const Model& model, const FitOptions& options);

  // How many evaluations take about a tenth of a second.
  [[nodiscard]] int affordable_evaluations() const;
  // Adds a finding, unless the fit has it already.
  void note(std::string message, bool serious = true);
  // Adds to the search's report.
  void report(std::string choice) { fit.search.choices.push_back(std::move(choice)); }
  // The natural values of all parameters.
  [[nodiscard]] std::vector<double> parameters_at(const Vector& theta) const;

  const Problem& problem;
  const FitOptions& options;
  int threads;
  Progress progress;
  Laplace laplace;
  Fit fit;
};

void fit_nuts(Job& job);
void fit_nested(Job& job);
void fit_mode(Job& job);
void fit_ml(Job& job);

}  // namespace filbert
