#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sparse/cholesky.h"
#include "sparse/elimination.h"

// L is stored as panels: runs of columns that share their rows. A panel is one column wide or a
// whole number of quads, so that the kernels have no ragged edges; columns of the identity pad it.
// The columns of this padded factor are called slots.
//
// A panel's values are row-major. First comes a square, the inverse of its diagonal block of L, and
// then the rows below that.

namespace filbert {

inline constexpr int kQuad = 4;
// A row of the widest panel is an odd number of cache lines, so its columns use every cache set.
inline constexpr int kWidestPanel = 56;

struct Panel {
  std::int64_t values = 0;  // where its values start
  std::int64_t rows = 0;    // where the slots of its rows below the square start
  int first = 0;            // the slot of its first column
  int width = 0;
  int below = 0;  // the number of rows below the square
  int parent = -1;
};

// Rows [begin, end) of those below the source's square are columns of the panel being updated.
struct PanelUpdate {
  int source;
  int begin;
  int end;
};

struct SymbolicFactor::Analysis {
  std::vector<Panel> panels;  // children before parents
  // Task t is panels [task_starts[t], task_starts[t + 1]): whole subtrees, which need no others.
  // The panels after the last task are the trunk.
  std::vector<int> task_starts;
  std::vector<int> slot_of;  // for each row of H
  std::vector<int> padding;  // the other slots
  int slots = 0;

  std::vector<int> rows;
  std::vector<std::int64_t> update_starts;  // for each panel
  std::vector<PanelUpdate> updates;         // by target, and then by source
  std::vector<double> trunk_flops;          // of the updates of each panel of the trunk

  std::int64_t storage = 0;                  // the number of values
  std::vector<std::int64_t> entry_places;    // among the values, for each entry of the pattern
  std::vector<std::int64_t> padding_places;  // of the ones on the diagonal
  double entries = 0;
  double flops = 0;

  [[nodiscard]] int tasks() const { return static_cast<int>(task_starts.size()) - 1; }
  [[nodiscard]] int trunk() const { return task_starts.back(); }
  [[nodiscard]] const int* rows_of(const Panel& panel) const { return rows.data() + panel.rows; }
  [[nodiscard]] std::span<const PanelUpdate> updates_of(int panel) const {
    return {updates.data() + update_starts[panel], updates.data() + update_starts[panel + 1]};
  }

  // Writes, at each slot that is a row of the panel, where that row starts among its values.
  void locate_rows(const Panel& panel, int* offsets) const {
    const int width = panel.width;
    const int* below = rows_of(panel);
    for (int i = 0; i < width; ++i) offsets[panel.first + i] = i * width;
    for (int i = 0, count = panel.below; i < count; ++i) offsets[below[i]] = (width + i) * width;
  }
};

using FactorLayout = SymbolicFactor::Analysis;

// Groups the columns into panels and the panels into tasks: the fields up to `slots`, but for where
// each panel's values and rows start.
FactorLayout plan_panels(const Elimination& elimination);

}  // namespace filbert
