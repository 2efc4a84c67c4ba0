#include <atomic>
#include <cmath>
#include <limits>

#include "sparse/kernels.h"
#include "sparse/numeric.h"

// A left-looking factorisation: each panel subtracts the updates of the panels before it, inverts
// the factor of its square, and multiplies the rows below by that.

namespace filbert {
namespace {

// Wide sources are taken in blocks of this many rows, which stay in the cache.
constexpr int kUpdateRows = 512;

// Subtracts rows [begin, end) of the source times its rows that are the target's columns.
template <typename Lanes, typename Width>
void subtract_update(const double* source, Width width, const int* rows, const PanelUpdate& update,
                     int begin, int end, int first_slot, const int* offsets, double* target) {
  constexpr int kLanes = kLaneCount<Lanes>;
  static constexpr std::array<double, 2 * kQuad - 1> kUnits = {0, 0, 0, 1, 0, 0, 0};
  for (int next = update.begin; next < update.end && next < end;) {
    const int top = next;
    const int column = (rows[top] - first_slot) & -kLanes;
    // Adding unit vectors transposes the rows without leaving the vector registers.
    const auto unit = [&](int row) -> Lanes {
      return lanes_at<Lanes>(&kUnits[kQuad - 1 - (rows[row] - first_slot - column)]);
    };
    PerColumn<Lanes, Width> transposed;
    const Lanes first_lane = unit(top);
    for (int k = 0; k < width; ++k) transposed[k] = first_lane * row_at(source, width, top)[k];
    for (++next; next < update.end && rows[next] < first_slot + column + kLanes; ++next) {
      const Lanes lane = unit(next);
      for (int k = 0; k < width; ++k) transposed[k] += lane * row_at(source, width, next)[k];
    }
    multiply_rows(source, width, width, std::max(top, begin), end, transposed.data(),
                  [=](int i, const Lanes& sum) {
                    lanes_at<Lanes>(target + column + offsets[rows[i]]) -= sum;
                  });
  }
}

// Replaces the lower triangle of a square by the inverse of its Cholesky factor, by Gauss-Jordan
// elimination: the columns that are done hold the inverse, and the others what is left to do.
template <typename Width>
bool invert_square(double* square, Width width, double* scales) {
  bool positive = true;
  PerColumn<double, Width> pivot_row;
  for (int k = 0; k < width; ++k) {
    double* done = row_at(square, width, k);
    const double pivot = done[k];
    positive &= pivot > 0 && pivot < std::numeric_limits<double>::infinity();
    const double reciprocal = 1 / pivot;
    for (int j = 0; j < width; ++j) pivot_row[j] = j < k ? done[j] : row_at(square, width, j)[k];
    for (int i = k + 1; i < width; ++i) {
      double* row = row_at(square, width, i);
      const double multiplier = pivot_row[i] * reciprocal;
      for (int j = 0; j <= i; ++j) row[j] -= multiplier * pivot_row[j];
      row[k] = -multiplier;
    }
    const double scale = std::sqrt(reciprocal);
    for (int j = 0; j < width; ++j) done[j] = j < k ? pivot_row[j] * scale : 0;
    scales[k] = done[k] = scale;
  }
  return positive;
}

// Multiplies rows [begin, end) below the square by its transpose.
template <typename Width>
void scale_rows(double* panel, Width width, int begin, int end) {
  using Lanes = LanesOf<Width>;
  double* below = row_at(panel, width, width);
  for (int depth = width; depth > 0; depth -= kLaneCount<Lanes>) {
    const int column = depth - kLaneCount<Lanes>;
    const double* square = row_at(panel, width, column);
    PerColumn<Lanes, Width> transposed;
    for (int k = 0; k < depth; ++k) {
      if constexpr (kLaneCount<Lanes> == 1) {
        transposed[k] = square[k];
      } else {
        transposed[k] =
            Quad(square[k], square[width + k], square[2 * width + k], square[3 * width + k]);
      }
    }
    multiply_rows(below, width, depth, begin, end, transposed.data(), [=](int i, const Lanes& sum) {
      lanes_at<Lanes>(row_at(below, width, i) + column) = sum;
    });
  }
}

struct Factorization {
  const FactorLayout& layout;
  double* factor;
  double* scales;

  // Sources lie all over a large factor. This asks for the description of a later one, and for the
  // first rows of one whose description has had time to arrive.
  void fetch_ahead(std::span<const PanelUpdate> updates) const {
    constexpr std::size_t kAhead = 4;
    constexpr int kFetchedRows = 96;
    constexpr int kValuesInLine = 8;
    if (updates.size() <= 2 * kAhead) return;
    Eigen::internal::prefetch(&layout.panels[updates[2 * kAhead].source]);
    const PanelUpdate& soon = updates[kAhead];
    const Panel& source = layout.panels[soon.source];
    const double* values = row_at(factor + source.values, source.width, source.width + soon.begin);
    for (int i = 0; i < std::min(source.below - soon.begin, kFetchedRows); i += kValuesInLine) {
      Eigen::internal::prefetch(layout.rows_of(source) + soon.begin + i);
      Eigen::internal::prefetch(values + i);
    }
  }

  // Applies a panel's updates to its rows in slots [low, high).
  template <typename Lanes>
  [[gnu::flatten, gnu::noinline]] void gather(int index, const int* offsets, int low,
                                              int high) const {
    const Panel& target = layout.panels[index];
    const std::span<const PanelUpdate> updates = layout.updates_of(index);
    for (std::size_t next = 0; next < updates.size(); ++next) {
      fetch_ahead(updates.subspan(next));
      const PanelUpdate& update = updates[next];
      const Panel& source = layout.panels[update.source];
      const int* rows = layout.rows_of(source);
      const auto first_from = [&](int slot) {
        return static_cast<int>(std::lower_bound(rows + update.begin, rows + source.below, slot) -
                                rows);
      };
      const int begin = low == 0 ? update.begin : first_from(low);
      const int end = high == layout.slots ? source.below : first_from(high);
      with_width(source, [&](auto width) {
        const int block = kCapacity<decltype(width)> > kQuad ? kUpdateRows : end;
        for (int from = begin; from < end; from += block) {
          subtract_update<Lanes>(row_at(factor + source.values, width, width), width, rows, update,
                                 from, std::min(end, from + block), target.first, offsets,
                                 factor + target.values);
        }
      });
    }
  }

  void gather(int index, const int* offsets, int low, int high) const {
    if (layout.panels[index].width == 1) {
      gather<double>(index, offsets, low, high);
    } else {
      gather<Quad>(index, offsets, low, high);
    }
  }

  [[gnu::flatten]] bool run_task(int task, int* offsets) const {
    bool positive = true;
    for (int index = layout.task_starts[task]; index < layout.task_starts[task + 1]; ++index) {
      const Panel& panel = layout.panels[index];
      if (!layout.updates_of(index).empty()) {
        layout.locate_rows(panel, offsets);
        gather(index, offsets, 0, layout.slots);
      }
      with_width(panel, [&](auto width) {
        positive &= invert_square(factor + panel.values, width, scales + panel.first);
        scale_rows(factor + panel.values, width, 0, panel.below);
      });
    }
    return positive;
  }

  [[gnu::flatten]] void scale(const Panel& panel, int begin, int end) const {
    with_width(panel, [&](auto width) { scale_rows(factor + panel.values, width, begin, end); });
  }

  // The threads share the rows of one panel.
  bool run_trunk_panel(int index, FactorTeam& team) const {
    const Panel& panel = layout.panels[index];
    const int height = panel.width + panel.below;
    const auto slot_at = [&](int row) {
      if (row == 0) return 0;
      if (row == height) return layout.slots;
      return row < panel.width ? panel.first + row : layout.rows_of(panel)[row - panel.width];
    };
    team.poll();
    layout.locate_rows(panel, team.offsets(0));
    team.split(height, layout.trunk_flops[index - layout.trunk()], [&](int begin, int end) {
      gather(index, team.offsets(0), slot_at(begin), slot_at(end));
    });
    if (!invert_square(factor + panel.values, panel.width, scales + panel.first)) return false;
    team.split(panel.below, 1.0 * panel.below * panel.width * panel.width,
               [&](int begin, int end) { scale(panel, begin, end); });
    return true;
  }
};

}  // namespace

bool factorize_panels(const FactorLayout& layout, FactorTeam& team, double* factor,
                      double* scales) {
  const Factorization factorization{layout, factor, scales};
  std::atomic<bool> positive = true;
  team.run(layout.tasks(), layout.flops, [&](std::int64_t task, int worker) {
    if (task > 0) team.poll();
    if (positive && !factorization.run_task(static_cast<int>(task), team.offsets(worker))) {
      positive = false;
    }
  });
  for (int index = layout.trunk(); positive && index < std::ssize(layout.panels); ++index) {
    if (!factorization.run_trunk_panel(index, team)) return false;
  }
  return positive;
}

}  // namespace filbert
