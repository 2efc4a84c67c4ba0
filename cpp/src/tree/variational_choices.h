#pragma once

#include <span>
#include <vector>

#include "tree/gaussian_tree.h"

// How a sweep decides the inclusions when it maximises the ELBO. `log_odds` is, by node, what a
// unit of inclusion adds before any fit to the data: its prior log odds, less the cost of its slab.

namespace filbert::tree {

class ElboChooser : public Chooser {
 public:
  ElboChooser(const GaussianTree& effects, std::span<const double> log_odds, int exposures);

  bool proposes_swap(int parent, int child) override;
  bool accepts_swap(int parent, int child, double gain) override;

 protected:
  // The ELBO at inclusion p is p * value + entropy(p), and its slope is slope - logit(p).
  struct Merit {
    double value;
    double slope;
  };
  Merit merit(const Cavity& cavity, double p);

  const GaussianTree& effects_;

 private:
  std::span<const double> log_odds_;
  OwnedBlock covariance_;
  std::vector<double> mean_;
};

// Gives each node its best inclusion. With `jumps` it also looks for a second optimum at the far
// end, and tries swaps.
class BestInclusion final : public ElboChooser {
 public:
  using ElboChooser::ElboChooser;

  double choose(const Cavity& cavity) override;
  bool proposes_swap(int parent, int child) override;

  bool jumps = false;

 private:
  struct Optimum {
    double inclusion;
    double value;
  };
  Optimum climb(const Cavity& cavity, double p);
};

// Takes wholly in the nodes that gain more than a penalty, and leaves the rest wholly out.
class Threshold final : public ElboChooser {
 public:
  using ElboChooser::ElboChooser;

  double choose(const Cavity& cavity) override;

  double penalty = 0;
  double best_refused = 0;
};

}  // namespace filbert::tree
