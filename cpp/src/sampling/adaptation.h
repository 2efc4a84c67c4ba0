#pragma once

#include <span>
#include <vector>

#include "sampling/metric.h"

namespace filbert {

// Steers the step size towards a mean acceptance rate, by Nesterov's dual averaging.
class StepSizeAdapter {
 public:
  StepSizeAdapter(double step_size, double target_accept);

  // Takes the last transition's acceptance rate, and returns the step size for the next.
  double update(double acceptance_rate);
  // The step size to sample with.
  [[nodiscard]] double settled() const;

 private:
  double target_accept_;
  double log_start_;
  double log_average_;
  double shortfall_ = 0;
  double count_ = 0;
};

// Estimates a metric from one window of draws, shrunk towards the metric that made them.
class MetricAdapter {
 public:
  explicit MetricAdapter(Metric metric);

  void add(std::span<const double> position);
  [[nodiscard]] Metric estimate() const;

 private:
  Metric metric_;
  double count_ = 0;
  std::vector<double> deviation_;
  std::vector<double> mean_;     // in whitened coordinates
  std::vector<double> squares_;  // about the mean: a matrix or its diagonal, as the metric is
};

}  // namespace filbert
