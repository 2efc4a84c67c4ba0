#include "latent/terms/basis.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "latent/terms/matrices.h"
#include "sparse/operations.h"

namespace filbert::terms {
namespace {

// Collects the columns of the new basis.
class BasisBuilder {
 public:
  explicit BasisBuilder(const TermLayout& layout)
      : layout_(layout), upper_(transpose(layout.pattern)), waiting_(layout.size()) {}

  // Adds one element of u as it is, and returns its column.
  int keep(int node) {
    triplets_.push_back({node, columns_, 1});
    return columns_++;
  }

  // Adds the vectors, on the support of a group of constraints, that obey them.
  void absorb(std::span<const int> group) {
    const SparseMatrix& constraints = layout_.constraints;
    std::vector<int> nodes(constraints.indices.begin() + constraints.starts[group[0]],
                           constraints.indices.begin() + constraints.starts[group[0] + 1]);
    merge(group, nodes);
  }

  [[nodiscard]] SparseMatrix basis() const {
    return SparseMatrix::from_triplets(layout_.size(), columns_, triplets_);
  }

 private:
  // A unit vector on a cluster of nodes: its product with each constraint, and then its values.
  using Carrier = std::vector<double>;

  // Halves the cluster, and rotates the carriers of its halves so that all but the first few obey
  // the constraints. Those join the basis, and the first few are returned.
  std::vector<Carrier> merge(std::span<const int> group, std::span<int> nodes) {
    const std::size_t moments = group.size();
    if (nodes.size() == 1) {
      Carrier carrier;
      for (const int row : group) {
        carrier.push_back(layout_.constraints.values[layout_.constraints.find(row, nodes[0])]);
      }
      carrier.push_back(1);
      return {carrier};
    }
    sort_breadth_first(nodes);
    const std::size_t half = nodes.size() / 2;
    std::vector<Carrier> carriers = merge(group, nodes.first(half));
    for (Carrier& carrier : carriers) carrier.resize(moments + nodes.size());
    for (Carrier& carrier : merge(group, nodes.subspan(half))) {
      carrier.insert(carrier.begin() + std::ssize(group), half, 0.0);
      carriers.push_back(std::move(carrier));
    }
    for (std::size_t i = 0; i < moments; ++i) {
      for (std::size_t j = i + 1; j < carriers.size(); ++j) rotate(carriers[i], carriers[j], i);
    }
    for (; carriers.size() > moments; carriers.pop_back(), ++columns_) {
      for (std::size_t i = 0; i < nodes.size(); ++i) {
        const double value = carriers.back()[moments + i];
        if (value != 0) triplets_.push_back({nodes[i], columns_, value});
      }
    }
    return carriers;
  }

  // The Givens rotation that zeroes second[at].
  static void rotate(Carrier& first, Carrier& second, std::size_t at) {
    if (second[at] == 0) return;
    const double length = std::hypot(first[at], second[at]);
    const double cosine = first[at] / length;
    const double sine = second[at] / length;
    for (std::size_t i = 0; i < first.size(); ++i) {
      const double kept = cosine * first[i] + sine * second[i];
      second[i] = cosine * second[i] - sine * first[i];
      first[i] = kept;
    }
    second[at] = 0;
  }

  // Compact halves have short borders, and a basis vector meets others only along its borders.
  void sort_breadth_first(std::span<int> nodes) {
    std::vector<int> queue;
    const auto visit = [&](int node) {
      if (waiting_[node]) queue.push_back(node);
      waiting_[node] = false;
    };
    for (const int node : nodes) waiting_[node] = true;
    std::size_t next = 0;
    for (auto start = nodes.rbegin(); start != nodes.rend(); ++start) {
      for (visit(*start); next < queue.size(); ++next) {
        for (const SparseMatrix* side : {&layout_.pattern, &upper_}) {
          for (int at = side->starts[queue[next]]; at < side->starts[queue[next] + 1]; ++at) {
            visit(side->indices[at]);
          }
        }
      }
    }
    std::ranges::copy(queue, nodes.begin());
  }

  const TermLayout& layout_;
  const SparseMatrix upper_;
  std::vector<bool> waiting_;
  std::vector<Triplet> triplets_;
  int columns_ = 0;
};

// V' Q_k V for each piece, without the entries that cancel.
std::vector<Entry> entries_in_basis(const WeightedSum& sum, const SparseMatrix& basis) {
  constexpr double kCancelled = 1e-14;
  std::vector<std::vector<Triplet>> pieces(sum.pieces.columns);
  for (const auto& [row, column, piece, value] : both_triangles(sum.entries())) {
    pieces[piece].push_back({row, column, value});
  }
  const SparseMatrix transposed = transpose(basis);
  std::vector<Entry> result;
  for (int k = 0; k < std::ssize(pieces); ++k) {
    const SparseMatrix piece = SparseMatrix::from_triplets(basis.rows, basis.rows, pieces[k]);
    const std::vector<Triplet> changed = triplets_of(product(transposed, product(piece, basis)));
    std::vector<double> roots(basis.columns);
    for (const auto& [row, column, value] : changed) {
      if (row == column) roots[row] = std::sqrt(std::abs(value));
    }
    for (const auto& [row, column, value] : changed) {
      if (column <= row && std::abs(value) > kCancelled * roots[row] * roots[column]) {
        result.push_back({row, column, k, value});
      }
    }
  }
  return result;
}

// Whether elements meet only their nearest two, but for the few entries that close a ring.
bool is_chain(const SparseMatrix& pattern) {
  const auto is_far = [](const Triplet& entry) { return entry.row - entry.column > 2; };
  return std::ranges::count_if(triplets_of(pattern), is_far) <= 3;
}

}  // namespace

// The constraints cost in proportion to the square of their number. The basis costs little on a
// chain or a short factor, but on a large map it makes the factor several times heavier, and ten
// times if the copies are coupled.
bool pays_to_absorb(const TermLayout& layout, int copies, bool independent) {
  constexpr int kFewConstraints = 24;
  constexpr int kManyConstraints = 128;
  const double count = static_cast<double>(layout.constraints.rows) * copies;
  if (count <= kFewConstraints) return false;
  return layout.size() <= copies ||
         (independent && (count > kManyConstraints || is_chain(layout.pattern)));
}

WeightedSum absorb_constraints(WeightedSum sum, const std::vector<bool>& kept) {
  TermLayout& layout = sum.layout;
  const SparseMatrix& constraints = layout.constraints;
  std::map<int, std::vector<int>> groups;  // by the first node of their support
  std::vector<bool> absorbed(layout.size());
  std::vector<Triplet> selection;
  for (int row = 0; row < constraints.rows; ++row) {
    if (!kept.empty() && kept[row]) {
      selection.push_back({static_cast<int>(selection.size()), row, 1});
      continue;
    }
    groups[constraints.indices[constraints.starts[row]]].push_back(row);
    for (int at = constraints.starts[row]; at < constraints.starts[row + 1]; ++at) {
      absorbed[constraints.indices[at]] = true;
    }
  }
  if (groups.empty()) return sum;

  BasisBuilder builder(layout);
  std::vector<int> columns(layout.size());
  for (int node = 0; node < layout.size(); ++node) {
    if (!absorbed[node]) columns[node] = builder.keep(node);
  }
  for (const auto& [first, group] : groups) builder.absorb(group);
  const SparseMatrix basis = builder.basis();

  WeightedSum changed(basis.columns, sum.pieces.columns, entries_in_basis(sum, basis));
  const SparseMatrix select =
      SparseMatrix::from_triplets(static_cast<int>(selection.size()), constraints.rows, selection);
  layout.constraints = product(product(select, constraints), basis);
  layout.effects = product(layout.effects, basis);
  std::erase_if(layout.pins, [&](int pin) { return absorbed[pin]; });
  for (int& pin : layout.pins) pin = columns[pin];
  layout.pattern = std::move(changed.layout.pattern);
  sum.pieces = std::move(changed.pieces);
  return sum;
}

}  // namespace filbert::terms
