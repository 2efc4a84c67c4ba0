#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "inference/job.h"
#include "inference/nested/conditional_marginals.h"
#include "inference/search/laplace_check.h"
#include "inference/search/territories.h"
#include "inference/surrogate/frame.h"

namespace filbert {

// One mode's part of the Laplace posterior, at one theta.
struct DesignPoint {
  Vector theta;
  double value = 0;  // minus infinity if theta is impossible
  Vector gradient;
  std::optional<ConditionalMarginals> marginals;
  double bend = 0;  // how far the Laplace approximation's error is from its tangent at the mode
};

// Evaluates design points and keeps them. The first is the mode. Unless the check found the Laplace
// approximation poor, values include the next term of its expansion, which removes most of its
// bias.
class DesignPoints {
 public:
  // With only one mode, the job's evaluator must be there.
  DesignPoints(Job& job, const Mode& own, const Territories& territories, int index);

  // Evaluates each column, and returns the points in the same order. Neighbours should come
  // together, since each solve starts from the last.
  std::vector<const DesignPoint*> add(const Matrix& thetas);
  [[nodiscard]] int affordable() const {
    return job_.affordable_evaluations() / territories_.size();
  }
  [[nodiscard]] const Hyperparameters& hyper() const { return job_.problem.hyper; }
  [[nodiscard]] const std::deque<DesignPoint>& all() const { return points_; }

 private:
  void evaluate(Laplace& laplace, DesignPoint& point);
  void complete(Laplace& laplace, DesignPoint& point);
  void take_share(const Laplace& laplace, DesignPoint& point) const;

  Job& job_;
  const Mode& mode_;
  const Territories& territories_;
  int index_;
  Vector error_slopes_;  // at the pilot's mode; empty if values are not corrected
  double error_at_mode_ = 0;
  // A fixed number of evaluators share the points, so warm starts do not depend on the threads.
  std::vector<std::unique_ptr<Laplace>> lanes_;
  std::deque<DesignPoint> points_;
};

// The posterior of theta twice over: finely, for its own summaries, and at a few design points, for
// the mixture that is the posterior of x.
struct Integration {
  Cloud cloud;  // its mass is the evidence
  std::vector<const DesignPoint*> points;
  std::vector<double> weights;
  std::string name;  // of the design
  double error = 0;  // of the log mass
  bool accurate = true;
};

// For one or two hyperparameters: a grid that grows for as long as the density matters.
Integration integrate_on_grid(DesignPoints& points, const Frame& frame);

enum class Outline { kNormal, kSkewed, kBentRidge };

// Evaluates a point on either side of the mode along each axis.
Outline probe_axes(DesignPoints& points, const Frame& frame);
struct Tails {
  std::vector<const DesignPoint*> points;
  bool bend = false;  // one of them turns away while it still has mass
};

// Follows each hyperparameter both ways until the density is negligible.
Tails follow_tails(DesignPoints& points, const Frame& frame);
// From those points and a surrogate fitted to them. Unless the outline is normal, it adds points
// drawn from the surrogate and refits it, until it foretells their values.
Integration integrate_by_surrogate(DesignPoints& points, const Frame& frame, Outline outline);

}  // namespace filbert
