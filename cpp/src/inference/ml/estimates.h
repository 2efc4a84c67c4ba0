#pragma once

#include "inference/job.h"
#include "inference/ml/likelihood_chart.h"
#include "support/interval.h"

// What a fit reports of the hyperparameters at a settled maximum of the likelihood.

namespace filbert {

// Adds their rows to the summary, without limits, and notes those on a boundary.
void record_hyperparameters(const LikelihoodChart& chart, const Maximum& peak, Job& job);

// Records theta and its covariance, as `hyper` defines it.
void record_pilot(const LikelihoodChart& chart, const Maximum& peak, const Hyperparameters& hyper,
                  Fit& fit);

// Writes their profile limits into the last of `summary`, which are their rows.
void write_profile_limits(const Model& model, const Fit& fit, const FitOptions& options,
                          const Interval& interval, std::span<Summary> summary);

}  // namespace filbert
