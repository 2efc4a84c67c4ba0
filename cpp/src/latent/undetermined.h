#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "latent/problem.h"

namespace filbert {

// The directions of the coefficients along which the observed rows' predictor does not change. Each
// ends at a coefficient of its own, which maximum likelihood drops: as in R's lm, the later of two
// aliased columns. The result is by direction and coefficient.
std::vector<double> undetermined_directions(const Problem& problem);

// Reads those directions, which it refers to.
class Undetermined {
 public:
  Undetermined(std::span<const double> directions, std::size_t coefficients);

  [[nodiscard]] int size() const { return static_cast<int>(directions_.cols()); }
  [[nodiscard]] int dropped(int direction) const;

  // A dropped coefficient without which a combination has no estimate, or -1 if it has one.
  [[nodiscard]] int needed_by(std::span<const double> weights) const;
  // The same for one row of a design X.
  [[nodiscard]] int needed_by(const SparseMatrix& design, int row, int first) const;

 private:
  Eigen::Map<const Matrix> directions_;
};

std::string undetermined_message(std::string_view subject, std::string_view coefficient);

}  // namespace filbert
