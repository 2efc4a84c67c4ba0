#include <algorithm>
#include <numeric>
#include <tuple>

#include "sparse/analysis.h"

namespace filbert {
namespace {

// The share of a panel that may be stored zeros, for the sake of wider kernels.
constexpr double kZeroShare = 0.15;
// A task has at most this share of the work, unless that is too little to give to a thread.
constexpr double kTaskShare = 1.0 / 16;
constexpr double kLeastTaskFlops = 4e6;
// Panels are reordered only among this many neighbours, whose data fit in the cache together.
constexpr int kReorderWindow = 4096;

// A path of the elimination tree, which becomes one panel.
struct Path {
  int bottom = 0;  // its first column
  int top = 0;
  int columns = 0;
  int below = 0;
  int parent = -1;
  double entries = 0;
  double flops = 0;  // of its whole subtree
  int level = 0;     // its height above the leaves
  int task = 0;

  [[nodiscard]] int width() const {
    return columns == 1 ? 1 : (columns + kQuad - 1) / kQuad * kQuad;
  }
};

bool worth_extending(const Path& path, int count) {
  if (path.columns == kWidestPanel) return false;
  const double columns = path.columns + 1;
  const double stored = columns * (count - 1) + columns * (columns + 1) / 2;
  const double zeros = stored - path.entries - count;
  // A single column is quick as it is, and the rest of a started quad is already paid for.
  if (path.columns == 1) return count > kQuad && zeros <= kZeroShare * stored;
  return zeros <= (path.columns % kQuad == 0 ? 1 : 2) * kZeroShare * stored;
}

// Each column continues the path of its longest child if that stores few zeros. The paths are
// returned with children before parents.
std::vector<Path> find_paths(const Elimination& elimination) {
  const int size = static_cast<int>(elimination.nodes.size());
  const std::vector<int>& counts = elimination.counts;
  std::vector<int> longest_child(size, -1);
  std::vector<int> path_of(size);
  std::vector<Path> paths;
  for (int column = 0; column < size; ++column) {
    const int child = longest_child[column];
    const bool extends = child != -1 && worth_extending(paths[path_of[child]], counts[column]);
    path_of[column] = extends ? path_of[child] : static_cast<int>(paths.size());
    if (!extends) paths.push_back({.bottom = column});
    Path& path = paths[path_of[column]];
    path.top = column;
    ++path.columns;
    path.below = counts[column] - 1;
    path.entries += counts[column];
    path.flops += static_cast<double>(counts[column]) * counts[column];
    if (const int parent = elimination.parents[column]; parent != -1) {
      int& longest = longest_child[parent];
      if (longest == -1 || counts[column] >= counts[longest]) longest = column;
    }
  }

  std::vector<Path> ordered;
  ordered.reserve(paths.size());
  std::vector<int> places(paths.size());
  for (int column = 0; column < size; ++column) {
    if (paths[path_of[column]].top != column) continue;
    places[path_of[column]] = static_cast<int>(ordered.size());
    ordered.push_back(paths[path_of[column]]);
  }
  for (Path& path : ordered) {
    const int above = elimination.parents[path.top];
    if (above == -1) continue;
    path.parent = places[path_of[above]];
    ordered[path.parent].flops += path.flops;
    ordered[path.parent].level = std::max(ordered[path.parent].level, path.level + 1);
  }
  return ordered;
}

// Packs small subtrees into tasks, and returns their number. That number also marks the trunk.
int assign_tasks(std::vector<Path>& paths, double flops) {
  const double most = std::max(kLeastTaskFlops, kTaskShare * flops);
  const auto in_trunk = [&](const Path& path) { return path.flops > most; };
  const auto is_root = [&](const Path& path) {
    return path.parent == -1 || in_trunk(paths[path.parent]);
  };
  int tasks = 1;
  double load = 0;
  for (Path& path : paths) {
    if (in_trunk(path) || !is_root(path)) continue;
    if (load + path.flops > most) {
      ++tasks;
      load = 0;
    }
    load += path.flops;
    path.task = tasks - 1;
  }
  for (auto path = paths.rbegin(); path != paths.rend(); ++path) {
    if (in_trunk(*path)) {
      path->task = tasks;
    } else if (!is_root(*path)) {
      path->task = paths[path->parent].task;
    }
  }
  return tasks;
}

// Panels of one level are independent, so the processor overlaps them, and among panels of one
// shape it predicts every branch.
std::vector<int> processing_order(const std::vector<Path>& paths) {
  std::vector<int> order(paths.size());
  std::iota(order.begin(), order.end(), 0);
  for (auto window = order.begin(); window != order.end();) {
    const auto end = window + std::min<std::ptrdiff_t>(kReorderWindow, order.end() - window);
    std::ranges::sort(window, end, {}, [&](int i) {
      return std::tuple(paths[i].level, paths[i].width(), paths[i].below, i);
    });
    window = end;
  }
  std::ranges::stable_sort(order, {}, [&](int i) { return paths[i].task; });
  return order;
}

}  // namespace

FactorLayout plan_panels(const Elimination& elimination) {
  std::vector<Path> paths = find_paths(elimination);
  const int tasks = assign_tasks(paths, elimination.flops);
  const std::vector<int> order = processing_order(paths);
  const std::vector<int> panel_of = inverse_permutation(order);

  FactorLayout layout;
  layout.task_starts.resize(tasks + 1);
  layout.slot_of.resize(elimination.nodes.size());
  layout.panels.reserve(paths.size());
  for (const int index : order) {
    const Path& path = paths[index];
    layout.panels.push_back({.first = layout.slots,
                             .width = path.width(),
                             .below = path.below,
                             .parent = path.parent == -1 ? -1 : panel_of[path.parent]});
    for (int i = 0, column = path.bottom; i < path.columns; ++i) {
      layout.slot_of[elimination.nodes[column]] = layout.slots++;
      column = elimination.parents[column];
    }
    for (int i = path.columns; i < path.width(); ++i) layout.padding.push_back(layout.slots++);
    if (path.task < tasks) ++layout.task_starts[path.task + 1];
  }
  std::partial_sum(layout.task_starts.begin(), layout.task_starts.end(),
                   layout.task_starts.begin());
  return layout;
}

}  // namespace filbert
