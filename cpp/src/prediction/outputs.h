#pragma once

#include <span>

#include "filbert/predict.h"
#include "prediction/dependent/stratum_outputs.h"
#include "prediction/draw_set.h"
#include "prediction/family_values.h"
#include "prediction/group_sums.h"
#include "prediction/predictor.h"

namespace filbert {

// The draws of every output of a prediction: a row, or a group of them.
class Outputs {
 public:
  // It refers to `draws`, to `options` and to what `rows` refers to.
  Outputs(const DrawSet& draws, const PredictionRows& rows, const PredictOptions& options);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool grouped() const { return grouped_; }

  void send(const OutputSink& sink);
  // Sends some rows on their own, without weights, even if the outputs are groups.
  void send_rows(std::span<const int> rows, const OutputSink& sink);

 private:
  // From the linear predictor to the kind that is wanted.
  void convert(const Tile& tile) const;
  template <typename Convert>
  void by_family(const Tile& tile, const Convert& convert) const;

  const PredictOptions& options_;
  PredictionRows rows_;
  Predictor predictor_;
  FamilyValues family_;
  StratumOutputs strata_;
  int of_ = 0;  // the place of the predictor, parameter or level that is wanted
  bool grouped_;
  int size_;
};

// Reorders the draws. Infinite ones are possible: the link at an exposure of 0, or a mean that
// overflows.
Summary summarise_output(std::span<double> draws, double level = kDefaultLevel);

}  // namespace filbert
