#include "sparse/ordering.h"

#include <Eigen/OrderingMethods>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <future>
#include <numeric>
#include <optional>
#include <thread>
#include <utility>

#include "filbert/cancellation.h"
#include "filbert/errors.h"
#include "sparse/elimination.h"

// Nodes fall in three classes, which are eliminated in turn. Leaves make no fill. The core goes to
// the ordering methods. Hubs have so many neighbours that they would make those methods quadratic.

namespace filbert {
namespace {

// Nested dissection takes about as long as this many flops for each edge in each of 50 factors.
constexpr double kFlopsToRepayAnEdge = 1000;
constexpr double kFlopsToRepayACall = 1e7;

std::vector<int> all_nodes(const SparseMatrix& graph) {
  std::vector<int> nodes(graph.rows);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

std::vector<int> minimum_degree_order(const SparseMatrix& graph) {
  Eigen::SparseMatrix<float> lower(graph.rows, graph.rows);
  lower.reserve(graph.entries() / 2 + graph.rows);
  for (int node = 0; node < graph.rows; ++node) {
    lower.startVec(node);
    lower.insertBackByOuterInnerUnordered(node, node) = 1;
    for (const int other : neighbours(graph, node)) {
      if (other > node) lower.insertBackByOuterInnerUnordered(node, other) = 1;
    }
  }
  lower.finalize();
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(lower.selfadjointView<Eigen::Lower>(), order);
  return {order.indices().data(), order.indices().data() + graph.rows};
}

// Eigen's ordering cannot be stopped. So a large one has a thread and a graph of its own, and is
// left to finish unheeded if the work is cancelled.
std::vector<int> cancellable_minimum_degree_order(const SparseMatrix& graph) {
  constexpr int kMostEntriesInPlace = 500'000;
  if (graph.entries() <= kMostEntriesInPlace) return minimum_degree_order(graph);
  std::packaged_task<std::vector<int>()> task([graph] { return minimum_degree_order(graph); });
  std::future<std::vector<int>> order = task.get_future();
  std::thread(std::move(task)).detach();
  while (order.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    stop_if_cancelled();
  }
  return order.get();
}

std::vector<int> best_order(SparseMatrix graph, const Ordering& proposal) {
  if (graph.entries() == 0) return all_nodes(graph);
  std::vector<int> order = cancellable_minimum_degree_order(graph);
  if (!proposal) return order;
  const double flops = eliminate(graph, order).flops;
  if (flops < kFlopsToRepayACall + kFlopsToRepayAnEdge * graph.entries()) return order;

  graph.values.assign(graph.indices.size(), 1.0);
  std::vector<int> proposed = proposal(graph);
  std::vector<int> sorted = proposed;
  std::ranges::sort(sorted);
  if (sorted != all_nodes(graph)) throw InputError("An ordering must name each node once.");
  return eliminate(graph, proposed).flops < flops ? proposed : order;
}

// Removes nodes with at most one neighbour until none is left. Their degrees become -1.
std::vector<int> strip_leaves(const SparseMatrix& graph, std::vector<int>& degrees) {
  std::vector<int> leaves;
  for (int node = 0; node < graph.rows; ++node) {
    if (degrees[node] <= 1) leaves.push_back(node);
  }
  for (std::size_t next = 0; next < leaves.size(); ++next) {
    degrees[leaves[next]] = -1;
    for (const int other : neighbours(graph, leaves[next])) {
      if (degrees[other] == -1) continue;
      if (--degrees[other] == 1) leaves.push_back(other);
    }
  }
  return leaves;
}

// The degree above which a node is a hub. Minimum degree orders better the more nodes it sees, but
// it may take the sum of their squared degrees in time.
double hub_degree(std::vector<int> degrees) {
  std::erase(degrees, -1);
  if (degrees.empty()) return 0;
  const auto middle = degrees.begin() + std::ssize(degrees) / 2;
  std::ranges::nth_element(degrees, middle);
  const double strict = std::max(128.0, 3.0 * *middle);
  const double lenient = std::max(strict, 10 * std::sqrt(static_cast<double>(degrees.size())));
  double excess_time = 0;
  for (const double degree : degrees) {
    if (degree <= lenient) excess_time += degree * (degree - strict);
  }
  // Hiding nodes can multiply the fill, so a larger graph, whose factors cost more, waits longer.
  return excess_time > 1e8 + 3e3 * static_cast<double>(degrees.size()) ? strict : lenient;
}

// Each node's position in `members`, or -1.
std::vector<int> positions_in(const std::vector<int>& members, int size) {
  std::vector<int> positions(size, -1);
  for (int i = 0; i < std::ssize(members); ++i) positions[members[i]] = i;
  return positions;
}

SparseMatrix subgraph(const SparseMatrix& graph, const std::vector<int>& members) {
  const std::vector<int> positions = positions_in(members, graph.rows);
  SparseMatrix result;
  result.rows = result.columns = static_cast<int>(members.size());
  for (const int node : members) {
    for (const int other : neighbours(graph, node)) {
      if (positions[other] != -1) result.indices.push_back(positions[other]);
    }
    result.starts.push_back(static_cast<int>(result.indices.size()));
  }
  return result;
}

// Eliminating a connected part of the core joins all the hubs that it touches.
struct HubCliques {
  std::vector<int> clique_of;  // for each node of the core
  std::vector<std::vector<int>> members;

  HubCliques(const SparseMatrix& graph, const std::vector<int>& core,
             const std::vector<int>& hub_of)
      : clique_of(graph.rows, -1) {
    std::vector<int> pending;
    std::vector<int> seen_in(graph.rows, -1);
    for (const int start : core) {
      if (clique_of[start] != -1) continue;
      const int clique = static_cast<int>(members.size());
      members.emplace_back();
      seen_in[start] = clique;
      for (pending.push_back(start); !pending.empty();) {
        const int node = pending.back();
        pending.pop_back();
        clique_of[node] = clique;
        for (const int other : neighbours(graph, node)) {
          if (std::exchange(seen_in[other], clique) == clique) continue;
          if (hub_of[other] == -1) {
            pending.push_back(other);
          } else {
            members.back().push_back(hub_of[other]);
          }
        }
      }
    }
  }
};

// The graph of the hubs once the core is gone, unless it is too full for its order to matter.
std::optional<SparseMatrix> hub_graph(const SparseMatrix& graph, const std::vector<int>& core,
                                      const std::vector<int>& hubs) {
  const std::vector<int> hub_of = positions_in(hubs, graph.rows);
  const HubCliques cliques(graph, core, hub_of);
  SparseMatrix result;
  result.rows = result.columns = static_cast<int>(hubs.size());
  const double most_entries = std::min(0.5 * result.rows * result.rows, 1e7 + graph.entries());
  std::vector<int> joined_to(hubs.size(), -1);
  std::vector<int> merged_into(cliques.members.size(), -1);
  for (int hub = 0; hub < result.rows; ++hub) {
    stop_if_cancelled();
    const auto join = [&](int other) {
      if (other != hub && std::exchange(joined_to[other], hub) != hub) {
        result.indices.push_back(other);
      }
    };
    for (const int node : neighbours(graph, hubs[hub])) {
      if (std::ssize(result.indices) - result.entries() == result.rows - 1) break;
      if (hub_of[node] != -1) join(hub_of[node]);
      const int clique = cliques.clique_of[node];
      if (clique != -1 && std::exchange(merged_into[clique], hub) != hub) {
        std::ranges::for_each(cliques.members[clique], join);
      }
    }
    if (static_cast<double>(result.indices.size()) > most_entries) return std::nullopt;
    std::sort(result.indices.begin() + result.entries(), result.indices.end());
    result.starts.push_back(static_cast<int>(result.indices.size()));
  }
  return result;
}

}  // namespace

std::vector<int> fill_reducing_order(const SparseMatrix& graph, const Ordering& proposal) {
  std::vector<int> degrees(graph.rows);
  for (int node = 0; node < graph.rows; ++node) {
    degrees[node] = graph.starts[node + 1] - graph.starts[node];
  }
  std::vector<int> order = strip_leaves(graph, degrees);
  const double most = hub_degree(degrees);
  std::vector<int> core;
  std::vector<int> hubs;
  for (int node = 0; node < graph.rows; ++node) {
    if (degrees[node] != -1) (degrees[node] > most ? hubs : core).push_back(node);
  }
  for (const int i : best_order(subgraph(graph, core), proposal)) order.push_back(core[i]);
  if (hubs.empty()) return order;

  std::ranges::stable_sort(hubs, {}, [&](int hub) { return degrees[hub]; });
  if (const std::optional<SparseMatrix> rest = hub_graph(graph, core, hubs)) {
    for (const int i : fill_reducing_order(*rest, proposal)) order.push_back(hubs[i]);
  } else {
    order.insert(order.end(), hubs.begin(), hubs.end());
  }
  return order;
}

}  // namespace filbert
