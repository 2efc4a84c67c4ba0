#include "sparse/kernels.h"
#include "sparse/numeric.h"

// Takahashi's recursion, as the factorisation run backwards. For a panel with columns J, rows R
// below them and M = L_JJ^-1, the inverse Z has
//
//     Z_RJ = -Z_RR L_RJ M        Z_JJ = M' (M - L_RJ' Z_RJ)
//
// Once a panel of Z is complete, it adds its part of -Z_RR L_RJ to each panel that updated it.

namespace filbert {
namespace {

constexpr int kScatterRows = 128;

// A finished panel of Z, seen from one of the panels that updated it.
struct InverseBlock {
  const double* values;
  const int* offsets;
  const int* rows;  // the source's
  int mirrored;     // from this row of the source on, an entry also stands for its transpose
};

// Subtracts from `sums` what rows [begin, end) of `Count` columns of Z give, starting with the
// column that is row `top` of the source.
template <int Count, typename Width>
void subtract_columns(InverseBlock block, int first_slot, int top, int begin, int end,
                      const double* source, Width width, double* sums) {
  using Lanes = LanesOf<Width>;
  const auto columns =
      tabulate<Count>([&](int c) { return block.values + (block.rows[top + c] - first_slot); });
  for (int k = 0; k < width; k += kLaneCount<Lanes>) {
    const auto factors = tabulate<Count>(
        [&](int c) -> Lanes { return lanes_at<Lanes>(row_at(source, width, top + c) + k); });
    auto mirrored = zero_sums<Lanes, Count>();
    const auto subtract_row = [&](int i, auto mirror) {
      const int offset = block.offsets[block.rows[i]];
      const Lanes own = lanes_at<Lanes>(row_at(source, width, i) + k);
      Lanes sum = lanes_at<Lanes>(row_at(sums, width, i) + k);
      for (int c = 0; c < Count; ++c) {
        const double entry = columns[c][offset];
        sum -= factors[c] * entry;
        if constexpr (mirror) mirrored[c] += own * entry;
      }
      lanes_at<Lanes>(row_at(sums, width, i) + k) = sum;
    };
    int i = begin;
    for (; i < block.mirrored && i < end; ++i) subtract_row(i, std::false_type());
    for (; i < end; ++i) subtract_row(i, std::true_type());
    for (int c = 0; c < Count; ++c)
      lanes_at<Lanes>(row_at(sums, width, top + c) + k) -= mirrored[c];
  }
}

struct Inversion {
  const FactorLayout& layout;
  const double* factor;
  double* inverse;

  // Multiplies rows [begin, end) below the square by M.
  [[gnu::flatten]] void finish_rows(const Panel& panel, int begin, int end) const {
    with_width(panel, [&](auto width) {
      using Lanes = LanesOf<decltype(width)>;
      for (int column = 0; column < width; column += kLaneCount<Lanes>) {
        const double* square = factor + panel.values + column;
        double* below = row_at(inverse + panel.values, width, width) + column;
        PerColumn<Lanes, decltype(width)> part;
        for (int k = column; k < width; ++k)
          part[k - column] = lanes_at<Lanes>(row_at(square, width, k));
        multiply_rows(
            below, width, width - column, begin, end, part.data(),
            [=](int i, const Lanes& sum) { lanes_at<Lanes>(row_at(below, width, i)) = sum; });
      }
    });
  }

  // Z_JJ, in the quads of columns that start in [begin, end).
  [[gnu::flatten]] void finish_square(const Panel& panel, int begin, int end) const {
    with_width(panel, [&](auto width) {
      using Lanes = LanesOf<decltype(width)>;
      for (int column = (begin + kQuad - 1) & -kQuad; column < end; column += kQuad) {
        const double* own = factor + panel.values;
        double* result = inverse + panel.values + column;
        back_substitute<Lanes>(
            own, width, panel.below,
            [=](int k) -> Lanes { return lanes_at<Lanes>(row_at(own, width, k) + column); },
            [=](int i) -> Lanes { return lanes_at<Lanes>(row_at(result, width, width + i)); },
            [=](int k, const Lanes& value) { lanes_at<Lanes>(row_at(result, width, k)) = value; });
      }
    });
  }

  [[gnu::flatten]] void scatter(const Panel& panel, std::span<const PanelUpdate> updates,
                                const int* offsets) const {
    for (const PanelUpdate& update : updates) {
      const Panel& source = layout.panels[update.source];
      const InverseBlock block{inverse + panel.values, offsets, layout.rows_of(source), update.end};
      with_width(source, [&](auto width) {
        const double* below = row_at(factor + source.values, width, width);
        double* sums = row_at(inverse + source.values, width, width);
        for (int begin = update.begin; begin < source.below; begin += kScatterRows) {
          const int end = std::min(source.below, begin + kScatterRows);
          int top = update.begin;
          const auto take = [&](auto count) {
            for (; top + count <= update.end; top += count) {
              subtract_columns<count>(block, panel.first, top, begin, end, below, width, sums);
            }
          };
          take(Constant<kQuad>());
          take(Constant<2>());
          take(Constant<1>());
        }
      });
    }
  }

  void run_task(int task, int* offsets) const {
    for (int index = layout.task_starts[task + 1] - 1; index >= layout.task_starts[task]; --index) {
      const Panel& panel = layout.panels[index];
      finish_rows(panel, 0, panel.below);
      finish_square(panel, 0, panel.width);
      if (layout.updates_of(index).empty()) continue;
      layout.locate_rows(panel, offsets);
      scatter(panel, layout.updates_of(index), offsets);
    }
  }

  // The threads share the rows of one panel, then its columns, and then its sources.
  void run_trunk_panel(int index, FactorTeam& team) const {
    const Panel& panel = layout.panels[index];
    const double flops = 1.0 * panel.below * panel.width * panel.width;
    team.split(panel.below, flops, [&](int begin, int end) { finish_rows(panel, begin, end); });
    team.split(panel.width, 2 * flops,
               [&](int begin, int end) { finish_square(panel, begin, end); });
    layout.locate_rows(panel, team.offsets(0));

    // The last sources are the largest. They go first and singly, and the rest in growing batches.
    const std::span<const PanelUpdate> updates = layout.updates_of(index);
    const auto taken = [&](std::size_t batches) {
      return std::min(updates.size(), batches + batches * batches * batches / 1024);
    };
    int batches = 0;
    while (taken(batches) < updates.size()) ++batches;
    team.run(batches, 2 * layout.trunk_flops[index - layout.trunk()], [&](std::size_t batch, int) {
      scatter(panel, updates.last(taken(batch + 1)).first(taken(batch + 1) - taken(batch)),
              team.offsets(0));
    });
  }
};

}  // namespace

void invert_panels(const FactorLayout& layout, FactorTeam& team, const double* factor,
                   double* inverse) {
  const Inversion inversion{layout, factor, inverse};
  for (int index = static_cast<int>(layout.panels.size()) - 1; index >= layout.trunk(); --index) {
    team.poll();
    inversion.run_trunk_panel(index, team);
  }
  team.run(layout.tasks(), layout.flops, [&](std::int64_t task, int worker) {
    if (task > 0) team.poll();
    inversion.run_task(static_cast<int>(task), team.offsets(worker));
  });
}

}  // namespace filbert
