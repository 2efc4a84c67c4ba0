#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "filbert/run_options.h"

// The result of fitting a TreeModel with p nodes, K exposures and m covariates. Arrays are in
// row-major order.

namespace filbert {

// The variational distribution, for the columns after standardising.
struct TreeState {
  std::vector<double> inclusion;       // p
  std::vector<double> slab_mean;       // p, K
  std::vector<double> slab_cov;        // p, K, K
  std::vector<double> spike_var;       // p
  std::vector<double> covariate_mean;  // p, m
  std::vector<double> covariate_cov;   // p, m, m
  std::vector<double> a;               // by level, like the three below
  std::vector<double> b;
  std::vector<double> tau;
  std::vector<double> omega;
};

// The log odds ratios of n nodes or groups, in the units of the columns as they were given.
struct TreeEffects {
  std::vector<double> exposure_mean;       // n, K
  std::vector<double> exposure_cov;        // n, K, K
  std::vector<double> covariate_mean;      // n, m
  std::vector<double> covariate_variance;  // n, m
};

// The explanation that no leaf stands apart, but that each has a small exposure effect of its own.
struct TreeScatter {
  double probability = 0;  // it is 0, like the next, without `update_hyper`
  std::vector<double> sd;  // K: the standard deviation of those effects if so, in the user's units
};

struct TreeFit {
  // The best optimum of the evidence lower bound.
  TreeState variational;
  double elbo = 0;
  std::vector<double> elbo_trace;     // of the ascent that found it
  std::vector<double> restart_elbos;  // where each restart ended
  std::vector<Finding> findings;

  // Its grouping. A node is selected if its variational inclusion is above a half and the data
  // favour it: where a level's `tau` is zero, inclusion only repeats the prior.
  std::vector<std::uint8_t> selected;
  // By node, from 0. Outcomes (leaves, and nodes with data) share a group when they share their
  // selected ancestors. Other nodes have -1.
  std::vector<int> group;
  // By group, without covariates: the posterior given this grouping, and conditional logistic
  // regression on the group alone, which is NaN where no estimate exists.
  TreeEffects group_bayes;
  TreeEffects group_ml;

  // The posterior, averaged over groupings, over scatter and over the variances.
  TreeEffects effects;  // by node
  TreeScatter scatter;

  // The posterior of the groupings, given that there is no scatter.
  std::vector<double> inclusion;  // by node
  // For each sampled grouping, one bit a node (lowest first), padded to whole bytes.
  std::vector<std::uint8_t> groupings;
};

// For each two of `nodes`, the share of a fit's `groupings` that give them one exposure effect.
std::vector<double> same_group(std::span<const int> parent, std::span<const std::uint8_t> groupings,
                               std::span<const int> nodes, const RunOptions& run = {});

}  // namespace filbert
