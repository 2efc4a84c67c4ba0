#pragma once

#include <span>
#include <vector>

#include "filbert/tree_model.h"

namespace filbert::tree {

// A checked tree. Parents come before their children, and the roots are the children of one more
// node, `top()`, which has no effect of its own.
class Hierarchy {
 public:
  // A step of the depth-first tour. A leaf is entered and never left.
  struct Step {
    int node;
    int depth;  // 0 for a root
    bool entering;
  };

  explicit Hierarchy(OutcomeTree tree);

  int size() const { return static_cast<int>(tree_.parent.size()); }
  int top() const { return size(); }
  int levels() const { return static_cast<int>(tree_.a.size()); }
  int height() const { return height_; }

  int parent(int node) const { return tree_.parent[node] < 0 ? top() : tree_.parent[node]; }
  std::span<const int> children(int node) const { return children_[node]; }
  bool is_leaf(int node) const { return children_[node].empty(); }
  int level(int node) const { return tree_.level[node]; }
  std::span<const int> members(int level) const { return members_[level]; }
  const std::vector<Step>& tour() const { return tour_; }

  // The Beta prior of a level's inclusion rate.
  double a(int level) const { return tree_.a[level]; }
  double b(int level) const { return tree_.b[level]; }

 private:
  OutcomeTree tree_;
  std::vector<std::vector<int>> children_;
  std::vector<std::vector<int>> members_;
  std::vector<Step> tour_;
  int height_ = 0;
};

// Throws InputError unless every node's parent is -1 or an earlier node.
void check_parents(std::span<const int> parent);

}  // namespace filbert::tree
