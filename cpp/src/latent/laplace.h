#pragma once

#include <optional>
#include <span>
#include <vector>

#include "latent/mode_finder.h"

// With x* the mode, r = x* - mu, S the inverse of H and V the observations' blocks of A S A':
//
//     log p(y | theta) ~ l(x*) - r'Q r / 2 + log|Q| / 2 - log|H| / 2
//
// With t the slope in eta of tr(V l''), the shift s = S A' t / 2 carries log|H|'s dependence on x*
// into the gradient, and x* + s is the posterior mean to first order.

namespace filbert {

// What becomes of the coefficients.
struct Treatment {
  bool has_prior;
  Border in_mode;         // free: they are at the joint mode; held: they are set from outside
  Border in_determinant;  // free: they are integrated out

  static const Treatment kBayesian;
  static const Treatment kRestricted;  // REML
  static const Treatment
      kProfiled;                 // for a quadratic family, the likelihood at its best coefficients
  static const Treatment kHeld;  // the likelihood
  static const Treatment kAdjusted;  // Cox and Reid's adjusted likelihood
};
inline constexpr Treatment Treatment::kBayesian{true, Border::kFree, Border::kFree};
inline constexpr Treatment Treatment::kRestricted{false, Border::kFree, Border::kFree};
inline constexpr Treatment Treatment::kProfiled{false, Border::kFree, Border::kHeld};
inline constexpr Treatment Treatment::kHeld{false, Border::kHeld, Border::kHeld};
inline constexpr Treatment Treatment::kAdjusted{false, Border::kHeld, Border::kFree};

// The Laplace approximation and its exact gradient. One for each worker.
class Laplace {
 public:
  Laplace(const Problem& problem, NewtonOptions options, int threads, Progress* progress = nullptr);

  // Where sums spare the rows, all that is by row stays empty unless this is called first.
  void keep_rows();
  void treat_coefficients(Treatment treatment);
  // From now on, coefficients that move have CoefficientPrior::anchor about these working ones.
  void anchor_noise(const Vector& working);
  [[nodiscard]] bool anchored() const { return anchor_.has_value(); }
  [[nodiscard]] Treatment treatment() const { return treatment_; }

  // Minus infinity if theta is impossible or the mode is not found. Each writes its gradient in
  // theta, unless that is empty.
  double log_marginal(std::span<const double> theta, std::span<double> gradient = {});
  // Adds the log prior of theta, with its Jacobian.
  double log_density(std::span<const double> theta, std::span<double> gradient);

  // The rest describe the last evaluation.

  // With held coefficients: the gradient in the working ones.
  void coefficient_gradient(std::span<double> result);
  [[nodiscard]] const JointPoint& mode() const { return finder.point(); }
  [[nodiscard]] const Vector& shift() const { return shift_; }
  [[nodiscard]] const Vector& row_shifts() const { return row_shifts_; }        // A s
  [[nodiscard]] const Vector& row_variances() const { return row_variances_; }  // V, packed
  [[nodiscard]] const Vector& tilts() const { return tilts_; }                  // t

  const Problem& problem;
  ModeFinder finder;
  int evaluations = 0;

 private:
  double evaluate(std::span<const double> theta, std::span<double> gradient, bool with_prior);
  void find_shift();
  void refine_shift();
  void find_offset_slopes();
  void add_gradient_of_family(std::span<double> gradient);
  void add_gradient_of_loadings(std::span<double> gradient);
  void add_gradient_of_prior_terms(std::span<double> gradient);

  int threads_;
  Treatment treatment_ = Treatment::kBayesian;
  std::optional<Vector> anchor_;
  Vector shift_;
  Vector row_shifts_;
  Vector row_variances_;
  Vector tilts_;
  Vector missed_;  // what the packed curvature leaves out of l'' A s; usually empty
  Vector by_row_;
  Vector centred_;
  Vector mean_adjoint_;
  std::vector<double> values_adjoint_;
  Vector natural_gradient_;
};

}  // namespace filbert
