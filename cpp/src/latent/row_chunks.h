#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "support/parallel.h"

namespace filbert {

// Threads share rows in chunks of a fixed size, so that sums do not depend on their number.
inline constexpr int kRowChunk = 8192;

inline int chunk_count(int rows) { return (rows + kRowChunk - 1) / kRowChunk; }

// Runs body(first, count) for each chunk.
template <typename Body>
void for_row_chunks(int rows, int threads, const Body& body) {
  const auto task = [&](std::int64_t chunk, int) {
    const int first = static_cast<int>(chunk) * kRowChunk;
    body(first, std::min(kRowChunk, rows - first));
  };
  parallel_for(chunk_count(rows), threads, std::cref(task));
}

}  // namespace filbert
