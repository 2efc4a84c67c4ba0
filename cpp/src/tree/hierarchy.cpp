#include "tree/hierarchy.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert::tree {
namespace {

void check_levels(const OutcomeTree& tree) {
  const auto is_level = [&](int level) { return level >= 0 && level < std::ssize(tree.a); };
  const auto is_shape = [](double shape) { return shape > 0 && std::isfinite(shape); };
  if (tree.level.size() != tree.parent.size() || !std::ranges::all_of(tree.level, is_level)) {
    throw InputError("Every node needs a level, and every level needs an inclusion prior.");
  }
  if (tree.a.size() != tree.b.size() || !std::ranges::all_of(tree.a, is_shape) ||
      !std::ranges::all_of(tree.b, is_shape)) {
    throw InputError("The inclusion prior needs a positive a and b for each level.");
  }
}

}  // namespace

void check_parents(std::span<const int> parent) {
  if (parent.empty()) throw InputError("The tree has no nodes.");
  for (int node = 0; node < std::ssize(parent); ++node) {
    if (parent[node] >= -1 && parent[node] < node) continue;
    throw InputError(
        text("The parent of node ", node, " must be an earlier node, or -1 for none."));
  }
}

Hierarchy::Hierarchy(OutcomeTree tree)
    : tree_(std::move(tree)), children_(size() + 1), members_(levels()) {
  check_parents(tree_.parent);
  check_levels(tree_);
  for (int node = 0; node < size(); ++node) {
    children_[parent(node)].push_back(node);
    members_[level(node)].push_back(node);
  }
  std::vector<Step> pending;
  const auto queue_children = [&](int node, int depth) {
    std::for_each(children_[node].rbegin(), children_[node].rend(),
                  [&](int child) { pending.push_back({child, depth, true}); });
    height_ = std::max(height_, depth + 1);
  };
  queue_children(top(), 0);
  while (!pending.empty()) {
    const Step step = tour_.emplace_back(pending.back());
    pending.pop_back();
    if (!step.entering || is_leaf(step.node)) continue;
    pending.push_back({step.node, step.depth, false});
    queue_children(step.node, step.depth + 1);
  }
}

}  // namespace filbert::tree
