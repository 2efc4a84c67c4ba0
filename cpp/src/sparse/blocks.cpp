#include "sparse/blocks.h"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "filbert/errors.h"
#include "sparse/operations.h"
#include "support/polling.h"

namespace filbert {
namespace {

void reserve_for(const MatrixList& blocks, SparseMatrix& result) {
  std::size_t entries = 0;
  for (const SparseMatrix& block : blocks) entries += block.entries();
  result.indices.reserve(entries);
  result.values.reserve(entries);
}

void append_row(const SparseMatrix& block, int row, int shift, SparseMatrix& result) {
  for (int at = block.starts[row]; at < block.starts[row + 1]; ++at) {
    result.indices.push_back(shift + block.indices[at]);
    result.values.push_back(block.values[at]);
  }
}

// Marks the pairs of columns that share a row, in the lower triangle of a square.
std::vector<char> linked_pairs(const MatrixList& maps, std::size_t size) {
  std::vector<char> linked(size * size);
  for (const SparseMatrix& map : maps) {
    for (int row = 0; row < map.rows; ++row) {
      poll_now_and_then(row);
      const int* const end = map.indices.data() + map.starts[row + 1];
      const int* const begin = map.indices.data() + map.starts[row];
      for (const int* a = begin; a < end; ++a) {
        char* const marks = &linked[*a * size];
        for (const int* b = begin; b <= a; ++b) marks[*b] = 1;
      }
    }
  }
  return linked;
}

void end_row(SparseMatrix& result) {
  if (std::cmp_greater(result.indices.size(), std::numeric_limits<int>::max())) {
    throw FitError("The model needs a sparse matrix with more than 2^31 - 1 entries.");
  }
  result.starts.push_back(static_cast<int>(result.indices.size()));
  ++result.rows;
}

}  // namespace

SparseMatrix side_by_side(const MatrixList& blocks, int rows) {
  SparseMatrix result;
  if (blocks.size() == 1) return blocks.front().get();
  reserve_for(blocks, result);
  result.starts.reserve(rows + 1);
  for (int row = 0; row < rows; ++row) {
    result.columns = 0;
    for (const SparseMatrix& block : blocks) {
      append_row(block, row, result.columns, result);
      result.columns += block.columns;
    }
    end_row(result);
  }
  return result;
}

SparseMatrix embedded(const SparseMatrix& block, int rows, int columns, int row, int column) {
  const SparseMatrix before = SparseMatrix::zero(row, column);
  const SparseMatrix after =
      SparseMatrix::zero(rows - row - block.rows, columns - column - block.columns);
  return block_diagonal({before, block, after});
}

SparseMatrix block_of(const SparseMatrix& matrix, int rows, int columns, int row, int column) {
  SparseMatrix result;
  result.columns = columns;
  for (int i = row; i < row + rows; ++i) {
    for (int at = matrix.starts[i]; at < matrix.starts[i + 1]; ++at) {
      if (matrix.indices[at] < column || matrix.indices[at] >= column + columns) continue;
      result.indices.push_back(matrix.indices[at] - column);
      result.values.push_back(matrix.values[at]);
    }
    end_row(result);
  }
  return result;
}

SparseMatrix one_under_another(const MatrixList& blocks) {
  SparseMatrix result;
  reserve_for(blocks, result);
  for (const SparseMatrix& block : blocks) {
    result.columns = block.columns;
    for (int row = 0; row < block.rows; ++row) {
      append_row(block, row, 0, result);
      end_row(result);
    }
  }
  return result;
}

SparseMatrix block_diagonal(const MatrixList& blocks) {
  SparseMatrix result;
  reserve_for(blocks, result);
  for (const SparseMatrix& block : blocks) {
    for (int row = 0; row < block.rows; ++row) {
      append_row(block, row, result.columns, result);
      end_row(result);
    }
    result.columns += block.columns;
  }
  return result;
}

SparseMatrix pattern_with_grams(const SparseMatrix& pattern, const MatrixList& maps) {
  // Many rows on few columns repeat their pairs, and a square of marks is then the smaller.
  const std::size_t size = pattern.rows;
  std::size_t entries = 0;
  for (const SparseMatrix& map : maps) entries += map.entries();
  const std::vector<char> linked =
      size * size < 8 * entries ? linked_pairs(maps, size) : std::vector<char>();
  std::vector<SparseMatrix> by_column;
  for (std::size_t k = 0; k < maps.size() && linked.empty(); ++k)
    by_column.push_back(transpose(maps[k]));
  SparseMatrix result;
  result.columns = pattern.columns;
  std::vector<int> seen_in(pattern.rows, -1);
  for (int node = 0; node < pattern.rows; ++node) {
    poll_now_and_then(node);
    const auto include = [&](const SparseMatrix& source, int row) {
      for (int at = source.starts[row]; at < source.starts[row + 1] && source.indices[at] <= node;
           ++at) {
        if (std::exchange(seen_in[source.indices[at]], node) != node)
          result.indices.push_back(source.indices[at]);
      }
    };
    include(pattern, node);
    for (int other = 0; !linked.empty() && other <= node; ++other) {
      if (linked[node * size + other] != 0 && seen_in[other] != node)
        result.indices.push_back(other);
    }
    for (std::size_t k = 0; k < by_column.size(); ++k) {
      const SparseMatrix& rows = by_column[k];
      for (int at = rows.starts[node]; at < rows.starts[node + 1]; ++at)
        include(maps[k], rows.indices[at]);
    }
    std::ranges::sort(std::span(result.indices).subspan(result.starts.back()));
    end_row(result);
  }
  result.values.resize(result.indices.size());
  return result;
}

}  // namespace filbert
