#pragma once

#include <vector>

namespace filbert {

// How well chains of one quantity agree, and how quickly they forget.
class Mixing {
 public:
  // Two or more chains of two or more draws, laid end to end.
  Mixing(std::vector<double> draws, int chains);

  [[nodiscard]] double r_hat() const;
  // By Geyer's initial monotone sequence.
  [[nodiscard]] double effective_size() const;

 private:
  [[nodiscard]] double autocovariance(std::size_t lag) const;
  [[nodiscard]] std::vector<double> all_autocovariances() const;

  std::vector<double> centred_;  // about each chain's own mean
  std::size_t length_;
  double within_ = 0;  // the mean of the chains' variances
  double pooled_ = 0;  // the variance that allows for the differences between them
};

}  // namespace filbert
