#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "filbert/terms.h"
#include "latent/terms/basis.h"
#include "latent/terms/intrinsic.h"
#include "latent/terms/laplacian.h"
#include "latent/terms/matrices.h"

namespace filbert::terms {
namespace {

// The engine takes the sums of the few large components, and a basis absorbs the others.
std::vector<bool> widest_constraints(const SparseMatrix& constraints) {
  constexpr int kMostKept = 3;
  constexpr int kSmallComponent = 32;
  const auto width = [&](int row) { return constraints.starts[row + 1] - constraints.starts[row]; };
  std::vector<int> rows(constraints.rows);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(rows, std::greater{}, width);
  std::vector<bool> kept(rows.size());
  for (int place = 0; place < std::min(kMostKept, constraints.rows); ++place) {
    kept[rows[place]] = place == 0 || width(rows[place]) > kSmallComponent;
  }
  return kept;
}

WeightedSum intrinsic_autoregression(const SparseMatrix& adjacency, const Ordering& ordering,
                                     const RunOptions& run) {
  const SparseMatrix structure = laplacian(adjacency);
  const int size = structure.rows;
  const std::vector<int> components = connected_components(structure);
  std::vector<Entry> entries;
  append_piece(entries, 0, structure);

  std::vector<int> constraint_of(size, -1);  // by component
  std::vector<Triplet> sums;
  std::vector<int> pins;
  for (int node = 0; node < size; ++node) {
    if (structure.starts[node + 1] - structure.starts[node] == 1) {
      entries.push_back({node, node, 0, 1});
      continue;
    }
    int& constraint = constraint_of[components[node]];
    if (constraint < 0) {
      constraint = static_cast<int>(pins.size());
      pins.push_back(node);
    }
    sums.push_back({constraint, node, 1});
  }

  WeightedSum sum(size, 1, entries);
  sum.layout.constraints = SparseMatrix::from_triplets(static_cast<int>(pins.size()), size, sums);
  sum.sums_to_zero = !pins.empty();
  sum.layout.pins = std::move(pins);
  const std::vector<bool> kept = widest_constraints(sum.layout.constraints);
  sum = absorb_constraints(std::move(sum), kept);
  scale_to_unit_variance(sum, components, ordering, run);
  return sum;
}

}  // namespace

TermPointer icar(const SparseMatrix& adjacency, const Ordering& ordering, const RunOptions& run) {
  return make_term(intrinsic_autoregression(adjacency, ordering, run));
}

// u holds the independent part and then the spatial one, and the effects are their sum. Unlike the
// usual pair of the sum and the spatial part, this stays well conditioned at both ends of mix.
TermPointer bym2(const SparseMatrix& adjacency, const Ordering& ordering, const RunOptions& run) {
  WeightedSum spatial = intrinsic_autoregression(adjacency, ordering, run);
  const int nodes = adjacency.rows;
  const int size = nodes + spatial.layout.size();
  std::vector<Entry> entries = spatial.entries();
  for (Entry& entry : entries) entry = {nodes + entry.row, nodes + entry.column, 1, entry.value};
  std::vector<Triplet> effects = triplets_of(spatial.layout.effects);
  for (Triplet& effect : effects) effect.column += nodes;
  for (int node = 0; node < nodes; ++node) {
    entries.push_back({node, node, 0, 1});
    effects.push_back({node, node, 1});
  }

  WeightedSum sum(size, 2, entries);
  sum.sums_to_zero = spatial.sums_to_zero;
  TermLayout& layout = sum.layout;
  layout.parameters = {sd_parameter(), mix_parameter()};
  layout.effects = SparseMatrix::from_triplets(nodes, size, effects);
  layout.lines = std::move(spatial.layout.lines);
  layout.constraints = std::move(spatial.layout.constraints);
  layout.constraints.columns = size;
  for (int& column : layout.constraints.indices) column += nodes;
  for (const int pin : spatial.layout.pins) layout.pins.push_back(nodes + pin);
  sum.weigh = [nodes, weigh_spatial = std::move(spatial.weigh)](std::span<const Dual> parameters,
                                                                std::span<Dual> weights) {
    const Dual sd = parameters[0];
    const Dual mix = parameters[1];
    const Dual spatial_sd = sd * square_root(at_least(mix, kLeastShare));
    weights[0] = 1 / (square(sd) * at_least(1 - mix, kLeastShare));
    return nodes * logarithm(weights[0]) + weigh_spatial({&spatial_sd, 1}, weights.subspan(1));
  };
  return make_term(std::move(sum));
}

}  // namespace filbert::terms
