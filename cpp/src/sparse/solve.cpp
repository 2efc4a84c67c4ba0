#include "sparse/kernels.h"
#include "sparse/numeric.h"

namespace filbert {
namespace {

template <typename Lanes>
decltype(auto) at_slot(double* work, int slot) {
  return lanes_at<Lanes>(row_at(work, kLaneCount<Lanes>, slot));
}

template <typename Lanes>
[[gnu::flatten]] void sweep_forward(const FactorLayout& layout, const double* factor, double* x) {
  for (const Panel& panel : layout.panels) {
    with_width(panel, [&](auto width) {
      const double* values = factor + panel.values;
      const int* rows = layout.rows_of(panel);
      PerColumn<Lanes, decltype(width)> given;
      PerColumn<Lanes, decltype(width)> solved;
      for (int k = 0; k < width; ++k) given[k] = at_slot<Lanes>(x, panel.first + k);
      multiply_rows(values, width, width, 0, width, given.data(), [&](int k, const Lanes& sum) {
        at_slot<Lanes>(x, panel.first + k) = solved[k] = sum;
      });
      multiply_rows(row_at(values, width, width), width, width, 0, panel.below, solved.data(),
                    [=](int i, const Lanes& sum) { at_slot<Lanes>(x, rows[i]) -= sum; });
    });
  }
}

template <typename Lanes>
[[gnu::flatten]] void sweep_backward(const FactorLayout& layout, const double* factor, double* x) {
  for (auto panel = layout.panels.rbegin(); panel != layout.panels.rend(); ++panel) {
    const int* rows = layout.rows_of(*panel);
    const int first = panel->first;
    with_width(*panel, [&](auto width) {
      back_substitute<Lanes>(
          factor + panel->values, width, panel->below,
          [=](int k) -> Lanes { return at_slot<Lanes>(x, first + k); },
          [=](int i) -> Lanes { return at_slot<Lanes>(x, rows[i]); },
          [=](int k, const Lanes& value) { at_slot<Lanes>(x, first + k) = value; });
    });
  }
}

template <typename Lanes>
void solve_lanes(const FactorLayout& layout, const double* factor, Sweep sweep, double* vectors,
                 int count, double* work) {
  constexpr int kLanes = kLaneCount<Lanes>;
  const int size = static_cast<int>(layout.slot_of.size());
  const int* slots = layout.slot_of.data();
  for (const int slot : layout.padding) at_slot<Lanes>(work, slot) = zero_lanes<Lanes>();
  // Spare lanes repeat the last vector.
  std::array<double*, kLanes> lanes;
  for (int k = 0; k < kLanes; ++k) lanes[k] = row_at(vectors, size, std::min(k, count - 1));
  for (int i = 0; i < size; ++i) {
    for (int k = 0; k < kLanes; ++k) row_at(work, kLanes, slots[i])[k] = lanes[k][i];
  }
  if (sweep == Sweep::kForward) {
    sweep_forward<Lanes>(layout, factor, work);
  } else {
    sweep_backward<Lanes>(layout, factor, work);
  }
  for (int i = 0; i < size; ++i) {
    for (int k = 0; k < kLanes; ++k) lanes[k][i] = row_at(work, kLanes, slots[i])[k];
  }
}

// As with a single grouping factor. The factor holds the reciprocals.
void solve_diagonal(const FactorLayout& layout, const double* factor, double* vectors, int count) {
  const int size = static_cast<int>(layout.slot_of.size());
  for (int k = 0; k < count; ++k) {
    double* x = row_at(vectors, size, k);
    for (int i = 0; i < size; ++i) x[i] *= factor[layout.entry_places[i]];
  }
}

}  // namespace

void solve_panels(const FactorLayout& layout, const double* factor, Sweep sweep, double* vectors,
                  int count, double* work) {
  if (layout.entry_places.size() == layout.slot_of.size()) {
    solve_diagonal(layout, factor, vectors, count);
  } else if (count == 1) {
    solve_lanes<double>(layout, factor, sweep, vectors, count, work);
  } else {
    solve_lanes<Quad>(layout, factor, sweep, vectors, count, work);
  }
}

}  // namespace filbert
