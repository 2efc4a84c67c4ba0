#pragma once

#include <span>
#include <vector>

#include "filbert/tree_fit.h"
#include "tree/gaussian_tree.h"
#include "tree/row_pass.h"

namespace filbert::tree {

// The exact posterior of one node's exposure effect, if it is included.
class Slab {
 public:
  explicit Slab(int exposures) : covariance(exposures, exposures), mean(exposures) {}

  // Returns the log Bayes factor for including it.
  double fit(const GaussianTree& effects, const Cavity& cavity);
  // Turns the moments into those of an effect that is included with this probability.
  void mix_with_zero(double probability);

  OwnedBlock covariance;
  std::vector<double> mean;
};

// Each node's posterior mean and covariance, averaged over visits, for the standardised columns.
class Moments {
 public:
  explicit Moments(const Problem& problem);

  // Only during Chooser::choose(), with the node's own exposure effect in `slab`.
  void add_visit(GaussianTree& effects, int node, const Slab& slab);
  // Counts each of the other's visits `weight` times.
  void add(const Moments& other, double weight = 1);
  void clear();

  Coefficients means() const;
  // For these nodes, in the user's units.
  TreeEffects effects(std::span<const int> nodes) const;

 private:
  void uncentre_intercepts(int node);

  const Problem& problem_;
  std::vector<double> visits_;
  Blocks first_;       // sums of the mean
  Blocks exposures_;   // and of the second moments
  Blocks covariates_;  // those of an intercept are for the columns before centring
  OwnedBlock belief_;
};

}  // namespace filbert::tree
