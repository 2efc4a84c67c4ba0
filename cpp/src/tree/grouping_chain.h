#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "filbert/random.h"
#include "tree/gaussian_tree.h"
#include "tree/moments.h"
#include "tree/variance_prior.h"

namespace filbert::tree {

// A Markov chain over which nodes are included and, given a prior for them, over tau and omega.
// The effects and the inclusion rates are integrated out. It sums conditional probabilities and
// moments, not draws, so a few hundred rounds are enough.
class GroupingChain final : private Chooser {
 public:
  GroupingChain(const Problem& problem, Progress& progress, Random random,
                std::span<const std::uint8_t> included, Variances variances,
                const VariancePrior* prior);

  // Replaces the results with those of more rounds, on this expansion of the log likelihood.
  void run(const RowSums& sums, int rounds);

  Moments moments;
  std::vector<double> inclusion;  // sums over the rounds, like the next
  Variances log_variances;
  std::vector<std::uint8_t> groupings;

 private:
  double choose(const Cavity& cavity) override;
  bool proposes_swap(int parent, int child) override;
  bool accepts_swap(int parent, int child, double gain) override;

  double prior_odds(int level, int others) const;
  bool move_variance(double& evidence);
  void record();

  const Problem& problem_;
  Progress& progress_;
  Random random_;
  const VariancePrior* prior_;
  GaussianTree effects_;
  Slab slab_;
  std::vector<int> counts_;  // included nodes, by level
  std::uint64_t turn_;       // picks the next variance to move
};

}  // namespace filbert::tree
