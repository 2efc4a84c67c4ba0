#pragma once

#include <span>
#include <vector>

namespace filbert {

// The weights of a contrast that are not zero. It refers to them.
struct Combination {
  explicit Combination(std::span<const double> weights) : weights(weights) {
    for (std::size_t j = 0; j < weights.size(); ++j) {
      if (weights[j] != 0) used.push_back(j);
    }
  }

  [[nodiscard]] double of(const double* values) const {
    double sum = 0;
    for (const std::size_t j : used) sum += weights[j] * values[j];
    return sum;
  }

  [[nodiscard]] double variance(const double* covariance) const {
    double sum = 0;
    for (const std::size_t j : used) sum += weights[j] * of(covariance + j * weights.size());
    return sum;
  }

  std::span<const double> weights;
  std::vector<std::size_t> used;
};

}  // namespace filbert
