#include "tree/problem.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "filbert/errors.h"

namespace filbert::tree {
namespace {

double unit_variance(std::span<const double> mean_squares) {
  if (mean_squares.empty()) return 1;
  return static_cast<double>(mean_squares.size()) /
         std::accumulate(mean_squares.begin(), mean_squares.end(), 0.0);
}

}  // namespace

Problem::Problem(OutcomeTree outcome_tree, TreeData data)
    : tree(std::move(outcome_tree)),
      rows(std::move(data), tree.size()),
      shape(rows.shape()),
      has_rows(tree.size()),
      set_counts(tree.size() + 1),
      exposure_unit(unit_variance(std::span(rows.mean_square()).first(shape.exposures))),
      covariate_unit(unit_variance(std::span(rows.mean_square()).last(shape.covariates))) {
  for (const Tile& tile : rows.tiles()) {
    has_rows[tile.node] = true;
    set_counts[tile.node] += static_cast<std::int64_t>(tile.all_cases());
  }
  for (int node = tree.size() - 1; node >= 0; --node) {
    set_counts[tree.parent(node)] += set_counts[node];
  }
  set_counts.pop_back();
}

int affordable(const Problem& problem, double rounds, int least, int most) {
  const double node_cost = 1 + std::pow(problem.shape.columns() / 10.0, 2);
  const double count = rounds * 1000 / (node_cost * problem.tree.size());
  return static_cast<int>(std::clamp<double>(count, least, most));
}

void refuse_lost_precision() {
  throw FitError(
      "The priors are too wide for the scale of the columns, so the fit would lose all precision. "
      "Use "
      "standardize=True, and a smaller tau and omega if you set them.");
}

}  // namespace filbert::tree
