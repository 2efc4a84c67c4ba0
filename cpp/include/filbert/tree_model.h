#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "filbert/run_options.h"
#include "filbert/tree_fit.h"

// Logistic regression on many outcomes that a tree relates (MOReTreeS: Thomas, Trippa, Parmigiani
// and Dominici, JASA 2020).
//
// An outcome's K exposure effects are the sum of s_u * gamma_u over its ancestors u, itself
// included, and its m covariate effects are the sum of zeta_u. With f the level of u,
//   s_u ~ Bernoulli(rho_f), rho_f ~ Beta(a_f, b_f),
//   gamma_u ~ Normal(0, tau_f I), zeta_u ~ Normal(0, omega_f I).
// The averages also allow that no leaf is included, and that all scatter about their parents.
// The data are matched sets of cases and controls, under the exact conditional logistic likelihood,
// or strata of counts, under the conditional Poisson. An unmatched binary outcome is a pair whose
// control is all zeros.

namespace filbert {

namespace tree {
struct Problem;
}

// The nodes and their prior.
struct OutcomeTree {
  std::vector<int> parent;  // by node: an earlier node, or -1 for a root
  std::vector<int> level;   // by node, from 0
  std::vector<double> a;    // by level
  std::vector<double> b;
};

// A view of one column. Row i is values[i * stride].
struct TreeColumn {
  std::string name;
  std::span<const double> values;
  std::size_t stride = 1;
};

// A set lists its cases first. The columns have a row for each member but the first, set after set:
// the first member's value minus its own.
struct TreeData {
  std::vector<int> outcome;   // by set: its node
  std::vector<int> controls;  // by set: how many it has; empty if every set is a pair
  std::vector<TreeColumn> exposures;
  std::vector<TreeColumn> covariates;
  // By row, for unmatched binary outcomes: 0 where the event did not happen. Otherwise empty.
  std::span<const std::uint8_t> event;
  // Whether the priors apply to each column divided by its root mean square, or to the column.
  // With `event` it also adds a last covariate "Intercept", unless the columns hold one, and
  // centres the others. Effects are still reported for the columns as given.
  bool standardize = true;
  // By set: how many cases it has, so that it takes cases - 1 + controls rows. Empty if each has
  // one.
  std::vector<int> cases;
  // In place of `cases`: the count of every member, the first included, set after set. `controls`
  // is then the number of members after the first. A count of n is the same as n sets in which that
  // member is the case, so each set needs a count above 0.
  std::span<const double> counts;
};

struct TreeOptions {
  RunOptions run;
  // Searches from random starts, after the first ascent. Small trees get more by default.
  std::optional<int> restarts;
  // Where the first ascent starts. Its covariate arrays and `omega` may be empty.
  std::optional<TreeState> init;
  double tol = 1e-6;   // an ascent stops when a pass over the rows adds less to the ELBO
  int max_iter = 500;  // passes in one ascent
  // By level: starting values, or fixed ones without `update_hyper`. Empty means those of `init`,
  // or else the inverse of the columns' mean square, which is 1 after standardising.
  std::vector<double> tau;
  std::vector<double> omega;
  bool update_hyper = true;
  // Draws to average over, of which a quarter are of scatter. Small trees get more by default.
  std::optional<int> draws;
};

// The logistic bound at a state, and the variances that suit that state best.
struct TreeUpdate {
  double elbo = 0;
  std::vector<double> eta;    // by row: the root mean square of its linear predictor
  std::vector<double> g_eta;  // tanh(eta / 2) / (4 eta)
  std::vector<double> tau;
  std::vector<double> omega;
};

// Immutable, cheap to copy, and safe to fit from several threads at once.
class TreeModel {
 public:
  // Copies the columns. Throws InputError if a value is not finite or a column is all zeros.
  TreeModel(OutcomeTree tree, TreeData data);

  TreeFit fit(const TreeOptions& options = {}) const;
  TreeUpdate update(const TreeState& state, bool update_hyper, const RunOptions& run = {}) const;

  const std::vector<int>& outcome() const;
  const std::vector<int>& controls() const;
  const std::vector<int>& cases() const;
  std::vector<double> counts() const;
  // By node: the number of cases at or below it, which is that of the sets if each has one.
  const std::vector<std::int64_t>& set_counts() const;
  // By column, exposures first: its name, what standardising subtracts, and what it then divides
  // by.
  const std::vector<std::string>& names() const;
  const std::vector<double>& centre() const;
  const std::vector<double>& scale() const;
  // The columns less their centre, as a matrix in row-major order, negated where `event` was 0.
  std::vector<double> differences() const;

 private:
  std::shared_ptr<const tree::Problem> problem_;
};

}  // namespace filbert
