#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "filbert/fit.h"
#include "filbert/model.h"
#include "filbert/run_options.h"
#include "filbert/summary.h"

// Prediction from joint draws: Fit::draws, or those of make_draws. Only draws that have their
// latent vector are used. Rows are worked through in pieces, so memory does not grow with rows
// times draws.

namespace filbert {

struct PredictionTerm {
  int term = 0;  // its position in ModelSpec::terms, or after those in `shared`
  const SparseMatrix* design = nullptr;  // rows by the effects of the extended term; null if fitted
  NewLevels levels;
};

// For one of the predictors after a part's first.
struct FurtherRows {
  const SparseMatrix* fixed = nullptr;  // its own columns of X; null for the fitted ones
  std::span<const double> offset;
};

// The rows to predict. It refers to its matrices and arrays, which must outlive it.
struct PredictionRows {
  const SparseMatrix* fixed = nullptr;  // X; null for the fitted one
  std::vector<PredictionTerm> terms;    // a term that is not here is left out, with its lines
  std::span<const double> offset;       // each of these three may be empty
  std::span<const double> exposure;     //
  std::span<const double> trials;
  // In the order of ModelPart::predictors. An ordinal response needs none.
  std::vector<FurtherRows> further = {};  // NOLINT(readability-redundant-member-init): optional
  int part = 0;                           // of a joint model
  // For the mean or response of a model with strata, which are given each stratum's total.
  std::span<const int> strata = {};        // NOLINT(readability-redundant-member-init): optional
  std::span<const double> responses = {};  // NOLINT(readability-redundant-member-init): optional
};

// The model's own rows, with every term.
PredictionRows fitted_rows(const Model& model, int part = 0);

struct PredictOptions {
  enum class Kind : std::uint8_t {
    kLink,         // eta with its offset and log exposure, or the predictor of the parameter `of`
    kMean,         // E[y]
    kRate,         // E[y] at an exposure of 1 and one trial
    kResponse,     // a simulated y
    kParameter,    // the family's parameter `of`
    kProbability,  // of the response's level `of`
    kSurvival,     // P(y > `time`)
  };

  Kind kind = Kind::kMean;
  // With a group for each row, counted from 0, the outputs are the groups and not the rows: the sum
  // of weight times value within each draw.
  std::span<const int> groups;
  std::span<const double> weights;  // empty means 1
  bool average = false;             // divide each group's sum by its total weight
  std::optional<double> above;
  std::optional<int> draws;  // use only this many of each chain, evenly spaced
  RunOptions run;
  // NOLINTBEGIN(readability-redundant-member-init): optional
  std::string of = {};
  std::vector<double> scores = {};  // what a simulated level counts as; by default its position
  // NOLINTEND(readability-redundant-member-init)
  double time = 0;
  double level = kDefaultLevel;  // of the intervals
};

// Means that a few extreme draws decide, as they can far outside the data. They are not to be used.
struct RuledMeans {
  std::vector<int> outputs;       // the worst first
  std::vector<int> rows;          // those outputs, or the rows that rule those groups; likewise
  std::vector<int> terms;         // the terms that make the worst rows so uncertain
  std::vector<int> coefficients;  // and the columns of X that do
};

struct Prediction {
  std::vector<Summary> summary;  // for each output
  std::vector<double> above;     // the probability of exceeding PredictOptions::above, if it is set
  RuledMeans ruled;
};

// For a fit by kMl, the mean of a row without new levels is its value at the estimates. That of
// a group is over the draws, since the estimates are biased for a sum.
Prediction predict(const Design& design, const Fit& fit, const Draws& draws,
                   const PredictionRows& rows, const PredictOptions& options = {});

// By output, chain and draw.
std::vector<double> predict_draws(const Design& design, const Draws& draws,
                                  const PredictionRows& rows, const PredictOptions& options = {});

}  // namespace filbert
