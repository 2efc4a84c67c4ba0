#include "tree/several_cases.h"

#include <algorithm>
#include <cstddef>
#include <span>

#include "tree/lane_sums.h"

namespace filbert::tree {
namespace {

// Zeros in `storage`, as a matrix that is one vector wide.
Block one_vector_wide(std::vector<double>& storage, int rows) {
  storage.assign(static_cast<std::size_t>(rows) * kLanes, 0);
  return {storage.data(), rows, kLanes, kLanes};
}

// In a struct, since how a bare vector is returned depends on the instruction set.
Lanes vector_at(std::span<const double> values, int row) {
  Lanes result;
  for (int lane = 0; lane < kLanes; ++lane) result.all[lane] = values[row * kLanes + lane];
  return result;
}

}  // namespace

// Padding is a set whose members are all alike, which adds nothing to the derivatives.
double SeveralCases::add_tile(const Tile& tile, const Block& scores, double* gradient,
                              const Block& curvature) {
  const int d = columns_;
  const int size = tile.others + 1;
  const Block log_odds = one_vector_wide(log_odds_, size);
  const Block members = one_vector_wide(members_, size * d);
  const Block products = one_vector_wide(products_, size * d);
  const Block slopes = one_vector_wide(slopes_, d);
  const Block halves = one_vector_wide(halves_, d * d);
  const auto at = [](const Block& block, int row) -> Lanes& { return lanes(block.row(row)); };
  double value = 0;
  for (int first = 0; first < tile.sets; first += kLanes) {
    assign(log_odds.band(1, tile.others), scores.part(0, first, tile.others, kLanes), -1);
    assign(members.band(d, tile.others * d), tile.values.part(0, first, tile.others * d, kLanes));
    sets_.set(log_odds_, tile.cases);
    sets_.half_covariance_times(members_, products_);

    LaneSum log_likelihood = -vector_at(sets_.log_normaliser(), 0).all;
    for (int j = 1; j < size; ++j) {
      const bool is_case = j < tile.cases;
      if (is_case) log_likelihood += at(log_odds, j).all;
      const LaneSum excess =
          is_case ? -vector_at(sets_.exclusion(), j).all : vector_at(sets_.inclusion(), j).all;
      for (int i = 0; i < d; ++i) {
        const LaneSum z = at(members, j * d + i).all;
        at(slopes, i).all += excess * z;
        for (int k = 0; k < d; ++k) at(halves, i * d + k).all += z * at(products, j * d + k).all;
      }
    }
    for (int lane = 0; lane < std::min(kLanes, tile.sets - first); ++lane) {
      value += log_likelihood[lane];
    }
  }
  for (int i = 0; i < d; ++i) {
    const LaneSum slope = at(slopes, i).all;  // a copy, which is aligned
    gradient[i] += lane_total(slope);
    for (int k = 0; k <= i; ++k) {
      curvature(i, k) += lane_total(at(halves, i * d + k).all + at(halves, k * d + i).all);
    }
  }
  return value;
}

}  // namespace filbert::tree
