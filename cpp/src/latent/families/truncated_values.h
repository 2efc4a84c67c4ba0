#pragma once

#include <span>

#include "filbert/family.h"

namespace filbert {

// One row's distribution, given that its response is above `low` and at most `high`. It refers to
// the family and to the parameters.
class TruncatedRow {
 public:
  TruncatedRow(const Family& family, double low, double high, double eta, double trials,
               std::span<const double> parameters);

  [[nodiscard]] double cdf(double response) const;
  [[nodiscard]] double quantile(double share) const;
  [[nodiscard]] double mean() const;

 private:
  [[nodiscard]] double whole_cdf(double response) const;
  [[nodiscard]] double mass_beyond(double response, double side) const;
  [[nodiscard]] double centre() const;
  [[nodiscard]] double mean_excess(double from, double side) const;

  const Family& family_;
  double low_;
  double high_;
  double eta_;
  double trials_;
  std::span<const double> parameters_;
  double below_;  // the probability that is cut off under the range
  double within_;
};

}  // namespace filbert
