#pragma once

#include <span>
#include <utility>
#include <vector>

#include "filbert/nuts.h"
#include "filbert/random.h"
#include "sampling/metric.h"

namespace filbert {

// The multinomial No-U-Turn sampler (Hoffman and Gelman 2014; Betancourt 2017). It allocates
// nothing once it is made, and keeps nothing between transitions, so the density may change.
//
// The chain is right for the density's value whatever function of the position the gradient is; a
// gradient that is not the value's only makes steps less likely to be taken.
class Nuts {
 public:
  explicit Nuts(Metric metric, double step_size = 1, int max_depth = 10);

  [[nodiscard]] const Metric& metric() const { return metric_; }
  // It must have the same dimension.
  void set_metric(Metric metric) { metric_ = std::move(metric); }
  [[nodiscard]] double step_size() const { return step_size_; }
  void set_step_size(double step_size) { step_size_ = step_size; }

  // Moves `position`. Where the density is not finite it stays, and reports a divergence.
  NutsStats transition(Density& density, std::span<double> position, Random& random);

  // Halves or doubles the step size until one step from `position` is only just likely to be taken.
  void search_step_size(Density& density, std::span<const double> position, Random& random);

 private:
  // One end of the trajectory.
  struct Point {
    std::vector<double> position;
    std::vector<double> momentum;
    std::vector<double> force;
    double lp = 0;
  };

  // A run of points, from the first one made to the last, and the one drawn from among them.
  struct Subtree {
    std::vector<double> first_momentum;
    std::vector<double> last_momentum;
    std::vector<double> momentum_sum;
    std::vector<double> position;
    double lp = 0;
    double energy = 0;
    double weight = 0;  // relative to the starting point's
  };

  // What stays the same through one transition, and what it counts.
  struct Trajectory {
    Density& density;
    Random& random;
    double start_energy = 0;
    double step = 0;  // negative when going backwards
    NutsStats stats{};
  };

  void evaluate(Density& density, Point& point);
  double start(Density& density, std::span<const double> position, Random& random);
  void leapfrog(Density& density, double step, Point& point);
  static void make_leaf(const Point& point, double energy, double weight, Subtree& leaf);
  bool grow(Trajectory& trajectory, Point& end, int depth, Subtree& tree);
  static bool join(Subtree& tree, Subtree& next, bool take_next);

  Metric metric_;
  double step_size_;
  int max_depth_;
  std::vector<double> gradient_;
  Point front_;
  Point back_;
  Subtree whole_;
  std::vector<Subtree> spare_;  // one for each depth
};

}  // namespace filbert
