#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "filbert/model.h"
#include "latent/hessian.h"
#include "latent/latent_prior.h"
#include "latent/likelihood.h"
#include "support/progress.h"

namespace filbert {

// For evaluations that are not differenced, in sds of the effects. The value and its slopes allow
// for the last Newton step, which is not taken.
inline constexpr double kLooseNewtonTolerance = 0.01;

// The joint log density of x and y at one x, without constants. Where sums spare the rows, what is
// by row is empty.
struct JointPoint {
  Vector x;
  Vector eta;
  Vector first;   // l', by row
  Vector second;  // l'', packed
  Vector third;   // l''' in each row's own predictor; where some are coupled, after contract_third
  Vector gradient;
  double value = 0;
  // The likelihood's part of those two.
  Vector rows_gradient;
  double rows_value = 0;
};

// Finds the mode of x by damped Newton steps. It starts from the last mode, and steps with the last
// factor for as long as that is cheaper than a new one: the first such step is the move along
// dx*/dtheta. One for each worker.
class ModeFinder {
 public:
  ModeFinder(const Problem& problem, NewtonOptions options, int threads, Progress* progress);

  // At the prior's theta, over all of x or with its coefficients held. On success `hessian` is
  // factorised at the mode, with the border given by `factored`.
  [[nodiscard]] bool find(Border moving, Border factored);

  // Where the next search starts. It is cold, from the data alone, until a mode has been found.
  void start_from(const Vector& x);
  // Or the next one starts from the x that a weighted least-squares step finds for this eta.
  void start_from_rows(const Vector& eta) { start_rows_ = eta; }
  // Searches may end this many sds from the mode, if the user's tolerance is finer. 0 restores
  // that.
  void loosen(double tolerance) { options_.tolerance = std::max(tolerance, given_tolerance_); }
  void hold_coefficients(const Vector& working);
  void forget_factor() { has_factor_ = false; }
  // At the mode: result is the slope in each row of tr(V l''), for the packed V.
  void contract_third(const Vector& variances, Vector& result);
  [[nodiscard]] const JointPoint& point() const { return point_; }
  // At the mode, packed, whether or not the point has it.
  [[nodiscard]] Vector curvature() const;
  // From the next search on, points have their rows.
  void keep_rows();

  LatentPrior prior;
  Likelihood likelihood;
  std::optional<SummedRows> summed;  // in place of its kernel
  Hessian hessian;

 private:
  bool evaluate(JointPoint& point);
  bool add_prior(JointPoint& point);
  bool evaluate_start();
  bool cold_start(Border moving, Border factored);
  bool refactorize(Border factored);
  bool iterate(Border moving, Border factored);
  bool take_step(double decrement, bool may_shorten);
  [[nodiscard]] bool new_factor_pays(double decrement, double previous) const;

  const Problem& problem_;
  NewtonOptions options_;
  double given_tolerance_ = options_.tolerance;
  int threads_;
  Progress* progress_;
  double factor_cost_;  // in steps

  Vector start_;
  Vector start_rows_;
  int halvings_ = 0;
  bool warm_ = false;
  bool has_factor_ = false;
  bool true_curvature_ = false;  // the factor is of H itself, not of its positive stand-in
  JointPoint point_;
  JointPoint trial_;
  // The family's parameters at the last mode, while `point_` is that mode.
  std::optional<std::vector<double>> found_with_;
  Vector step_;
  Vector pull_;
};

}  // namespace filbert
