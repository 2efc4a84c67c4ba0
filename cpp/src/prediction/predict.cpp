#include "filbert/predict.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "prediction/draw_set.h"
#include "prediction/group_sums.h"
#include "prediction/predictor.h"

namespace filbert {
namespace {

using PredictionKind = PredictOptions::Kind;

PredictionRows rows_for(PredictionKind kind, PredictionRows rows) {
  if (kind == PredictionKind::kRate) rows.exposure = rows.trials = {};
  return rows;
}

// The draws of every output: a row, or a group of them.
class Outputs {
 public:
  Outputs(const DrawSet& draws, const PredictionRows& rows, const PredictOptions& options)
      : draws_(draws),
        options_(options),
        rows_(rows_for(options.kind, rows)),
        predictor_(draws, rows_, options.run),
        grouped_(!options.groups.empty() || !options.weights.empty() || options.average),
        size_(grouped_ ? count_groups(options, predictor_.rows()) : predictor_.rows()) {}

  [[nodiscard]] int size() const { return size_; }

  void send(const OutputSink& sink) {
    std::vector<int> order = predictor_.local_order();
    if (!grouped_) {
      predictor_.sweep(order, [&](const Tile& tile) {
        convert(tile);
        for (int k = 0; k < tile.size(); ++k) sink(tile.rows[k], tile.of_row(k));
      });
      return;
    }
    std::ranges::stable_sort(order, {}, [&](int row) { return options_.groups[row]; });
    GroupSums sums(options_, size_, sink);
    const auto add = [&](const Tile& tile) {
      convert(tile);
      sums.add(tile);
    };
    predictor_.sweep(order, add, [&](int tiles) { sums.end_round(tiles); });
    sums.finish();
  }

 private:
  // From the linear predictor to the kind that is wanted.
  void convert(const Tile& tile) const {
    if (options_.kind == PredictionKind::kLink) return;
    const Family& family = *draws_.design().spec().family;
    const std::vector<double> trials = tile.pick(rows_.trials);
    if (options_.kind != PredictionKind::kResponse) {
      tile.transform([&](int draw, std::span<const double> eta, std::span<double> mean) {
        family.mean(eta, trials, draws_.family_parameters(draw), mean);
      });
      return;
    }
    std::vector<Random> streams;
    for (const int row : tile.rows)
      streams.push_back(noise_stream(options_.run.seed, Noise::kResponses, row));
    tile.transform([&](int draw, std::span<const double> eta, std::span<double> response) {
      const auto parameters = draws_.family_parameters(draw);
      for (std::size_t k = 0; k < eta.size(); ++k) {
        response[k] = family.simulate(eta[k], trials[k], parameters, streams[k]);
      }
    });
  }

  const DrawSet& draws_;
  const PredictOptions& options_;
  PredictionRows rows_;
  Predictor predictor_;
  bool grouped_;
  int size_;
};

// Infinite draws are possible: the link at an exposure of 0, or a mean that overflows.
Summary summarise_output(std::span<double> draws) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  std::size_t infinite = 0;
  for (const double value : draws) infinite += std::abs(value) <= kLargest ? 0 : 1;
  if (infinite == 0 && draws.size() > 1) return summarise_draws(draws);
  double sum = 0;
  for (const double value : draws) sum += value;
  if (std::isnan(sum)) {
    throw FitError("A prediction overflows. Check that the new data are in the fitted units.");
  }
  std::ranges::sort(draws);
  const auto quantile = [&](double p) {
    return draws[std::lround(p * static_cast<double>(draws.size() - 1))];
  };
  return {.mean = sum,
          .sd = draws.front() == draws.back() ? 0 : std::abs(sum),
          .lower = quantile(0.025),
          .median = quantile(0.5),
          .upper = quantile(0.975)};
}

// The estimates are predicted twice over. Only an output with new levels, which are drawn afresh
// each time, has two different values.
void plug_in_estimates(const Design& design, const Approximation& estimates,
                       const PredictionRows& rows, PredictOptions options,
                       std::span<Summary> summary) {
  const auto twice = [](const std::vector<double>& values) {
    std::vector<double> result = values;
    result.insert(result.end(), values.begin(), values.end());
    return result;
  };
  const Draws pair{
      1, 2, 1, twice(estimates.coefficients), twice(estimates.parameters), twice(estimates.latent)};
  if (options.kind == PredictionKind::kResponse) options.kind = PredictionKind::kMean;
  const DrawSet draws(design, pair);
  Outputs(draws, rows, options).send([&](int output, std::span<double> values) {
    if (values[0] == values[1]) summary[output].mean = values[0];
  });
}

}  // namespace

Prediction predict(const Design& design, const Fit& fit, const Draws& draws,
                   const PredictionRows& rows, const PredictOptions& options) {
  if (options.above && std::isnan(*options.above)) throw InputError("above must be a number.");
  const DrawSet chosen(design, draws, options.draws);
  Outputs outputs(chosen, rows, options);
  Prediction result{std::vector<Summary>(outputs.size()),
                    std::vector<double>(options.above ? outputs.size() : 0)};
  outputs.send([&](int output, std::span<double> values) {
    result.summary[output] = summarise_output(values);
    if (!options.above) return;
    const auto count = std::ranges::count_if(
        values, [limit = *options.above](double value) { return value > limit; });
    result.above[output] = static_cast<double>(count) / chosen.size();
  });
  if (fit.method == Method::kMl)
    plug_in_estimates(design, fit.approximation, rows, options, result.summary);
  return result;
}

std::vector<double> predict_draws(const Design& design, const Draws& draws,
                                  const PredictionRows& rows, const PredictOptions& options) {
  const DrawSet chosen(design, draws, options.draws);
  Outputs outputs(chosen, rows, options);
  require_memory(8.0 * outputs.size() * chosen.size(), "The array of predicted draws");
  std::vector<double> result(static_cast<std::size_t>(outputs.size()) * chosen.size());
  outputs.send([&](int output, std::span<double> values) {
    std::ranges::copy(values, &result[output * values.size()]);
  });
  return result;
}

}  // namespace filbert
