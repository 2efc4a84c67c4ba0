#include "sparse/analysis.h"

#include <algorithm>
#include <numeric>

#include "filbert/memory.h"
#include "sparse/ordering.h"
#include "support/polling.h"

namespace filbert {
namespace {

// Sets where each panel starts, and refuses a factor that cannot fit beside its selected inverse.
void reserve_panels(FactorLayout& layout) {
  std::int64_t rows = 0;
  for (Panel& panel : layout.panels) {
    if (panel.width > 1) layout.storage = (layout.storage + kQuad - 1) / kQuad * kQuad;
    panel.values = layout.storage;
    panel.rows = rows;
    layout.storage += std::int64_t{panel.width} * (panel.width + panel.below);
    rows += panel.below;
  }
  require_memory(2.0 * sizeof(double) * static_cast<double>(layout.storage) +
                     sizeof(int) * static_cast<double>(rows),
                 "The Cholesky factor");
  layout.rows.resize(rows);
}

std::vector<int> panels_of_slots(const FactorLayout& layout) {
  std::vector<int> panel_of;
  panel_of.reserve(layout.slots);
  for (int panel = 0; panel < std::ssize(layout.panels); ++panel) {
    panel_of.insert(panel_of.end(), layout.panels[panel].width, panel);
  }
  return panel_of;
}

// Row i of L reaches the panels on the tree's paths from the entries of row i of H up to i.
void find_rows(const SparseMatrix& graph, const std::vector<int>& panel_of, FactorLayout& layout) {
  std::vector<int> node_of(layout.slots, -1);
  for (int node = 0; node < graph.rows; ++node) node_of[layout.slot_of[node]] = node;
  std::vector<int> filled(layout.panels.size());
  std::vector<int> last_row(layout.panels.size(), -1);
  for (int row = 0; row < layout.slots; ++row) {
    poll_now_and_then(row);
    if (node_of[row] == -1) continue;
    last_row[panel_of[row]] = row;
    for (const int node : neighbours(graph, node_of[row])) {
      if (layout.slot_of[node] > row) continue;
      for (int at = panel_of[layout.slot_of[node]]; last_row[at] != row;
           at = layout.panels[at].parent) {
        last_row[at] = row;
        layout.rows[layout.panels[at].rows + filled[at]++] = row;
      }
    }
  }
}

void find_updates(const std::vector<int>& panel_of, FactorLayout& layout) {
  const auto each_update = [&](const auto& visit) {
    for (int source = 0; source < std::ssize(layout.panels); ++source) {
      poll_now_and_then(source);
      const int* rows = layout.rows_of(layout.panels[source]);
      const int count = layout.panels[source].below;
      for (int begin = 0, end = 0; begin < count; begin = end) {
        const int target = panel_of[rows[begin]];
        while (end < count && panel_of[rows[end]] == target) ++end;
        visit(target, PanelUpdate{source, begin, end});
      }
    }
  };
  std::vector<std::int64_t>& starts = layout.update_starts;
  starts.resize(layout.panels.size() + 1);
  layout.trunk_flops.resize(layout.panels.size() - layout.trunk());
  each_update([&](int target, const PanelUpdate& update) {
    ++starts[target + 1];
    if (target < layout.trunk()) return;
    const Panel& source = layout.panels[update.source];
    layout.trunk_flops[target - layout.trunk()] +=
        2.0 * source.width * (update.end - update.begin) * (source.below - update.begin);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  layout.updates.resize(starts.back());
  std::vector<std::int64_t> next = starts;
  each_update(
      [&](int target, const PanelUpdate& update) { layout.updates[next[target]++] = update; });
}

void place_entries(const SparseMatrix& pattern, const std::vector<int>& panel_of,
                   FactorLayout& layout) {
  const auto place = [&](int row, int column) {
    const Panel& panel = layout.panels[panel_of[column]];
    std::int64_t index = row - panel.first;
    if (index >= panel.width) {
      const int* rows = layout.rows_of(panel);
      index = panel.width + (std::lower_bound(rows, rows + panel.below, row) - rows);
    }
    return panel.values + index * panel.width + (column - panel.first);
  };
  layout.entry_places.reserve(pattern.entries());
  for (int node = 0; node < pattern.rows; ++node) {
    poll_now_and_then(node);
    for (const int other : neighbours(pattern, node)) {
      const auto [column, row] = std::minmax(layout.slot_of[node], layout.slot_of[other]);
      layout.entry_places.push_back(place(row, column));
    }
  }
  for (const int slot : layout.padding) layout.padding_places.push_back(place(slot, slot));
}

FactorLayout analyse(const SparseMatrix& pattern, const Ordering& ordering) {
  const SparseMatrix graph = graph_of(pattern);
  const Elimination elimination = eliminate(graph, fill_reducing_order(graph, ordering));
  FactorLayout layout = plan_panels(elimination);
  layout.entries = elimination.entries;
  layout.flops = elimination.flops;
  reserve_panels(layout);
  const std::vector<int> panel_of = panels_of_slots(layout);
  find_rows(graph, panel_of, layout);
  find_updates(panel_of, layout);
  place_entries(pattern, panel_of, layout);
  return layout;
}

}  // namespace

SymbolicFactor::SymbolicFactor(const SparseMatrix& pattern, const Ordering& ordering)
    : analysis_(std::make_shared<const Analysis>(analyse(pattern, ordering))) {}

int SymbolicFactor::size() const { return static_cast<int>(analysis_->slot_of.size()); }

std::int64_t SymbolicFactor::entries() const {
  return static_cast<std::int64_t>(analysis_->entries);
}

double SymbolicFactor::flops() const { return analysis_->flops; }

}  // namespace filbert
