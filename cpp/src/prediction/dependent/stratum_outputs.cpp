#include "prediction/dependent/stratum_outputs.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "latent/strata/conditional_likelihood.h"
#include "support/text.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

// Turns the linear predictors of all rows into their means or responses. One for each worker.
class StratumConverter {
 public:
  StratumConverter(const Family& family, const PredictionRows& rows, const StratumTotals& totals,
                   std::span<const int> unseen)
      : family_(family), rows_(rows), unseen_(unseen), likelihood_(totals) {}

  // With `random` it simulates. A row without a response is not in its stratum's total, and takes
  // the intercept that the others imply.
  void convert(const Vector& predictors, Random* random, Vector& out) {
    const auto eta = as_span(predictors);
    likelihood_.expand(eta);
    random != nullptr ? likelihood_.simulate(eta, *random, as_span(out))
                      : likelihood_.write_means(as_span(out));
    for (const int row : unseen_) {
      const double own = eta[row] + likelihood_.intercept(rows_.strata[row], eta);
      const double trials = rows_.trials.empty() ? 1 : rows_.trials[row];
      if (random != nullptr) {
        out[row] = family_.simulate(own, trials, {}, *random);
      } else {
        family_.mean({&own, 1}, {&trials, 1}, {}, {&out[row], 1});
      }
    }
  }

 private:
  const Family& family_;
  const PredictionRows& rows_;
  std::span<const int> unseen_;
  ConditionalLikelihood likelihood_;
};

// 1 for each row that takes part in its stratum's total.
std::vector<double> counted_rows(const Family& family, const PredictionRows& rows, int count) {
  if (std::ssize(rows.strata) != count || std::ssize(rows.responses) != count) {
    throw InputError(
        "A mean or a response is given the total of its stratum, so each row needs its stratum "
        "and its response. A link or a rate needs neither.");
  }
  std::vector<double> weights(count);
  std::vector<int> bad;
  const char* rule = nullptr;
  for (int row = 0; row < count; ++row) {
    const double trials = rows.trials.empty() ? 1 : rows.trials[row];
    const bool unexposed = !rows.exposure.empty() && rows.exposure[row] == 0;
    if (std::isnan(rows.responses[row]) || trials == 0 || unexposed) continue;
    weights[row] = 1;
    if (const char* broken = family.reject(rows.responses[row], trials)) {
      rule = broken;
      bad.push_back(row);
    }
  }
  if (rule != nullptr) throw RowError("response", text("must be ", rule), bad);
  return weights;
}

}  // namespace

StratumOutputs::StratumOutputs(const DrawSet& draws, Predictor& predictor,
                               const PredictionRows& rows, const PredictOptions& options) {
  using Kind = PredictOptions::Kind;
  const ModelSpec& spec = draws.design().spec();
  is_rate_ = !spec.strata.empty() && options.kind == Kind::kRate;
  if (spec.strata.empty() || (options.kind != Kind::kMean && options.kind != Kind::kResponse))
    return;
  const int count = predictor.rows();
  const std::vector<double> weights = counted_rows(*spec.family, rows, count);
  const StratumTotals totals(*spec.family, StratumRows(rows.strata), {rows.responses, rows.trials},
                             weights);
  std::vector<int> unseen;
  for (int row = 0; row < count; ++row) {
    if (weights[row] == 0) unseen.push_back(row);
  }

  require_memory(8.0 * count * draws.size(), "A prediction given the totals of strata");
  table_.resize(draws.size(), count);
  predictor.sweep(predictor.local_order(), [&](const Tile& tile) {
    for (int k = 0; k < tile.size(); ++k) table_.col(tile.rows[k]) = as_vector(tile.of_row(k));
  });
  Progress progress(options.run.progress);
  draws.for_each(
      progress, resolve_threads(options.run.threads),
      [&] { return StratumConverter(*spec.family, rows, totals, unseen); },
      [&](StratumConverter& converter, int draw) {
        Random random = noise_stream(options.run.seed, Noise::kResponses, draw);
        Vector values(count);
        converter.convert(table_.row(draw), options.kind == Kind::kResponse ? &random : nullptr,
                          values);
        table_.row(draw) = values;
        progress.advance(0);
      });
}

bool StratumOutputs::convert(const Tile& tile) const {
  if (is_rate_) vector_exp(tile.values, tile.values);
  for (int k = 0; table_.size() > 0 && k < tile.size(); ++k)
    as_vector(tile.of_row(k)) = table_.col(tile.rows[k]);
  return is_rate_ || table_.size() > 0;
}

}  // namespace filbert
