#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "filbert/predict.h"
#include "prediction/draw_set.h"
#include "prediction/sources.h"
#include "support/progress.h"

namespace filbert {

// A few rows at every draw. Its values start as the linear predictor, and may be overwritten.
struct Tile {
  std::span<const int> rows;
  int draws;
  std::span<double> values;  // row, draw
  int slot;                  // its place in its round

  [[nodiscard]] int size() const { return static_cast<int>(rows.size()); }
  [[nodiscard]] std::span<double> of_row(int k) const {
    return values.subspan(static_cast<std::size_t>(k) * draws, draws);
  }

  // The tile's part of an array with a value for each row, or all ones if that is empty.
  [[nodiscard]] std::vector<double> pick(std::span<const double> by_row) const;

  // Replaces the values one draw at a time, as a family wants them: map(draw, old, new).
  template <typename Map>
  void transform(const Map& map) const {
    std::array<double, kFamilyBlock> before;
    std::array<double, kFamilyBlock> after;
    for (int draw = 0; draw < draws; ++draw) {
      for (int k = 0; k < size(); ++k) before[k] = of_row(k)[draw];
      map(draw, std::span<const double>(before.data(), rows.size()),
          std::span(after.data(), rows.size()));
      for (int k = 0; k < size(); ++k) of_row(k)[draw] = after[k];
    }
  }
};

// The linear predictor of many rows at many draws, a tile at a time. The draws of the coefficients
// and effects that a stretch of rows needs are first laid side by side, in a table of bounded size.
class Predictor {
 public:
  static constexpr int kTilesInRound = 128;

  // It refers to `draws` and to what `rows` refers to.
  Predictor(const DrawSet& draws, const PredictionRows& rows, const RunOptions& run);

  [[nodiscard]] int rows() const { return sources_.front().matrix->rows; }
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
  void fill_row(int row, std::span<double> eta) const;

  const DrawSet& draws_;
  std::vector<EtaSource> sources_;
  std::span<const double> offset_;
  std::span<const double> exposure_;
  std::uint64_t seed_;
  int threads_;
  Progress progress_;
  std::vector<Places> places_;
  std::vector<double> table_;  // place, draw
};

}  // namespace filbert
