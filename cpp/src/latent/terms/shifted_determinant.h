#pragma once

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "filbert/sparse_matrix.h"
#include "latent/terms/dual.h"
#include "sparse/cholesky.h"

namespace filbert::terms {

// log|shift * diag(mass) + R|, for a positive semidefinite R, as a function of the shift.
//
// In s = log(shift) it is a sum of terms log(e^s + eigenvalue), which are analytic within pi of the
// real line. So on a short interval of s, a few factorisations give a Chebyshev series that is
// exact to rounding. A fit stays within a few intervals, and then factorises nothing here.
class ShiftedDeterminant {
 public:
  ShiftedDeterminant(const SparseMatrix& matrix, std::vector<double> mass,
                     const Ordering& ordering);

  // NaN if the shift is too small to factorise. Threads may call it at once.
  Dual operator()(Dual shift) const;

 private:
  static constexpr int kDegree = 14;
  static constexpr double kWidth = 2;
  using Series = std::array<double, kDegree + 1>;

  const Series& series(int interval) const;

  std::vector<double> mass_;
  SparseMatrix lower_;
  SymbolicFactor symbolic_;
  mutable std::timed_mutex mutex_;
  mutable std::map<int, Series> known_;
};

}  // namespace filbert::terms
