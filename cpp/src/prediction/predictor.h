#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "filbert/predict.h"
#include "latent/columns.h"
#include "prediction/draw_set.h"
#include "prediction/sources.h"
#include "support/progress.h"

namespace filbert {

// A few rows at every draw. Its values start as the linear predictors, and may be overwritten.
struct Tile {
  std::span<const int> rows;
  int draws;
  int predictors;
  std::span<double> values;  // predictor, row, draw
  int slot;                  // its place in its round

  [[nodiscard]] int size() const { return static_cast<int>(rows.size()); }
  [[nodiscard]] std::span<double> of_row(int k, int predictor = 0) const {
    return values.subspan((predictor * rows.size() + k) * draws, draws);
  }

  // The tile's part of an array with a value for each row, or all ones if that is empty.
  [[nodiscard]] std::vector<double> pick(std::span<const double> by_row) const;

  // Replaces the first predictor's values one draw at a time, as a family wants them:
  // map(draw, predictors, new).
  template <typename Map>
  void transform(const Map& map) const {
    std::vector<double> before(predictors * rows.size());
    std::array<double, kFamilyBlock> after;
    for (int draw = 0; draw < draws; ++draw) {
      for (std::size_t k = 0; k < before.size(); ++k) before[k] = values[k * draws + draw];
      map(draw, ConstColumns(before.data(), rows.size(), rows.size()),
          std::span(after.data(), rows.size()));
      for (int k = 0; k < size(); ++k) of_row(k)[draw] = after[k];
    }
  }
};

// The linear predictors of many rows at many draws, a tile at a time. The draws of the coefficients
// and effects that a stretch of rows needs are first laid side by side, in a table of bounded size.
class Predictor {
 public:
  static constexpr int kTilesInRound = 128;

  // It refers to `draws` and to what `rows` refers to.
  Predictor(const DrawSet& draws, RowSources rows, const RunOptions& run);

  [[nodiscard]] int rows() const { return rows_.rows(); }
  [[nodiscard]] const RowSources& sources() const { return rows_; }
  // Every row, with those that share effects close together, which makes sweep() quicker.
  [[nodiscard]] std::vector<int> local_order() const;

  // Calls `visit`, from several threads, on tiles of consecutive rows of `order`. After each round
  // of tiles it calls `end_round` with their number. Neither depends on the number of threads.
  void sweep(std::span<const int> order, const std::function<void(const Tile&)>& visit,
             const std::function<void(int tiles)>& end_round = {});

 private:
  // Where the table holds each column of one source.
  struct Places {
    std::vector<int> of_column;  // -1 if it does not
    std::vector<int> columns;    // those that it holds
  };

  [[nodiscard]] std::size_t plan_table(std::span<const int> order);
  void fill_table();
  void fill_row(const Tile& tile, int place) const;

  const DrawSet& draws_;
  RowSources rows_;
  const std::vector<EtaSource>& sources_ = rows_.sources;
  std::uint64_t seed_;
  int threads_;
  Progress progress_;
  std::vector<Places> places_;
  std::vector<double> table_;  // place, draw
};

}  // namespace filbert
