#pragma once

#include <array>
#include <vector>

#include "tree/several_cases.h"
#include "tree/tile.h"

namespace filbert::tree {

// The Jaakkola-Jordan bound's weight tanh(eta / 2) / (2 eta), given decay = exp(-eta).
inline double bound_weight(double eta, double decay) {
  const double series = 0.25 - eta * eta / 48;
  const double exact = (1 - decay) / (2 * (1 + decay) * (eta + 1e-300));
  return eta < 1e-3 ? series : exact;
}

// The vectorised arithmetic on one tile, with its workspace. All is in the user's units.
class TileLikelihood {
 public:
  // Where a tile's sums are added: only the lower triangles of the matrices, and some of the rest.
  struct Sums {
    double* gradient;
    Block curvature;
    Block bound;
  };

  // `uncertain` asks for a lower bound on the expected log likelihood under `mean` and
  // `covariance`. Otherwise it is the log likelihood at `mean`, and there is no `bound`.
  TileLikelihood(Shape shape, bool uncertain);

  // Returns the tile's value, and adds its derivatives in the mean to `sums`.
  double add_tile(const Tile& tile, const Sums& sums);

  OwnedBlock mean;        // one row
  OwnedBlock covariance;  // zero between exposures and covariates

 private:
  using Values = std::array<double, Tile::kMostSets>;

  double add_pairs(const Tile& tile, const Sums& sums);
  double add_sets(const Tile& tile, const Sums& sums);
  double add_set_bound(const Tile& tile, const Block& bound) const;
  void predict(const Block& z, double* out) const;
  Block predict_others(const Tile& tile);
  void predict_variance(const Block& z, Values& out) const;
  static Block fitted(const Block& workspace, const Tile& tile);

  Shape shape_;
  bool uncertain_;
  OwnedBlock weighted_;
  OwnedBlock expected_;  // by set: the sum of its cases' differences
  std::vector<double> scores_;
  SeveralCases several_cases_;
};

}  // namespace filbert::tree
