#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"

// P H P' = L L' for a sparse positive definite H. The permutation P stays inside: vectors and
// patterns are in H's own order, and only "whitened" vectors, L^-1 P b, are in the factor's.

namespace filbert {

class Progress;

// The ordering and the structure of L for one pattern. Immutable, and shared by all threads.
class SymbolicFactor {
 public:
  // `pattern` is a lower triangle with its whole diagonal. `ordering` may be empty; it is tried
  // beside AMD when the factor is heavy enough to repay it. Throws FitError if L cannot fit in
  // memory.
  explicit SymbolicFactor(const SparseMatrix& pattern, const Ordering& ordering = {});

  [[nodiscard]] int size() const;
  [[nodiscard]] std::int64_t entries() const;  // of L
  [[nodiscard]] double flops() const;          // of one factorisation

  struct Analysis;
  [[nodiscard]] const Analysis& analysis() const { return *analysis_; }

 private:
  std::shared_ptr<const Analysis> analysis_;
};

// One worker's numeric factor. After its first use it allocates nothing. Its results are the same
// bits at any number of threads.
class Cholesky {
 public:
  explicit Cholesky(SymbolicFactor symbolic, int threads = 1);
  Cholesky(Cholesky&&) noexcept;
  Cholesky& operator=(Cholesky&&) noexcept;
  ~Cholesky();

  // Lets `progress`, which may be null, cancel a long factorisation or inverse.
  void watch(Progress* progress);

  // `values` lie on the pattern. False if H is not positive definite or not finite.
  [[nodiscard]] bool factorize(std::span<const double> values);
  [[nodiscard]] double log_determinant() const;

  // In place, on `columns` vectors laid end to end: b becomes L^-1 P b, or P' L^-T b.
  void forward(std::span<double> vectors, int columns = 1);
  void backward(std::span<double> vectors, int columns = 1);

  // The same for one vector. Several threads may call these at once, each with its own `work`.
  void forward(std::span<double> vector, std::vector<double>& work) const;
  void backward(std::span<double> vector, std::vector<double>& work) const;

  // The entries of H^-1 on the pattern. The factor stays usable.
  void selected_inverse(std::span<double> values);

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace filbert
