#pragma once

#include <functional>
#include <span>
#include <vector>

#include "filbert/predict.h"
#include "prediction/predictor.h"

namespace filbert {

// Takes the draws of one output, which it may reorder. Threads call it at once.
using OutputSink = std::function<void(int output, std::span<double> draws)>;

// The number of groups. Throws InputError unless the options' groups and weights suit `rows` rows.
int count_groups(const PredictOptions& options, int rows);

// Sums tiles whose rows are sorted by group, in an order that does not depend on the threads. A
// tile finishes the groups that lie inside it, and leaves its two ends to be joined with others.
class GroupSums {
 public:
  GroupSums(const PredictOptions& options, int groups, OutputSink sink);

  // Overwrites the tile's values.
  void add(const Tile& tile);
  void end_round(int tiles);
  void finish();

 private:
  struct Part {
    int group = -1;
    std::vector<double> sum;
  };

  void join(Part& part);

  std::span<const int> groups_;
  std::vector<double> weights_;
  OutputSink sink_;
  std::vector<Part> ends_;  // two for each tile of a round
  Part open_;
};

}  // namespace filbert
