#pragma once

#include "filbert/fit.h"
#include "latent/laplace.h"
#include "support/progress.h"

namespace filbert {

// One call of fit(): what every method starts from and fills in.
struct Job {
  Job(const Model& model, const FitOptions& options);

  // Whether one evaluation is large enough to share among threads, and to be sparing with.
  [[nodiscard]] bool heavy() const;
  void note(std::string message, bool serious = true) {
    fit.findings.push_back({std::move(message), serious});
  }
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
