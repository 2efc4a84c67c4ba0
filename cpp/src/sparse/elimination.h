#pragma once

#include <vector>

#include "filbert/sparse_matrix.h"

// A "graph" here is a SparseMatrix without values, with each edge in both directions and no loops.

namespace filbert {

// What eliminating a graph's nodes in some order costs. Columns are numbered in a postorder of the
// elimination tree, which changes no fill.
struct Elimination {
  std::vector<int> nodes;    // the node of each column
  std::vector<int> parents;  // -1 at a root
  std::vector<int> counts;   // entries in each column of L, with the diagonal
  double entries = 0;
  double flops = 0;
};

// The graph of a lower triangle.
SparseMatrix graph_of(const SparseMatrix& pattern);

// Takes time in proportion to the graph, however large the factor would be.
Elimination eliminate(const SparseMatrix& graph, const std::vector<int>& order);

std::vector<int> inverse_permutation(const std::vector<int>& permutation);

inline std::span<const int> neighbours(const SparseMatrix& graph, int node) {
  return {graph.indices.data() + graph.starts[node], graph.indices.data() + graph.starts[node + 1]};
}

}  // namespace filbert
