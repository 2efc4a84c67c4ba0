#pragma once

#include <span>
#include <vector>

// Given their total, binary rows have a covariance that is dense, but close to
// diag(d) - d d' / sum(d) for the d that gives the right variances v. It is that matrix for up to
// three rows, for one case or one control, and for equal odds. Below, a = d / sum(d), so that
// a (1 - a) = v / sum(d).

namespace filbert {

class MatchedWeights {
 public:
  void set(std::span<const double> variances);

  [[nodiscard]] double operator[](std::size_t row) const { return total_ * shares_[row]; }
  [[nodiscard]] double share(std::size_t row) const { return shares_[row]; }
  // From the gradient of a function in d to that in v.
  void pullback(std::span<double> gradient) const;

 private:
  std::vector<double> shares_;
  double total_ = 0;
  std::size_t largest_ = 0;  // the one row whose share may be above a half
};

}  // namespace filbert
