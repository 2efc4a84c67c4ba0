#include <algorithm>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "filbert/tree_fit.h"
#include "support/parallel.h"
#include "support/progress.h"
#include "support/text.h"
#include "tree/hierarchy.h"

namespace filbert {

std::vector<double> same_group(std::span<const int> parent, std::span<const std::uint8_t> groupings,
                               std::span<const int> nodes, const RunOptions& run) {
  tree::check_parents(parent);
  const std::size_t bytes = (parent.size() + 7) / 8;
  const std::size_t draws = groupings.size() / bytes;
  const std::size_t count = nodes.size();
  const auto in_tree = [&](int node) { return node >= 0 && node < std::ssize(parent); };
  if (draws == 0 || groupings.size() % bytes != 0 || !std::ranges::all_of(nodes, in_tree)) {
    throw InputError("The groupings and the nodes must belong to this tree.");
  }
  require_memory(static_cast<double>(count) * (8.0 * count + 4.0 * draws),
                 text("A table of each two of ", count, " outcomes"));
  Progress progress(run.progress);

  std::vector<int> head(parent.size());
  std::vector<int> heads(count * draws);
  for (std::size_t draw = 0; draw < draws; ++draw) {
    progress.advance(0);
    for (int node = 0; node < std::ssize(parent); ++node) {
      const bool included = ((groupings[draw * bytes + node / 8] >> (node % 8)) & 1) != 0;
      const int inherited = parent[node] < 0 ? -1 : head[parent[node]];
      head[node] = included ? node : inherited;
    }
    for (std::size_t i = 0; i < count; ++i) heads[i * draws + draw] = head[nodes[i]];
  }
  std::vector<double> shares(count * count);
  parallel_for(std::ssize(nodes), resolve_threads(run.threads), [&](std::size_t i, int) {
    progress.advance(0);
    for (std::size_t j = 0; j <= i; ++j) {
      int same = 0;
      for (std::size_t draw = 0; draw < draws; ++draw) {
        same += heads[i * draws + draw] == heads[j * draws + draw] ? 1 : 0;
      }
      shares[i * count + j] = shares[j * count + i] = same / static_cast<double>(draws);
    }
  });
  return shares;
}

}  // namespace filbert
