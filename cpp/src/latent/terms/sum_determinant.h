#pragma once

#include <map>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "latent/terms/weighted_sum.h"
#include "sparse/cholesky.h"

namespace filbert::terms {

// log|sum(w_k M_k)| for fixed symmetric matrices, as a function of the weights. Where only one
// weight varies, ShiftedDeterminant is far cheaper.
class SumDeterminant {
 public:
  SumDeterminant(std::span<const SparseMatrix> matrices, const Ordering& ordering);

  // NaN unless the sum is positive definite. Threads may call it at once. Each keeps its last
  // factor, so the slopes in all directions cost one factorisation and one selected inverse.
  Dual operator()(std::span<const Dual> weights) const;

 private:
  struct Last {
    explicit Last(const SymbolicFactor& symbolic) : factor(symbolic) {}

    Cholesky factor;
    std::vector<double> weights;
    std::vector<double> values;  // on the pattern
    double log_determinant = 0;
    std::vector<double> slopes;  // in each weight; empty until one is needed
  };

  Last& of_this_thread() const;
  void factorize(std::span<const Dual> weights, Last& last) const;
  void differentiate(Last& last) const;

  WeightedSum sum_;
  SymbolicFactor symbolic_;
  mutable std::mutex mutex_;
  mutable std::map<std::thread::id, Last> lasts_;
};

}  // namespace filbert::terms
