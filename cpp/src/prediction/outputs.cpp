#include "prediction/outputs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "filbert/errors.h"
#include "latent/undetermined.h"
#include "support/text.h"

namespace filbert {
namespace {

PredictionRows rows_for(PredictOptions::Kind kind, PredictionRows rows) {
  if (kind == PredictOptions::Kind::kRate) rows.exposure = rows.trials = {};
  return rows;
}

void require_determined_rows(const DrawSet& draws, const PredictionRows& rows) {
  const std::vector<std::string>& names = draws.design().coefficient_names();
  const Undetermined undetermined(draws.undetermined(), names.size());
  const SparseMatrix& design = rows.fixed != nullptr ? *rows.fixed : draws.design().spec().fixed;
  for (int row = 0; undetermined.size() > 0 && row < design.rows; ++row) {
    if (const int needed = undetermined.needed_by(design, row); needed >= 0)
      throw InputError(undetermined_message(text("The row at position ", row), names[needed]));
  }
}

}  // namespace

Outputs::Outputs(const DrawSet& draws, const PredictionRows& rows, const PredictOptions& options)
    : draws_(draws),
      options_(options),
      rows_(rows_for(options.kind, rows)),
      predictor_(draws, rows_, options.run),
      grouped_(!options.groups.empty() || !options.weights.empty() || options.average),
      size_(grouped_ ? count_groups(options, predictor_.rows()) : predictor_.rows()) {
  require_determined_rows(draws, rows_);
}

void Outputs::send(const OutputSink& sink) {
  std::vector<int> order = predictor_.local_order();
  if (!grouped_) return send_rows(order, sink);
  std::ranges::stable_sort(order, {}, [&](int row) { return options_.groups[row]; });
  GroupSums sums(options_, size_, sink);
  const auto add = [&](const Tile& tile) {
    convert(tile);
    sums.add(tile);
  };
  predictor_.sweep(order, add, [&](int tiles) { sums.end_round(tiles); });
  sums.finish();
}

void Outputs::send_rows(std::span<const int> rows, const OutputSink& sink) {
  predictor_.sweep(rows, [&](const Tile& tile) {
    convert(tile);
    for (int k = 0; k < tile.size(); ++k) sink(tile.rows[k], tile.of_row(k));
  });
}

void Outputs::convert(const Tile& tile) const {
  if (options_.kind == PredictOptions::Kind::kLink) return;
  const Family& family = *draws_.design().spec().family;
  const std::vector<double> trials = tile.pick(rows_.trials);
  if (options_.kind != PredictOptions::Kind::kResponse) {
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

}  // namespace filbert
