#pragma once

#include <memory>
#include <span>
#include <vector>

#include "filbert/sparse_matrix.h"
#include "sparse/cholesky.h"
#include "support/dense.h"

// The Gaussian with precision H on the subspace C x = 0. H need only be positive definite there: it
// is pinned (raised on a few diagonal entries) to be factorised, and a low-rank update takes the
// pins out again, exactly. S below is its covariance, the inverse of H on the subspace.
//
// H may have a dense border: x = (u, beta), H = [H_uu B; B' D], with no constraint on beta.

namespace filbert {

// Immutable, and shared by all threads.
struct GaussianStructure {
  GaussianStructure(SparseMatrix pattern, SparseMatrix constraints, std::vector<int> pins,
                    const Ordering& ordering = {});

  SparseMatrix pattern;  // the lower triangle of H_uu, with its whole diagonal
  SparseMatrix constraints;
  std::vector<int> pins;
  SymbolicFactor symbolic;
  double constraint_log_gram = 0;  // log|C C'|
};

// The one owner of the factor, the constraints and the pins. One for each worker.
class ConditionalGaussian {
 public:
  // `structure` must outlive it. `border` is the size of beta.
  explicit ConditionalGaussian(const GaussianStructure& structure, int border = 0, int threads = 1);
  ConditionalGaussian(ConditionalGaussian&&) noexcept;
  ConditionalGaussian& operator=(ConditionalGaussian&&) noexcept;
  virtual ~ConditionalGaussian();

  // Lets `progress`, which may be null, cancel a long factorisation.
  virtual void watch(Progress* progress);

  // H_uu on the pattern, B and D column by column. False if H is not positive definite on the
  // subspace.
  [[nodiscard]] virtual bool factorize(std::span<const double> values,
                                       std::span<const double> cross = {},
                                       std::span<const double> corner = {});

  // Whether an operation is on all of x, or on u with beta held (at zero, for solves).
  enum class Border : bool { kHeld, kFree };

  // In an orthonormal basis of the subspace.
  [[nodiscard]] virtual double log_determinant(Border border = Border::kFree) const;
  // x becomes S x.
  void solve(std::span<double> x, Border border = Border::kFree);

  // A draw is linear in this many standard normals: one for each element of x, and each pin.
  [[nodiscard]] virtual int noise_size() const;
  // x becomes S x + G noise, where G G' = S: a draw whose mean solves H mean = x.
  virtual void solve_and_draw(std::span<const double> noise, std::span<double> x,
                              Border border = Border::kFree);
  // x = G noise.
  virtual void draw(std::span<const double> noise, std::span<double> x,
                    Border border = Border::kFree);
  // The same for each column, with the border free.
  virtual void draw_columns(const Matrix& noise, Matrix& x);
  // noise = G' x, the adjoint of `draw`. It overwrites x.
  virtual void draw_adjoint(std::span<double> x, std::span<double> noise);

  // Several threads may call these at once, each with its own scratch. They are not for one that
  // overrides the others.
  struct Scratch {
    Vector along;
    std::vector<double> sweep;
  };
  void shared_draw(std::span<const double> noise, std::span<double> x, Scratch& scratch,
                   Border border = Border::kFree) const;
  void shared_adjoint(std::span<double> x, std::span<double> noise, Scratch& scratch) const;
  // result = G' H G noise: the part of the noise that a draw depends on.
  void project(std::span<const double> noise, Vector& result) const;

  // S_uu on the pattern.
  virtual void selected_covariance(std::span<double> values, Border border = Border::kFree);
  // S_u,beta and S_beta,beta, column by column. Either may be empty.
  virtual void border_covariance(std::span<double> cross, std::span<double> corner);

 protected:
  ConditionalGaussian();  // for one that overrides all of the above

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace filbert
