#pragma once

#include <span>

// A correlation matrix from its canonical partial correlations (Lewandowski, Kurowicka and Joe
// 2009): z(i, k) is the correlation of i and k given all variables before k. They vary freely, and
// under an LKJ prior they are independent. `theta` holds their logits, row by row below the
// diagonal, so that z = tanh(theta / 2).

namespace filbert {

struct CorrelationEntry {
  int row = 1;
  int column = 0;

  // The next one, row by row below the diagonal.
  void advance();

  [[nodiscard]] double value(std::span<const double> theta) const;
  // Adds `adjoint` times the gradient of value().
  void pullback(std::span<const double> theta, double adjoint, std::span<double> gradient) const;
  // The z(row, column) that gives this correlation, where `theta` is known for earlier entries.
  // It is between -1 and 1 if the matrix so far is positive definite.
  [[nodiscard]] double partial(std::span<const double> theta, double correlation) const;
  // Under LKJ(eta), z(row, column) is a stretched Beta with this number for both shapes.
  [[nodiscard]] double lkj_shape(double eta, int size) const;
};

}  // namespace filbert
