#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "filbert/fit.h"
#include "inference/results/levels.h"
#include "inference/results/skewed_mixture.h"
#include "inference/results/student.h"
#include "latent/structure.h"
#include "latent/undetermined.h"
#include "support/parallel.h"
#include "support/progress.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr int kEffectBlock = 64;

// Student's t with Satterthwaite's degrees of freedom.
void add_small_sample_test(const SmallSample& small, const Combination& combination,
                           const Interval& interval, Summary& summary) {
  const ContrastError student(small, combination, summary.sd);
  const double error = student.error;
  const double half_width = student_t_quantile(interval.upper, student.df) * error;
  summary.df = student.df;
  summary.lower = summary.mean - half_width;
  summary.upper = summary.mean + half_width;
  summary.p_value = 2 * student_t_cdf(-std::abs(summary.mean) / error, student.df);
}

void require_determined(const Fit& fit, std::span<const double> weights) {
  const Undetermined undetermined(fit.approximation.undetermined, weights.size());
  if (const int needed = undetermined.needed_by(weights); needed >= 0)
    throw InputError(undetermined_message("The contrast", fit.names[needed]));
}

void summarise_effect_draws(const Design::Structure& structure, const Draws& draws, int first,
                            double level, std::span<Summary> result) {
  const std::size_t kept = draws.kept();
  const std::size_t total = draws.chains * kept;
  const std::size_t coefficients = structure.coefficient_names.size();
  const std::size_t latent = structure.latent_size();
  std::vector<double> by_effect(result.size() * total);
  std::vector<double> effects(result.size());
  for (std::size_t draw = 0; draw < total; ++draw) {
    const std::size_t unthinned = (draw / kept * draws.count) + (draw % kept * draws.thinning);
    structure.report_effects(
        first, std::span(draws.latent).subspan(draw * latent, latent),
        std::span(draws.coefficients).subspan(unthinned * coefficients, coefficients), effects);
    for (std::size_t k = 0; k < effects.size(); ++k) by_effect[k * total + draw] = effects[k];
  }
  for (std::size_t k = 0; k < result.size(); ++k)
    result[k] = summarise_draws(std::span(by_effect).subspan(k * total, total), level);
}

}  // namespace

std::vector<Summary> summarise_effects(const Design& design, const Fit& fit, int term,
                                       const RunOptions& run, double level) {
  const Interval interval(level);
  const Design::Structure& structure = design.structure();
  if (term < 0 || term >= structure.term_count())
    throw InputError(text("The model has no term ", term, "."));
  const bool from_draws = fit.effect_marginals.mean.empty();
  if (from_draws && fit.draws.latent.empty() && structure.latent_size() > 0)
    throw InputError("This fit was made without its effects.");
  std::vector<Summary> result(structure.layout(term).effects.rows);
  const std::int64_t blocks = (std::ssize(result) + kEffectBlock - 1) / kEffectBlock;
  Progress progress(run.progress);
  progress.begin("Summarising", blocks);
  progress.run(blocks, resolve_threads(run.threads), [&](std::int64_t block, int) {
    progress.advance();
    const std::size_t start = block * kEffectBlock;
    const auto part = std::span(result).subspan(
        start, std::min<std::size_t>(kEffectBlock, result.size() - start));
    const int first = structure.offsets[term].effects + static_cast<int>(start);
    if (from_draws) return summarise_effect_draws(structure, fit.draws, first, level, part);
    for (std::size_t k = 0; k < part.size(); ++k)
      part[k] = summarise_mixture(fit.effect_marginals, first + k, interval);
  });
  return result;
}

Summary contrast(const Fit& fit, std::span<const double> weights, double level) {
  const Interval interval(level);
  if (weights.size() * weights.size() != fit.covariance.size())
    throw InputError("A contrast needs one weight for each coefficient.");
  require_determined(fit, weights);
  const Combination combination(weights);
  if (fit.method == Method::kNuts || fit.method == Method::kPrior) {
    std::vector<double> values(static_cast<std::size_t>(fit.draws.chains) * fit.draws.count);
    for (std::size_t draw = 0; draw < values.size(); ++draw)
      values[draw] = combination.of(fit.draws.coefficients.data() + draw * weights.size());
    if (fit.method == Method::kPrior) return summarise_draws(values, level);
    return summarise_chains(values, fit.draws.chains, level);
  }

  Summary summary;
  summary.mean = summary.median = combination.of(fit.approximation.coefficients.data());
  summary.sd = std::sqrt(std::max(combination.variance(fit.covariance.data()), 0.0));
  summary.lower = summary.mean - interval.z * summary.sd;
  summary.upper = summary.mean + interval.z * summary.sd;
  if (fit.method == Method::kMl) {
    if (summary.sd > 0) add_small_sample_test(fit.small_sample, combination, interval, summary);
  } else if (combination.used.size() == 1) {
    // Only single coefficients have their skewness recorded.
    const Summary own = skewed_coefficient(fit, combination.used[0], interval);
    const double weight = weights[combination.used[0]];
    summary.median = weight * own.median;
    summary.lower = weight * (weight > 0 ? own.lower : own.upper);
    summary.upper = weight * (weight > 0 ? own.upper : own.lower);
  }
  return summary;
}

}  // namespace filbert
