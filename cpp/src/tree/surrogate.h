#pragma once

#include <vector>

#include "filbert/tree_fit.h"
#include "tree/gaussian_tree.h"
#include "tree/row_pass.h"

namespace filbert::tree {

// The part of a variational state from which the rest follows.
struct Position {
  std::vector<double> inclusion;
  Variances variances;
  std::vector<double> a;
  std::vector<double> b;

  // Sets `a` and `b` to their optimum for the inclusions.
  void count_inclusions(const Hierarchy& tree);
};

// The ELBO's slope in the log of a level's variance, and roughly its curvature.
struct Slope {
  double slope = 0;
  double curvature = 0;
};

struct LevelSlopes {
  Slope tau;
  Slope omega;
  double included = 0;   // the sum of p
  double undecided = 0;  // the sum of p (1 - p)
};

// The ELBO, up to a constant, with the rows replaced by their sums from one pass and with every
// mean and covariance at its optimum. Nothing here depends on the number of rows.
class Surrogate {
 public:
  // `sums` must outlive their use.
  Surrogate(const Problem& problem, Progress& progress, const RowSums& sums);

  void bind(const RowSums& sums);
  // By level: the smallest variances that the data can tell from zero.
  Variances resolution() const;

  // Improves the inclusions by one sweep, and returns the value.
  double improve(Position& position, bool jumps);
  // Where the last improve() ended.
  const std::vector<LevelSlopes>& slopes() const { return slopes_; }
  // Includes exactly the nodes that gain more than `penalty`. Returns the best gain of the others.
  double select(Position& position, double penalty);
  TreeState state(const Position& position);

 private:
  double prepare(const Position& position);
  void add_mean_slopes();

  const Problem& problem_;
  GaussianTree effects_;
  Blocks exposure_bound_;  // by node: the bound's curvature, summed over the subtree
  Blocks covariate_bound_;
  Blocks means_;
  std::vector<double> slab_cost_;     // log|I + tau A| / 2
  std::vector<double> slab_freedom_;  // the number of its effects that the data determine
  std::vector<double> log_odds_;
  std::vector<LevelSlopes> slopes_;
  OwnedBlock slab_;
  OwnedBlock covariates_;
};

}  // namespace filbert::tree
