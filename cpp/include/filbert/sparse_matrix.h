#pragma once

#include <functional>
#include <span>
#include <vector>

namespace filbert {

struct Triplet {
  int row;
  int column;
  double value;
};

// Compressed sparse rows, with the columns of each row in increasing order. A symmetric matrix is
// given by its lower triangle. Stored zeros are kept, since they are part of a pattern.
struct SparseMatrix {
  int rows = 0;
  int columns = 0;
  std::vector<int> starts{0};  // row i is [starts[i], starts[i + 1])
  std::vector<int> indices;
  std::vector<double> values;

  // Entries at one position are summed.
  static SparseMatrix from_triplets(int rows, int columns, std::span<const Triplet> triplets);
  static SparseMatrix identity(int size);
  static SparseMatrix zero(int rows, int columns);

  [[nodiscard]] int entries() const { return starts.back(); }
  // The index into `values` of an entry, or -1 if it is not stored.
  [[nodiscard]] int find(int row, int column) const;
};

// Proposes a fill-reducing order, such as METIS's nested dissection. It gets a graph with some
// edges, each in both directions, and no loops, and returns the node to eliminate first, second,
// and so on.
using Ordering = std::function<std::vector<int>(const SparseMatrix& adjacency)>;

// METIS's ordering, or an empty one if the library was built without METIS.
Ordering nested_dissection();

}  // namespace filbert
