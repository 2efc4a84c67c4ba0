#pragma once

#include "filbert/predict.h"
#include "prediction/predictor.h"

namespace filbert {

// Predictions of a model with strata. A mean or a response is given the total of the row's stratum,
// so it needs all of that stratum's rows at once. A rate is exp(eta), of which only ratios count.
class StratumOutputs {
 public:
  StratumOutputs(const DrawSet& draws, Predictor& predictor, const PredictionRows& rows,
                 const PredictOptions& options);

  // From the linear predictor to the kind that is wanted. False if that takes no strata.
  [[nodiscard]] bool convert(const Tile& tile) const;

 private:
  bool is_rate_ = false;
  Matrix table_;  // draw, row
};

}  // namespace filbert
