#pragma once

#include <optional>
#include <vector>

#include "filbert/random.h"
#include "filbert/tree_model.h"
#include "tree/ascent.h"
#include "tree/surrogate.h"
#include "tree/variational.h"

namespace filbert::tree {

// Where an ascent of the ELBO stands.
struct Summit {
  TreeState state;
  std::vector<double> trace;  // the ELBO after each pass
  bool converged = false;

  double elbo() const { return trace.back(); }
};

// One ascent. It alternates between maximising the surrogate and a pass over the rows that checks
// the result and gives the next surrogate: Newton's method, with the whole tree as its step.
class Climber {
 public:
  // Goes on from a state, and never ends below it.
  Climber(const Problem& problem, const TreeOptions& options, const Job& job, Summit from);
  // A restart: new variances, inclusion rates and grouping, on the surrogate where `first` ended.
  Climber(const Climber& first, Random& random);

  // Clears the grouping and builds another, strongest nodes first. Each round admits the nodes
  // that gain at least `share` of the best gain that the last round refused.
  void grow(double share);
  // Goes on until a pass adds less than `tolerance`, or there have been `max_iter` of them.
  const Summit& climb(double tolerance);

 private:
  const RowSums& sums() const;
  void draw_hyperparameters(Random& random);
  double settle(Position& position);
  void try_without(int level, double& value);
  bool advance(double tolerance);

  const Problem& problem_;
  const TreeOptions& options_;
  const Job& job_;
  Summit summit_;
  std::optional<Evaluation> evaluation_;  // of the summit; a restart begins without one
  Position position_;
  Surrogate surrogate_;
  Ascent ascent_;
};

// Enough to tell one optimum from another.
inline constexpr double kSearchTolerance = 0.02;

}  // namespace filbert::tree
