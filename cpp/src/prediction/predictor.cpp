#include "prediction/predictor.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "filbert/memory.h"
#include "support/parallel.h"

namespace filbert {
namespace {

constexpr int kTableValues = 1 << 25;  // 256 MiB
constexpr int kTileValues = 1 << 17;   // 1 MiB, which stays in the cache

}  // namespace

std::vector<double> Tile::pick(std::span<const double> by_row) const {
  std::vector<double> picked(rows.size(), 1);
  if (!by_row.empty())
    std::ranges::transform(rows, picked.begin(), [&](int row) { return by_row[row]; });
  return picked;
}

Predictor::Predictor(const DrawSet& draws, RowSources rows, const RunOptions& run)
    : draws_(draws),
      rows_(std::move(rows)),
      seed_(run.seed),
      threads_(resolve_threads(run.threads)),
      progress_(run.progress) {
  for (const EtaSource& source : sources_) {
    places_.push_back({std::vector<int>(source.matrix->columns, -1), {}});
  }
}

std::vector<int> Predictor::local_order() const {
  const SparseMatrix& widest = *std::ranges::max_element(sources_, {}, [](const EtaSource& source) {
                                  return source.matrix->columns;
                                })->matrix;
  std::vector<int> order(rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int row) {
    return widest.starts[row] == widest.starts[row + 1]
               ? 0
               : widest.indices[widest.starts[row + 1] - 1];
  });
  return order;
}

// Gives places to the columns of as many rows as the table has room for, and returns their number.
std::size_t Predictor::plan_table(std::span<const int> order) {
  for (Places& places : places_) {
    for (const int column : places.columns) places.of_column[column] = -1;
    places.columns.clear();
  }
  const int room = std::max(1, kTableValues / draws_.size());
  int used = 0;
  std::size_t taken = 0;
  for (; taken < order.size() && used < room; ++taken) {
    for (std::size_t k = 0; k < sources_.size(); ++k) {
      const SparseMatrix& matrix = *sources_[k].matrix;
      for (int at = matrix.starts[order[taken]]; at < matrix.starts[order[taken] + 1]; ++at) {
        int& place = places_[k].of_column[matrix.indices[at]];
        if (place >= 0) continue;
        place = used++;
        places_[k].columns.push_back(matrix.indices[at]);
      }
    }
  }
  const std::size_t values = static_cast<std::size_t>(used) * draws_.size();
  if (values > table_.size()) {
    table_ = std::vector<double>();  // freed first, so that two never coexist
    require_memory(8.0 * static_cast<double>(values), "The draws behind a prediction");
    table_.resize(values);
  }
  return taken;
}

void Predictor::fill_table() {
  const std::size_t count = draws_.size();
  for (std::size_t k = 0; k < sources_.size(); ++k) {
    const Places& places = places_[k];
    if (places.columns.empty()) continue;
    const auto make_worker = [&] { return SourceValues(draws_, sources_[k], seed_); };
    draws_.for_each(progress_, threads_, make_worker, [&](SourceValues& worker, int draw) {
      const auto values = worker.at(draw);
      for (const int column : places.columns)
        table_[places.of_column[column] * count + draw] = values[column];
      progress_.advance(0);
    });
  }
}

void Predictor::fill_row(const Tile& tile, int place) const {
  const int row = tile.rows[place];
  for (int predictor = 0; const auto offset : rows_.offsets) {
    const bool exposed = predictor == 0 && !rows_.exposure.empty();
    std::ranges::fill(
        tile.of_row(place, predictor++),
        (offset.empty() ? 0 : offset[row]) + (exposed ? std::log(rows_.exposure[row]) : 0));
  }
  for (std::size_t k = 0; k < sources_.size(); ++k) {
    const SparseMatrix& matrix = *sources_[k].matrix;
    const std::span<double> eta = tile.of_row(place, sources_[k].predictor);
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at) {
      const double factor = matrix.values[at];
      const double* values = &table_[places_[k].of_column[matrix.indices[at]] * eta.size()];
      for (std::size_t draw = 0; draw < eta.size(); ++draw) eta[draw] += factor * values[draw];
    }
  }
}

void Predictor::sweep(std::span<const int> order, const std::function<void(const Tile&)>& visit,
                      const std::function<void(int tiles)>& end_round) {
  const int count = draws_.size();
  const std::size_t tile_rows = std::clamp(kTileValues / count, 1, kFamilyBlock);
  std::vector<std::vector<double>> buffers(worker_count(kTilesInRound, threads_));
  progress_.begin("rows", std::ssize(order));
  for (std::size_t ready = 0; !order.empty();) {
    if (ready == 0) {
      ready = plan_table(order);
      fill_table();
    }
    const auto round = order.first(std::min(ready, tile_rows * kTilesInRound));
    const int tiles = static_cast<int>((round.size() + tile_rows - 1) / tile_rows);
    progress_.run(tiles, threads_, [&](std::int64_t slot, int worker) {
      const auto rest = round.subspan(slot * tile_rows);
      const auto rows = rest.first(std::min(tile_rows, rest.size()));
      buffers[worker].resize(rows.size() * count * rows_.predictors());
      const Tile tile{rows, count, rows_.predictors(), buffers[worker], static_cast<int>(slot)};
      for (int k = 0; k < tile.size(); ++k) fill_row(tile, k);
      visit(tile);
      progress_.advance(tile.size());
    });
    if (end_round) end_round(tiles);
    order = order.subspan(round.size());
    ready -= round.size();
  }
}

}  // namespace filbert
