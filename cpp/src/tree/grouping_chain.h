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
//
// It starts in the explanation that some leaves are included; see scatter_odds.h for the other.
class GroupingChain final : private Chooser {
 public:
  GroupingChain(const Problem& problem, Progress& progress, Random random,
                std::span<const std::uint8_t> included, Variances variances,
                const VariancePrior* prior);

  // Replaces the results with those of more rounds, on this expansion of the log likelihood.
  // `comparisons` of the rounds, evenly spread, also give the log odds of scatter.
  void run(const RowSums& sums, int rounds, int comparisons = 0);
  // From now on no leaf is included, and all of them scatter. It needs a prior, as comparisons do.
  void scatter_leaves();

  Moments moments;
  std::vector<double> inclusion;  // sums over the rounds, like the next two
  Variances log_variances;
  double scatter = 0;
  std::vector<std::uint8_t> groupings;
  std::vector<double> scatter_log_odds;

 private:
  double choose(const Cavity& cavity) override;
  bool proposes_swap(int parent, int child) override;
  bool accepts_swap(int parent, int child, double gain) override;

  double prior_odds(int level, int others) const;
  bool is_scattered(int node) const { return effects_.scatter > 0 && problem_.tree.is_leaf(node); }
  void move_next_variance();
  void move_tau(int level);
  template <typename LogPrior>
  void move_variance(double& variance, double terms, const LogPrior& log_prior);
  void compare_explanations();
  void record();

  const Problem& problem_;
  Progress& progress_;
  Random random_;
  const VariancePrior* prior_;
  GaussianTree effects_;
  Slab slab_;
  std::vector<int> counts_;      // included nodes, by level
  std::vector<int> candidates_;  // and those that may be
  double evidence_ = 0;
  bool messages_are_current_ = false;  // a sweep leaves rounding in them, and a refused move worse
  std::uint64_t turn_;                 // picks the next variance to move
};

}  // namespace filbert::tree
