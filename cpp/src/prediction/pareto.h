#pragma once

#include <span>

namespace filbert {

// Pareto smoothing: replaces the largest of the log importance weights by the quantiles of a
// generalised Pareto distribution fitted to them, and returns its shape k. With too few draws to
// tell, k is infinite.
double smooth_log_weights(std::span<double> log_weights);

// The k above which that many smoothed weights cannot be trusted.
double pareto_k_limit(int draws);

// The log of the mean of exp(log_values) under the weights exp(log_weights), which are overwritten.
double log_weighted_mean(std::span<const double> log_values, std::span<double> log_weights);

}  // namespace filbert
