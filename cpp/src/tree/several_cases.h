#pragma once

#include <vector>

#include "support/conditional_bernoulli.h"
#include "tree/tile.h"

namespace filbert::tree {

// The exact conditional likelihood of a tile whose sets have several cases, with its workspace.
class SeveralCases {
 public:
  explicit SeveralCases(int columns) : columns_(columns) {}

  // `scores` has a row for each member but the first: how far its log odds are below the first's.
  // Returns the log likelihood, and adds its gradient and the lower triangle of its curvature.
  double add_tile(const Tile& tile, const Block& scores, double* gradient, const Block& curvature);

 private:
  int columns_;
  ConditionalBernoulli<kLanes> sets_;
  // By member and, after the first, by column, for the sets of one vector.
  std::vector<double> log_odds_;
  std::vector<double> members_;
  std::vector<double> products_;
  // By lane: the gradient, and Z'LZ where the members' indicators have the covariance L + L'.
  std::vector<double> slopes_;
  std::vector<double> halves_;
};

}  // namespace filbert::tree
