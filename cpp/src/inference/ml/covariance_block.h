#pragma once

#include <span>
#include <vector>

#include "inference/search/maximise.h"
#include "latent/laplace.h"

// Coordinates for the covariance matrix that a term's levels share, or for one variance:
//
//     Sigma = B (L L' + floor I) B',  L_ii = unit_i sinh t_ii,  L_ij = t_ij unit_i cosh t_ii
//
// The likelihood is smooth in the triangular L, also where Sigma is singular. The floor rounds the
// boundary off, so that the term has a precision there. Anchoring chooses B so that, at one point,
// a level's effect plus the noise in its estimate has unit covariance, and L is diagonal with its
// largest entries first. A singular Sigma then has zeros in the last rows and columns of L, the
// curvature is of one size in all coordinates, and the floor is small beside the noise.
//
// The coordinates take the places of the block's elements of theta: the diagonal, then the rest.

namespace filbert {

class CovarianceBlock {
 public:
  // One for each variance, or whole matrix, of exchangeable levels that is free of values and ties.
  static std::vector<CovarianceBlock> all_of(const Problem& problem);

  [[nodiscard]] int term() const { return term_; }
  [[nodiscard]] int levels() const { return levels_; }
  [[nodiscard]] int size() const { return static_cast<int>(units_.size()); }
  [[nodiscard]] double floor() const { return floor_; }
  [[nodiscard]] int first() const { return first_; }
  [[nodiscard]] int count() const { return size() * (size() + 1) / 2; }
  // The coordinate of L's entry (i, j).
  [[nodiscard]] int place(int i, int j) const {
    return first_ + (i == j ? i : size() + i * (i - 1) / 2 + j);
  }

  // These read and write only the block's own elements of whole vectors.

  [[nodiscard]] Matrix factor(const Vector& t) const;
  void write_factor(const Matrix& factor, Vector& t) const;
  void write_point(const Vector& theta, Vector& t) const;
  void write_theta(const Vector& t, bool in_user_basis, Vector& theta) const;

  // A factor of the covariance that is reported, without the floor; and the scale of each row.
  [[nodiscard]] Matrix reported_factor(const Vector& t) const;
  [[nodiscard]] double reported_unit(int i) const;
  [[nodiscard]] int rank(const Vector& t) const;

  // The rest read the evaluator's last evaluation, which must be at t.

  // Derivatives in L L'.
  struct Slopes {
    Matrix likelihood;
    Matrix precision;  // of a level's effect plus noise, on average; the slope of -log|V| / levels
  };
  [[nodiscard]] Slopes slopes(const Laplace& laplace, const Vector& t) const;
  void write_gradient(const Laplace& laplace, const Vector& t, Vector& gradient) const;
  // What the floor takes from the log likelihood.
  [[nodiscard]] double floor_cost(const Laplace& laplace, const Vector& t) const;
  // Whether t is still near enough to the anchor to have its benefits.
  [[nodiscard]] bool suits(const Laplace& laplace, const Vector& t) const;
  // Rewrites the point in the new coordinates, and guesses the curvature in them.
  void anchor(const Laplace& laplace, Maximum& at);

  // All that `anchor` sets. `load` returns the rest of the values.
  void save(std::vector<double>& values) const;
  std::span<const double> load(std::span<const double> values);

 private:
  CovarianceBlock(const Problem& problem, int term, int component, int size, int first);
  [[nodiscard]] Matrix floored(const Matrix& factor) const;

  int term_;
  int component_;  // the first of the term's that it covers
  int components_;
  int levels_;
  int first_;
  Matrix to_user_;    // from the basis of theta
  Matrix from_term_;  // to it
  Matrix basis_;      // B
  Matrix inverse_;    // of B
  Vector units_;
  double floor_;
};

}  // namespace filbert
