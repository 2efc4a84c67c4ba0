#pragma once

#include <span>
#include <utility>
#include <vector>

#include "filbert/summary.h"
#include "support/dense.h"

namespace filbert {

// A table of quantiles has them at this many normal scores, evenly spaced about 0.
inline constexpr int kTabulatedScores = 201;

// The distribution that some values with weights stand for. The weights sum to 1.
class WeightedValues {
 public:
  WeightedValues(const Vector& values, const Vector& weights);

  [[nodiscard]] Summary summary() const;
  [[nodiscard]] Vector tabulate() const;

 private:
  // For increasing probabilities.
  [[nodiscard]] Vector quantiles(std::span<const double> probabilities) const;

  double mean_;
  double sd_;
  std::vector<std::pair<double, double>> sorted_;
};

// The quantile at the normal score z, from such a table.
double tabulated_quantile(const Vector& table, double z);

}  // namespace filbert
