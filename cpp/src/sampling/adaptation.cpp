#include "sampling/adaptation.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace filbert {

StepSizeAdapter::StepSizeAdapter(double step_size, double target_accept)
    : target_accept_(target_accept), log_start_(std::log(step_size)), log_average_(log_start_) {}

double StepSizeAdapter::update(double acceptance_rate) {
  // Hoffman and Gelman's constants, but for a firmer pull to the start: windows here are short, and
  // wide swings would leave the average too small.
  constexpr double kPull = 0.15;
  constexpr double kDelay = 10;
  constexpr double kForgetting = 0.75;
  ++count_;
  shortfall_ += target_accept_ - acceptance_rate;
  const double log_step = log_start_ - std::sqrt(count_) / kPull * shortfall_ / (count_ + kDelay);
  log_average_ += std::pow(count_, -kForgetting) * (log_step - log_average_);
  return std::exp(log_step);
}

double StepSizeAdapter::settled() const { return std::exp(log_average_); }

MetricAdapter::MetricAdapter(Metric metric)
    : metric_(std::move(metric)),
      deviation_(metric_.dimension()),
      mean_(metric_.dimension()),
      squares_(mean_.size() * (metric_.dense() ? mean_.size() : 1)) {}

// Welford's update.
void MetricAdapter::add(std::span<const double> position) {
  const std::size_t size = mean_.size();
  std::ranges::copy(position, deviation_.begin());
  metric_.whiten(deviation_);
  ++count_;
  for (std::size_t i = 0; i < size; ++i) {
    deviation_[i] -= mean_[i];
    mean_[i] += deviation_[i] / count_;
  }
  for (std::size_t i = 0; i < size; ++i) {
    const double scaled = deviation_[i] * (count_ - 1) / count_;
    if (metric_.dense()) {
      for (std::size_t j = 0; j < size; ++j) squares_[i * size + j] += scaled * deviation_[j];
    } else {
      squares_[i] += scaled * deviation_[i];
    }
  }
}

// In whitened coordinates the old metric is the identity. Variances shrink towards it on the log
// scale, so that one that is wrong by orders of magnitude is soon forgotten.
Metric MetricAdapter::estimate() const {
  const std::size_t size = mean_.size();
  const std::size_t diagonal_step = metric_.dense() ? size + 1 : 1;
  if (count_ < 2 || !std::ranges::all_of(squares_, [](double x) { return std::isfinite(x); })) {
    return metric_;
  }
  constexpr double kPriorDraws = 8;
  constexpr double kLeastVariance = 1e-10;  // of a chain that did not move
  const double variance_trust = count_ / (count_ + kPriorDraws);
  const double correlation_trust = count_ / (count_ + kPriorDraws + 3 * static_cast<double>(size));

  std::vector<double> covariance(squares_.size());
  std::vector<double> stretch(size);
  for (std::size_t i = 0; i < size; ++i) {
    const double variance = std::max(squares_[i * diagonal_step] / (count_ - 1), kLeastVariance);
    const double shrunk = std::pow(variance, variance_trust);
    covariance[i * diagonal_step] = shrunk;
    stretch[i] = std::sqrt(shrunk / variance / (count_ - 1));
    for (std::size_t j = 0; metric_.dense() && j < i; ++j) {
      covariance[i * size + j] = covariance[j * size + i] =
          correlation_trust * stretch[i] * stretch[j] * squares_[i * size + j];
    }
  }
  Metric result = metric_;
  result.refine(Metric(metric_.dimension(), covariance));
  return result;
}

}  // namespace filbert
