#include "tree/row_pass.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>

#include "support/parallel.h"
#include "tree/tile_likelihood.h"

namespace filbert::tree {
namespace {

// Tasks are cut by the data alone, so sums do not depend on the number of threads.
constexpr std::int64_t kTilesInTask = 256;
// The exact likelihood takes as long for so many pairs of a case and a control as another tile
// does.
constexpr std::int64_t kComparisonsInTile = 256;

std::vector<std::span<const Tile>> cut_into_tasks(std::span<const Tile> tiles) {
  std::vector<std::span<const Tile>> tasks;
  std::size_t first = 0;
  std::int64_t load = 0;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    const Tile& tile = tiles[i];
    load += 1 + std::int64_t{tile.cases - 1} * tile.controls() * tile.values.columns /
                    kComparisonsInTile;
    if (load < kTilesInTask && i + 1 < tiles.size()) continue;
    tasks.push_back(tiles.subspan(first, i + 1 - first));
    first = i + 1;
    load = 0;
  }
  return tasks;
}

// Sums in the user's units. The last row of an expansion holds the gradient.
struct RawSums {
  double& value;
  Block expansion;
  Block bound;
};

void set_coefficients(const Problem& problem, const Coefficients& at, int node,
                      TileLikelihood& likelihood) {
  const std::vector<double>& scale = problem.rows.scale();
  for (int i = 0; i < problem.shape.columns(); ++i) {
    likelihood.mean(0, i) = at.mean[node](0, i) / scale[i];
    for (int k = 0; at.uncertain && k <= i; ++k) {
      likelihood.covariance(i, k) = at.covariance[node](i, k) / (scale[i] * scale[k]);
    }
  }
}

void standardize_lower(const Block& matrix, std::span<const double> scale) {
  for (int i = 0; i < matrix.rows; ++i) {
    for (int k = 0; k <= i; ++k) matrix(k, i) = matrix(i, k) /= scale[i] * scale[k];
  }
}

void finish_expansion(const RawSums& sums, std::span<const double> scale, const double* mean) {
  const int d = static_cast<int>(scale.size());
  const Block& expansion = sums.expansion;
  standardize_lower(expansion.corner(d), scale);
  standardize_lower(sums.bound, scale);
  for (int i = 0; i < d; ++i) {
    expansion(i, d) = expansion(d, i) = expansion(d, i) / scale[i] + dot(expansion.row(i), mean, d);
  }
}

}  // namespace

Coefficients::Coefficients(const Problem& problem, bool with_covariance)
    : uncertain(with_covariance),
      mean(problem.tree.size() + 1, 1, problem.shape.columns()),
      covariance(problem.tree.size() + 1, uncertain ? problem.shape.columns() : 0,
                 problem.shape.columns()) {}

RowSums pass_over_rows(const Problem& problem, const Coefficients& at, const Job& job,
                       const std::vector<bool>& skipped) {
  const int d = problem.shape.columns();
  const std::size_t nodes = problem.tree.size();
  const std::vector<std::span<const Tile>> tiles = cut_into_tasks(problem.rows.tiles());
  RowSums sums{0, std::vector<double>(nodes), Blocks(nodes, d + 1, d + 1),
               Blocks(nodes, at.uncertain ? d : 0, d)};
  const auto of_node = [&](int node) {
    return RawSums{sums.value[node], sums.expansion[node], sums.bound[node]};
  };

  // A task's first node may have begun in an earlier task, so its sums are kept apart.
  const std::size_t tasks = tiles.size();
  std::vector<double> first_values(tasks);
  const Blocks first_expansions(tasks, d + 1, d + 1);
  const Blocks first_bounds(tasks, d, d);
  // One for each worker, since a large stratum's workspace takes longer to allocate than to use.
  std::vector<std::unique_ptr<TileLikelihood>> likelihoods(
      worker_count(std::ssize(tiles), job.threads));
  parallel_for(std::ssize(tiles), job.threads, [&](std::int64_t task, int worker) {
    const RawSums first{first_values[task], first_expansions[task], first_bounds[task]};
    const Progress::Employment employment(&job.progress);  // so that a large stratum can be stopped
    auto& own = likelihoods[worker];
    if (!own) own = std::make_unique<TileLikelihood>(problem.shape, at.uncertain);
    TileLikelihood& likelihood = *own;
    int node = -1;
    for (const Tile& tile : tiles[task]) {
      if (!skipped.empty() && skipped[tile.node]) continue;
      job.progress.advance(0);
      if (tile.node != node) set_coefficients(problem, at, node = tile.node, likelihood);
      const RawSums out = node == tiles[task].front().node ? first : of_node(node);
      out.value += likelihood.add_tile(tile, {out.expansion.row(d), out.expansion, out.bound});
    }
  });
  for (std::size_t task = 0; task < tasks; ++task) {
    const RawSums out = of_node(tiles[task].front().node);
    out.value += first_values[task];
    add(out.expansion, first_expansions[task]);
    add(out.bound, first_bounds[task]);
  }

  for (int node = 0; node < problem.tree.size(); ++node) {
    finish_expansion(of_node(node), problem.rows.scale(), at.mean[node].data);
  }
  sums.total = std::accumulate(sums.value.begin(), sums.value.end(), 0.0);
  return sums;
}

void use_bound_as_expansion(const Problem& problem, const Coefficients& at, RowSums& sums) {
  const int d = problem.shape.columns();
  for (int node = 0; node < problem.tree.size(); ++node) {
    const Block expansion = sums.expansion[node];
    const Block bound = sums.bound[node];
    const double* mean = at.mean[node].data;
    for (int i = 0; i < d; ++i) {
      expansion(d, i) += dot(bound.row(i), mean, d) - dot(expansion.row(i), mean, d);
      expansion(i, d) = expansion(d, i);
      std::copy_n(bound.row(i), d, expansion.row(i));
    }
  }
}

}  // namespace filbert::tree
