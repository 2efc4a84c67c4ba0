#include "filbert/predict.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "prediction/draw_set.h"
#include "prediction/outputs.h"
#include "prediction/ruled_means.h"
#include "support/interval.h"

namespace filbert {
namespace {

// The estimates are predicted twice over. Only a row with new levels, which are drawn afresh
// each time, has two different values.
void plug_in_estimates(const Design& design, const Approximation& estimates,
                       const PredictionRows& rows, PredictOptions options,
                       std::span<Summary> summary, std::span<double> pulls) {
  const auto twice = [](const std::vector<double>& values) {
    std::vector<double> result = values;
    result.insert(result.end(), values.begin(), values.end());
    return result;
  };
  const Draws pair{
      1, 2, 1, twice(estimates.coefficients), twice(estimates.parameters), twice(estimates.latent),
      {}};
  if (!options.scores.empty()) return;  // no mean is known in these
  if (options.kind == PredictOptions::Kind::kResponse) options.kind = PredictOptions::Kind::kMean;
  const DrawSet draws(design, pair);
  Outputs(draws, rows, options).send([&](int output, std::span<double> values) {
    if (values[0] != values[1]) return;
    summary[output].mean = values[0];
    pulls[output] = 0;
  });
}

// Without noise, a fitted row's draws differ only by rounding.
void ignore_rounding(std::span<const Summary> summary, std::span<double> pulls) {
  constexpr double kRounding = 1e-11;
  std::vector<double> sizes;
  for (const Summary& own : summary) sizes.push_back(std::abs(own.median));
  if (sizes.empty()) return;
  std::ranges::nth_element(sizes, sizes.begin() + std::ssize(sizes) / 2);
  for (std::size_t k = 0; k < pulls.size(); ++k) {
    if (pulls[k] < kRounding * std::max(sizes[sizes.size() / 2], std::abs(summary[k].median)))
      pulls[k] = 0;
  }
}

}  // namespace

Prediction predict(const Design& design, const Fit& fit, const Draws& draws,
                   const PredictionRows& rows, const PredictOptions& options) {
  if (options.above && std::isnan(*options.above)) throw InputError("above must be a number.");
  const bool other_level = !Interval(options.level).is_default();
  const DrawSet chosen(design, draws, options.draws);
  Outputs outputs(chosen, rows, options);
  Prediction result{std::vector<Summary>(outputs.size()),
                    std::vector<double>(options.above ? outputs.size() : 0),
                    {}};
  std::vector<double> pulls(outputs.size());
  outputs.send([&](int output, std::span<double> values) {
    result.summary[output] = summarise_output(values);
    pulls[output] = pull_of_few_draws(values, result.summary[output]);
    if (other_level) copy_limits(summarise_output(values, options.level), result.summary[output]);
    if (!options.above) return;
    const auto count = std::ranges::count_if(
        values, [limit = *options.above](double value) { return value > limit; });
    result.above[output] = static_cast<double>(count) / chosen.size();
  });
  if (fit.method == Method::kMl && !outputs.grouped())
    plug_in_estimates(design, fit.approximation, rows, options, result.summary, pulls);
  ignore_rounding(result.summary, pulls);
  result.ruled = trace_ruled_means(chosen, rows, options, std::move(pulls));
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
