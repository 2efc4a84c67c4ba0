#pragma once

#include <optional>
#include <vector>

#include "filbert/random.h"
#include "tree/block.h"
#include "tree/problem.h"

// Given a quadratic for each node's rows, the effects of all nodes are jointly Gaussian, and
// elimination up and down the tree solves for them in time linear in the nodes.
//
// A message is a quadratic (see row_pass.h) in a node's coefficients that stands for all the data
// below it. A belief is a Gaussian for them, stored as [covariance | mean]; it may be singular.
//
// A node with inclusion p has the exposure effect p * slab. When p is 0 or 1, that is the model
// itself. Between them it is the variational family, where the effect's mean has the prior
// covariance p (I / tau + (1 - p) A)^-1, A being the bound's curvature summed below the node.
//
// A node's smooth effects are those with a plain normal prior: its covariates', and a leaf's
// scatter.

namespace filbert::tree {

// What the rest of the model says about one node's exposure effect, with all other effects free.
struct Cavity {
  int node;
  Block precision;
  const double* linear;
};

// Makes the decisions of a sweep.
class Chooser {
 public:
  virtual ~Chooser() = default;
  // The node's new inclusion.
  virtual double choose(const Cavity& cavity) = 0;
  // Whether to score, and then to make, an exchange of a child's inclusion and its parent's.
  virtual bool proposes_swap(int parent, int child) = 0;
  virtual bool accepts_swap(int parent, int child, double gain) = 0;
};

class GaussianTree {
 public:
  // With `integrate`, values are log integrals over the effects; otherwise they are maxima.
  GaussianTree(const Problem& problem, Progress& progress, bool integrate);

  // By node: the quadratic of its own rows. They must not change while they are in use.
  void set_data(const Blocks& quadratics);
  // Sends messages up the tree, and returns the value. Call it after any change to the public
  // members, and before sweep() or solve().
  double collect();
  // Lets `chooser` decide each node in turn, each in the light of the decisions so far. Returns
  // the new value.
  double sweep(Chooser& chooser);
  // Writes the mean of each node's slab and covariate effect, a row each. It knows no scatter.
  void solve(const Blocks& means);
  // Draws the coefficients of all nodes but the leaves. Every inclusion must be 0 or 1.
  void draw_inner_nodes(Random& random);
  // What a leaf's rows say about its exposure effect, given that draw. It lasts until the next
  // call.
  Cavity given_parent(int leaf);

  // The slab's covariance, given a precision from the data: tau (I + tau (p precision + (1 - p)
  // A))^-1. Returns the determinant of the matrix that it inverts.
  LogProduct slab_covariance(int node, double p, const Block& precision, const Block& out) const;
  // Only during Chooser::choose(): the belief about the node's own coefficients, if its exposure
  // effect has this mean and covariance. It gives the lower triangle of the covariance: for
  // covariates only the diagonal, unless the columns are centred.
  void describe(int node, const double* mean, const Block& covariance, const Block& out);

  int exposures() const { return k_; }

  const Blocks* bound = nullptr;  // by node: A. Needed only if an inclusion is a fraction
  std::vector<double> inclusion;
  Variances variances;
  // The variance of an exposure effect that every leaf has. Once it is positive it must stay so,
  // and set_data() must be called again.
  double scatter = 0;
  double top_variance = 0;  // of an exposure effect that all roots share; sweep() alone sees it

 private:
  Block inside(int node) const;
  Block unscattered(int leaf) const;
  void eliminate(int first, int end, double variance, const Block& from, Block message) const;
  void eliminate_covariates(int node, const Block& from, const Block& message) const;
  void update_leaf(int leaf);
  void add_exposure_term(int node, double p, const Block& message, const Block& out, double sign);
  void send(int node, double p, const Block& message, const Block& out, double sign);
  LogProduct condition(const Block& belief, const Block& message, const Block& out);
  double value_under(const Block& belief, const Block& message);
  void decide(int node, const Block& prior, Chooser& chooser);
  void descend(int node, const Block& prior, const Block& next, Chooser& chooser);
  void try_swaps(int node, const Block& outside, Chooser& chooser);

  const Hierarchy& tree_;
  Progress& progress_;
  bool integrate_;
  bool is_centred_;
  int k_;  // exposures
  int d_;  // columns

  const Blocks* data_ = nullptr;
  std::vector<double> leaf_omega_;     // by level: the omega for which the leaves' messages hold
  double leaf_scatter_ = 0;            // and the scatter
  Blocks messages_;                    // by node, with its smooth effects eliminated
  std::optional<Blocks> unscattered_;  // by leaf: the same before the scatter, if there is one
  std::vector<int> inner_;             // by node: its place in sums_, or -1 for a leaf
  Blocks sums_;                        // its own rows and all that its children send
  Blocks priors_;                      // by depth: the belief from all but the parent's subtree
  Blocks drawn_;                       // in the order of sums_: coefficients
  OwnedBlock belief_;  // about the parent, with the visited node's exposure effect at 0
  bool belief_is_current_ = false;
  OwnedBlock response_;  // minus the change in that belief for a unit of that effect
  OwnedBlock precision_;
  std::vector<double> linear_;

  Blocks trial_;  // workspaces, like the rest
  OwnedBlock system_;
  OwnedBlock small_;
  OwnedBlock wide_;
};

}  // namespace filbert::tree
