#pragma once

#include <deque>
#include <vector>

#include "tree/surrogate.h"

namespace filbert::tree {

// Maximises a surrogate over each level's tau, omega and inclusion rate by limited-memory BFGS,
// with one sweep over the inclusions for each trial. The usual closed-form updates need up to
// 100,000 sweeps, because a variance that belongs at zero only creeps there.
//
// A variance is resolution * sinh(t)^2, so that zero is an ordinary optimum and large values are on
// a log scale. A rate's coordinate is log(a / b).
class Ascent {
 public:
  Ascent(const Problem& problem, Surrogate& surrogate, bool update_hyper);

  // Stops once a step promises less than `tolerance`, and returns the value. What it has learnt of
  // the curvature carries over to the next call, on the next surrogate.
  double run(Position& position, double tolerance);
  void forget() { steps_.clear(); }

 private:
  using Vector = std::vector<double>;

  struct Point {
    Position position;
    Vector at;
    double value = 0;
    Vector gradient;
    Vector curvature;  // a guess at the diagonal
  };
  struct Step {
    Vector move;
    Vector fall;  // in the gradient
    double product;
  };

  Vector coordinates_of(const Position& position) const;
  void move_to(const Vector& at, Position& position) const;
  Point evaluate_at(Position position, Vector at, bool jumps);
  Vector direction(const Point& point) const;
  bool step(Point& point, const Vector& move);
  bool leave_zero(Point& point);
  void remember(const Point& from, const Point& to);

  const Hierarchy& tree_;
  Surrogate& surrogate_;
  bool update_hyper_;
  Variances resolution_;
  std::deque<Step> steps_;
};

}  // namespace filbert::tree
