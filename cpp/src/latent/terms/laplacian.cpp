#include "latent/terms/laplacian.h"

#include "filbert/errors.h"
#include "latent/terms/matrices.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert::terms {

SparseMatrix laplacian(const SparseMatrix& adjacency) {
  check_matrix(adjacency, "the graph");
  if (adjacency.rows != adjacency.columns || adjacency.rows == 0) {
    throw InputError("A graph's adjacency matrix must be square, with at least one node.");
  }
  std::vector<Triplet> triplets;
  triplets.reserve(adjacency.rows + adjacency.indices.size());
  for (int node = 0; node < adjacency.rows; ++node) triplets.push_back({node, node, 0});
  for (const auto& [from, to, weight] : triplets_of(adjacency)) {
    if (weight == 0) continue;
    const int back = adjacency.find(to, from);
    if (from == to || weight < 0 || back < 0 || adjacency.values[back] == 0) {
      throw InputError(text("The edge from node ", from, " to node ", to,
                            " is a loop, is negative or goes only one way."));
    }
    ++triplets[from].value;
    triplets.push_back({from, to, -1});
  }
  return SparseMatrix::from_triplets(adjacency.rows, adjacency.rows, triplets);
}

std::vector<int> connected_components(const SparseMatrix& matrix) {
  std::vector<int> components(matrix.rows, -1);
  std::vector<int> stack;
  for (int start = 0, count = 0; start < matrix.rows; ++start) {
    if (components[start] >= 0) continue;
    components[start] = count++;
    for (stack.push_back(start); !stack.empty();) {
      const int node = stack.back();
      stack.pop_back();
      for (int at = matrix.starts[node]; at < matrix.starts[node + 1]; ++at) {
        if (components[matrix.indices[at]] >= 0) continue;
        components[matrix.indices[at]] = components[start];
        stack.push_back(matrix.indices[at]);
      }
    }
  }
  return components;
}

}  // namespace filbert::terms
