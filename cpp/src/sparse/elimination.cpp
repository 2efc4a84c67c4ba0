#include "sparse/elimination.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "filbert/cancellation.h"
#include "filbert/errors.h"

namespace filbert {
namespace {

// Liu's algorithm, with path compression.
std::vector<int> tree_parents(const SparseMatrix& graph, const std::vector<int>& order) {
  const std::vector<int> column_of = inverse_permutation(order);
  std::vector<int> parents(graph.rows, -1);
  std::vector<int> ancestors(graph.rows, -1);
  for (int row = 0; row < graph.rows; ++row) {
    for (const int node : neighbours(graph, order[row])) {
      for (int column = column_of[node]; column != -1 && column < row;) {
        const int next = std::exchange(ancestors[column], row);
        if (next == -1) parents[column] = row;
        column = next;
      }
    }
  }
  return parents;
}

// Each column's place in a postorder. Parents come after their children, so no search is needed.
std::vector<int> postorder_places(const std::vector<int>& parents) {
  const int size = static_cast<int>(parents.size());
  std::vector<int> subtree(size, 1);
  for (int column = 0; column < size; ++column) {
    if (parents[column] != -1) subtree[parents[column]] += subtree[column];
  }
  std::vector<int> places(size);
  std::vector<int> last_free(size);
  for (int column = size - 1, last_free_for_roots = size - 1; column >= 0; --column) {
    int& place = parents[column] == -1 ? last_free_for_roots : last_free[parents[column]];
    places[column] = place;
    last_free[column] = place - 1;
    place -= subtree[column];
  }
  return places;
}

// Gilbert, Ng and Peyton's algorithm. Row i of L is a subtree; a weight of 1 on each of its leaves,
// and of -1 where successive leaves meet, sums to 1 at just its nodes.
std::vector<int> column_counts(const SparseMatrix& graph, const std::vector<int>& nodes,
                               const std::vector<int>& parents) {
  const int size = graph.rows;
  const std::vector<int> column_of = inverse_permutation(nodes);
  std::vector<int> first_descendant(size);
  std::iota(first_descendant.begin(), first_descendant.end(), 0);
  std::vector<int> ancestors = first_descendant;
  const auto unfinished_ancestor = [&](int column) {
    while (ancestors[column] != column) column = ancestors[column] = ancestors[ancestors[column]];
    return column;
  };
  std::vector<int> counts(size);
  std::vector<int> last_leaf(size, -1);
  for (int column = 0; column < size; ++column) {
    if (first_descendant[column] == column) ++counts[column];
    for (const int node : neighbours(graph, nodes[column])) {
      const int row = column_of[node];
      if (row < column || last_leaf[row] >= first_descendant[column]) continue;
      ++counts[column];
      if (last_leaf[row] != -1) --counts[unfinished_ancestor(last_leaf[row])];
      last_leaf[row] = column;
    }
    if (const int parent = parents[column]; parent != -1) {
      counts[parent] += counts[column] - 1;
      ancestors[column] = parent;
      first_descendant[parent] = std::min(first_descendant[parent], first_descendant[column]);
    }
  }
  return counts;
}

}  // namespace

std::vector<int> inverse_permutation(const std::vector<int>& permutation) {
  std::vector<int> inverse(permutation.size());
  for (int i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

SparseMatrix graph_of(const SparseMatrix& pattern) {
  if (pattern.entries() > std::numeric_limits<int>::max() / 3) {
    throw FitError("The precision matrix has too many entries to be ordered.");
  }
  const auto each_edge = [&](const auto& visit) {
    for (int row = 0; row < pattern.rows; ++row) {
      for (const int column : neighbours(pattern, row)) {
        if (column == row) continue;
        visit(row, column);
        visit(column, row);
      }
    }
  };
  SparseMatrix graph = SparseMatrix::zero(pattern.rows, pattern.rows);
  each_edge([&](int from, int) { ++graph.starts[from + 1]; });
  std::partial_sum(graph.starts.begin(), graph.starts.end(), graph.starts.begin());
  graph.indices.resize(graph.entries());
  std::vector<int> next = graph.starts;
  each_edge([&](int from, int to) { graph.indices[next[from]++] = to; });
  return graph;
}

Elimination eliminate(const SparseMatrix& graph, const std::vector<int>& order) {
  stop_if_cancelled();
  const std::vector<int> parents = tree_parents(graph, order);
  const std::vector<int> places = postorder_places(parents);
  Elimination result;
  result.nodes.resize(graph.rows);
  result.parents.resize(graph.rows);
  for (int column = 0; column < graph.rows; ++column) {
    result.nodes[places[column]] = order[column];
    result.parents[places[column]] = parents[column] == -1 ? -1 : places[parents[column]];
  }
  stop_if_cancelled();
  result.counts = column_counts(graph, result.nodes, result.parents);
  for (const double count : result.counts) {
    result.entries += count;
    result.flops += count * count;
  }
  return result;
}

}  // namespace filbert
