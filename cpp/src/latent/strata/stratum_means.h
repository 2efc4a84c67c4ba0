#pragma once

#include <span>
#include <vector>

#include "latent/fixed_rows.h"
#include "latent/strata/stratum_rows.h"

namespace filbert {

// Takes the weighted mean of each stratum's rows of A out of what the engine computes row by row.
// That is the same as to eliminate a flat intercept for each stratum.
class StratumMeans {
 public:
  // Strata by latent elements: those that each one's rows use. H's pattern must hold its Gram
  // matrix.
  static SparseMatrix reach(const StratumRows& strata, const SparseMatrix& latent);

  // It refers to `strata` and `latent`, the design of the terms.
  StratumMeans(const StratumRows& strata, const FixedRows& fixed, const SparseMatrix& latent,
               const SparseMatrix& pattern);

  // From the blocks of A' diag(weights) A to those of the centred rows. An empty block is skipped.
  void centre_gram(std::span<const double> weights, std::span<double> values, Matrix& cross,
                   Matrix& corner) const;
  // From diag(A S A') to the variances of the centred rows, given the blocks of S.
  void centre_variances(std::span<const double> weights, std::span<const double> covariance,
                        const Matrix& cross, const Matrix& corner, std::span<double> result) const;

  // What multinomial strata with these means add to the next term of the Laplace approximation,
  // each through its own third and fourth cumulants. `covariance` is that of u.
  [[nodiscard]] double next_laplace_term(std::span<const double> expected,
                                         std::span<const double> covariance) const;

 private:
  struct Means {
    Vector totals;  // of the weights
    Matrix fixed;   // stratum, working coefficient
    Vector latent;  // on the pattern of `reach_`
  };
  [[nodiscard]] Means means(std::span<const double> weights) const;

  const StratumRows& strata_;
  const SparseMatrix& latent_;
  Matrix fixed_;
  SparseMatrix reach_;
  std::vector<int> places_;  // of each entry of `latent_` in `reach_`
  std::vector<int> slots_;   // in H's pattern: (0,0), (1,0), (1,1), ... of each stratum's elements
};

}  // namespace filbert
