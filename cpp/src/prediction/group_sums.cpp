#include "prediction/group_sums.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert {

int count_groups(const PredictOptions& options, int rows) {
  if (std::ssize(options.groups) != rows ||
      (!options.weights.empty() && std::ssize(options.weights) != rows)) {
    throw InputError(text("To be summed, each of the ", rows,
                          " rows needs a group and, if any has one, a weight."));
  }
  if (!std::ranges::all_of(options.weights, [](double weight) { return std::isfinite(weight); })) {
    throw InputError("The weights of a prediction must be finite.");
  }
  std::vector<int> groups(options.groups.begin(), options.groups.end());
  std::ranges::sort(groups);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  if (!groups.empty() && (groups.front() != 0 || groups.back() + 1LL != std::ssize(groups))) {
    throw InputError("Groups must be numbered from 0, without gaps.");
  }
  return static_cast<int>(groups.size());
}

GroupSums::GroupSums(const PredictOptions& options, int groups, OutputSink sink)
    : groups_(options.groups),
      weights_(options.weights.begin(), options.weights.end()),
      sink_(std::move(sink)),
      ends_(2UL * Predictor::kTilesInRound) {
  weights_.resize(groups_.size(), 1);
  if (!options.average) return;
  std::vector<double> totals(groups);
  for (std::size_t row = 0; row < groups_.size(); ++row) totals[groups_[row]] += weights_[row];
  std::vector<int> faults;
  for (int row = 0; row < std::ssize(groups_); ++row) {
    weights_[row] /= totals[groups_[row]];
    if (!std::isfinite(weights_[row])) faults.push_back(row);
  }
  if (!faults.empty())
    throw RowError("weights", "must not sum to 0 in a group that is averaged", faults);
}

void GroupSums::add(const Tile& tile) {
  for (int first = 0, end = 0; first < tile.size(); first = end) {
    const int group = groups_[tile.rows[first]];
    const std::span<double> sum = tile.of_row(first);
    // A row without weight may be infinite, so it is skipped, not multiplied.
    const double own = weights_[tile.rows[first]];
    for (double& value : sum) value = own == 0 ? 0 : own * value;
    for (end = first + 1; end < tile.size() && groups_[tile.rows[end]] == group; ++end) {
      const double weight = weights_[tile.rows[end]];
      const std::span<const double> values = tile.of_row(end);
      if (weight == 0) continue;
      for (std::size_t draw = 0; draw < sum.size(); ++draw) sum[draw] += weight * values[draw];
    }
    if (first > 0 && end < tile.size()) {
      sink_(group, sum);
    } else {
      Part& part = ends_[2 * tile.slot + (first > 0 ? 1 : 0)];
      part.group = group;
      part.sum.assign(sum.begin(), sum.end());
    }
  }
}

void GroupSums::join(Part& part) {
  if (part.group == open_.group) {
    for (std::size_t draw = 0; draw < part.sum.size(); ++draw) open_.sum[draw] += part.sum[draw];
  } else {
    finish();
    std::swap(open_, part);
  }
  part.group = -1;
}

void GroupSums::end_round(int tiles) {
  for (Part& part : std::span(ends_).first(2UL * tiles)) {
    if (part.group >= 0) join(part);
  }
}

void GroupSums::finish() {
  if (open_.group >= 0) sink_(std::exchange(open_.group, -1), open_.sum);
}

}  // namespace filbert
