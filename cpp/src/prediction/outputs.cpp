#include "prediction/outputs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "filbert/errors.h"
#include "latent/families/cox.h"
#include "latent/families/levels.h"
#include "latent/undetermined.h"
#include "support/interval.h"
#include "support/text.h"

namespace filbert {
namespace {

PredictionRows rows_for(PredictOptions::Kind kind, PredictionRows rows) {
  if (kind == PredictOptions::Kind::kRate) rows.exposure = rows.trials = {};
  return rows;
}

void require_determined_rows(const DrawSet& draws, const RowSources& rows) {
  const std::vector<std::string>& names = draws.design().coefficient_names();
  const Undetermined undetermined(draws.undetermined(), names.size());
  for (const EtaSource& source : rows.sources) {
    if (undetermined.size() == 0 || source.term != EtaSource::kCoefficients) continue;
    for (int row = 0; row < rows.rows(); ++row) {
      if (const int needed = undetermined.needed_by(*source.matrix, row, source.first_coefficient);
          needed >= 0)
        throw InputError(undetermined_message(text("The row at position ", row), names[needed]));
    }
  }
}

int place_of_predictor(const ModelPart& part, int predictors, const std::string& parameter) {
  const auto place = std::ranges::find(part.predictors, parameter, &ModelPredictor::name) -
                     part.predictors.begin();
  if (place >= predictors) throw InputError(text("'", parameter, "' has no predictor."));
  return static_cast<int>(place);
}

int place_of_level(const FamilyTraits& traits, const std::string& level) {
  const auto found = std::ranges::find(traits.levels, level);
  if (found == traits.levels.end())
    throw InputError(text("The response has no level '", level, "'."));
  return static_cast<int>(found - traits.levels.begin());
}

}  // namespace

Outputs::Outputs(const DrawSet& draws, const PredictionRows& rows, const PredictOptions& options)
    : options_(options),
      rows_(rows_for(options.kind, rows)),
      predictor_(draws, {draws.design(), rows_}, options.run),
      family_(draws, rows.part),
      strata_(draws, predictor_, rows_, options),
      grouped_(!options.groups.empty() || !options.weights.empty() || options.average),
      size_(grouped_ ? count_groups(options, predictor_.rows()) : predictor_.rows()) {
  require_determined_rows(draws, predictor_.sources());
  if (!options.scores.empty() && options.scores.size() != family_.family().traits().levels.size())
    throw InputError("scores must have a value for each level of the response.");
  if (options.kind == PredictOptions::Kind::kLink && !options.of.empty())
    of_ = place_of_predictor(draws.design().spec().parts[rows.part],
                             predictor_.sources().predictors(), options.of);
  if (options.kind == PredictOptions::Kind::kRate && as_cox(family_.family()) != nullptr)
    throw InputError("A Cox model has no rate. Its link is the log hazard ratio.");
  if (!std::isfinite(options.time)) throw InputError("The time must be a finite number.");
  if (options.kind == PredictOptions::Kind::kParameter) of_ = family_.place_of(options.of);
  if (options.kind == PredictOptions::Kind::kProbability)
    of_ = place_of_level(family_.family().traits(), options.of);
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

// Calls convert(first, eta, parameters, out) for runs of the tile's rows, at each draw.
template <typename Convert>
void Outputs::by_family(const Tile& tile, const Convert& convert) const {
  tile.transform([&](int draw, ConstColumns predictors, std::span<double> out) {
    family_.for_runs(draw, predictors, [&](std::size_t first, std::size_t count, auto parameters) {
      convert(first, predictors[0].subspan(first, count), parameters, out.subspan(first, count));
    });
  });
}

void Outputs::convert(const Tile& tile) const {
  if (strata_.convert(tile)) return;
  using Values = std::span<const double>;
  using Out = std::span<double>;
  const Family& family = family_.family();
  const std::vector<double> trials = tile.pick(rows_.trials);
  switch (options_.kind) {
    case PredictOptions::Kind::kLink:
      for (int k = 0; of_ > 0 && k < tile.size(); ++k)
        std::ranges::copy(tile.of_row(k, of_), tile.of_row(k).begin());
      return;
    case PredictOptions::Kind::kMean:
    case PredictOptions::Kind::kRate:
      return by_family(tile, [&](std::size_t first, Values eta, Values parameters, Out out) {
        family.mean(eta, std::span(trials).subspan(first, eta.size()), parameters, out);
      });
    case PredictOptions::Kind::kSurvival:
      return by_family(tile, [&](std::size_t first, Values eta, Values parameters, Out out) {
        family.survival(options_.time, eta, std::span(trials).subspan(first, eta.size()),
                        parameters, out);
      });
    case PredictOptions::Kind::kParameter:
      return by_family(tile, [&](std::size_t, Values, Values parameters, Out out) {
        std::ranges::fill(out, parameters[of_]);
      });
    case PredictOptions::Kind::kProbability:
      return by_family(tile, [&, levels = with_levels(family)](std::size_t, Values eta,
                                                               Values parameters, Out out) {
        std::array<double, kMostLevels> shares;
        for (std::size_t k = 0; k < eta.size(); ++k) {
          levels->probabilities(eta[k], parameters, std::span(shares).first(levels->size()));
          out[k] = shares[of_];
        }
      });
    case PredictOptions::Kind::kResponse:
      break;
  }
  std::vector<Random> streams;
  const auto of_part = static_cast<std::uint64_t>(rows_.part) << 32U;
  for (const int row : tile.rows)
    streams.push_back(noise_stream(options_.run.seed, Noise::kResponses, of_part + row));
  by_family(tile, [&](std::size_t first, Values eta, Values parameters, Out out) {
    for (std::size_t k = 0; k < eta.size(); ++k) {
      out[k] = family.simulate(eta[k], trials[first + k], parameters, streams[first + k]);
      if (!options_.scores.empty()) out[k] = options_.scores[static_cast<std::size_t>(out[k])];
    }
  });
}

Summary summarise_output(std::span<double> draws, double level) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  std::size_t infinite = 0;
  for (const double value : draws) infinite += std::abs(value) <= kLargest ? 0 : 1;
  if (infinite == 0 && draws.size() > 1) return summarise_draws(draws, level);
  double sum = 0;
  for (const double value : draws) sum += value;
  if (std::isnan(sum)) {
    throw FitError("A prediction overflows. Check that the new data are in the fitted units.");
  }
  std::ranges::sort(draws);
  const auto quantile = [&](double p) {
    return draws[std::lround(p * static_cast<double>(draws.size() - 1))];
  };
  const Interval interval(level);
  return {.mean = sum,
          .sd = draws.front() == draws.back() ? 0 : std::abs(sum),
          .lower = quantile(interval.lower),
          .median = quantile(0.5),
          .upper = quantile(interval.upper)};
}

}  // namespace filbert
