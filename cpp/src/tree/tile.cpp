#include "tree/tile.h"

#include <array>
#include <numeric>

#include "tree/lane_sums.h"

namespace filbert::tree {

double Tile::all_cases() const {
  return has_counts() ? std::accumulate(totals(), totals() + sets, 0.0) : 1.0 * cases * sets;
}

void find_scatter(const Tile& tile) {
  const OwnedBlock total(tile.scatter.rows, tile.values.columns);
  const OwnedBlock weighted(tile.scatter.rows, tile.values.columns);
  std::array<double, Tile::kMostSets> weights{};
  for (int set = 0; set < tile.sets; ++set)
    weights[set] = tile.has_counts() ? tile.totals()[set] : 1;
  for (int j = 0; j < tile.others; ++j) {
    add(total, tile.other(j));
    add_outer(tile.scatter, tile.other(j), weights.data(), weighted);
  }
  for (double& weight : weights) weight /= -(tile.others + 1);
  add_outer(tile.scatter, total, weights.data(), weighted);
}

void add_squared_differences(const Tile& tile, int column, double& sum) {
  // Under counts every member is a control, since a case's difference from itself adds nothing.
  const int first_control = tile.has_counts() ? 0 : tile.cases;
  const int controls = tile.others + 1 - first_control;
  if (first_control == 1) {  // the rows are those differences
    for (int j = 0; j < tile.others; ++j) {
      sum += dot(tile.other(j).row(column), tile.other(j).row(column), tile.sets);
    }
    return;
  }
  std::array<double, Tile::kMostSets> squares{};
  std::array<double, Tile::kMostSets> case_sums{};
  std::array<double, Tile::kMostSets> control_sums{};
  for (int member = 1; member <= tile.others; ++member) {
    const double* z = tile.other(member - 1).row(column);
    const double is_control = member >= first_control ? 1 : 0;
    for (int set = 0; set < tile.sets; ++set) {
      const double cases = tile.cases_at(member, set);
      squares[set] += (cases * controls + is_control * tile.cases_in(set)) * z[set] * z[set];
      case_sums[set] += cases * z[set];
      control_sums[set] += is_control * z[set];
    }
  }
  for (int set = 0; set < tile.sets; ++set) {
    sum += squares[set] - 2 * case_sums[set] * control_sums[set];
  }
}

}  // namespace filbert::tree
