#include "filbert/sparse_matrix.h"

#ifdef FILBERT_HAS_METIS
#include <metis.h>

#include <mutex>

#include "filbert/errors.h"
#endif

namespace filbert {

Ordering nested_dissection() {
#ifdef FILBERT_HAS_METIS
  return [](const SparseMatrix& adjacency) {
    idx_t size = adjacency.rows;
    std::vector<idx_t> starts(adjacency.starts.begin(), adjacency.starts.end());
    std::vector<idx_t> indices(adjacency.indices.begin(), adjacency.indices.end());
    std::vector<idx_t> order(size);
    std::vector<idx_t> places(size);
    // METIS seeds and draws from one generator for the whole process.
    static std::mutex generator;
    const std::scoped_lock lock(generator);
    if (METIS_NodeND(&size, starts.data(), indices.data(), nullptr, nullptr, order.data(),
                     places.data()) != METIS_OK) {
      throw FitError("METIS could not order the precision matrix.");
    }
    return std::vector<int>(order.begin(), order.end());
  };
#else
  return {};
#endif
}

}  // namespace filbert
