#include "inference/results/recorder.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "filbert/memory.h"
#include "support/parallel.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr double kFewestEffectiveDraws = 400;

std::span<double> slot(std::vector<double>& values, std::size_t index, std::size_t size) {
  return std::span(values).subspan(index * size, size);
}

}  // namespace

double fewest_effective(const Summary& summary) {
  return std::fmin(summary.ess_bulk, summary.ess_tail);
}

void allocate_draws(const Design::Structure& structure, const FitOptions& options, int chains,
                    Draws& draws) {
  draws.chains = chains;
  draws.count = options.draws;
  const double latent = options.summarise_effects ? structure.latent_size() : 0;
  const double affordable = std::floor(static_cast<double>(options.latent_bytes) /
                                       (8.0 * chains * std::max(latent, 1.0)));
  draws.thinning =
      static_cast<int>(std::ceil(draws.count / std::clamp<double>(affordable, 1, draws.count)));
  const std::size_t total = static_cast<std::size_t>(chains) * draws.count;
  const auto per_draw = static_cast<double>(
      8 * (structure.coefficient_names.size() + structure.parameters.size() + 16) +
      sizeof(NutsStats));
  require_memory(static_cast<double>(total) * per_draw + 8 * latent * chains * draws.kept(),
                 "The draws");
  draws.coefficients.resize(total * structure.coefficient_names.size());
  draws.parameters.resize(total * structure.parameters.size());
  draws.latent.resize(static_cast<std::size_t>(latent) * chains * draws.kept());
}

void store_draw(const Design::Structure& structure, int chain, int draw,
                std::span<const double> parameters, const Vector& x, Draws& draws) {
  const std::size_t index = static_cast<std::size_t>(chain) * draws.count + draw;
  const auto latent = as_span(x).first(structure.latent_size());
  structure.report_coefficients(
      as_span(x).subspan(latent.size()),
      slot(draws.coefficients, index, structure.coefficient_names.size()));
  std::ranges::copy(parameters, slot(draws.parameters, index, parameters.size()).begin());
  if (draws.latent.empty() || draw % draws.thinning != 0) return;
  const std::size_t kept = static_cast<std::size_t>(chain) * draws.kept() + draw / draws.thinning;
  std::ranges::copy(latent, slot(draws.latent, kept, latent.size()).begin());
}

std::vector<double> coefficient_covariance(const Fit& fit) {
  const auto total = static_cast<Eigen::Index>(fit.draws.chains) * fit.draws.count;
  const auto coefficients = std::ssize(fit.draws.coefficients) / total;
  Matrix centred =
      Eigen::Map<const Matrix>(fit.draws.coefficients.data(), coefficients, total).transpose();
  for (int j = 0; j < coefficients; ++j) centred.col(j).array() -= fit.summary[j].mean;
  Matrix covariance = Matrix::Zero(coefficients, coefficients);
  add_inner_products(1 / std::max(1.0, static_cast<double>(total - 1)), centred, centred,
                     covariance);
  return to_std(covariance);
}

Recorder::Recorder(Job& job) : job_(job) {
  allocate_draws(job.problem.structure, job.options, job.options.chains, job.fit.draws);
  job.fit.stats.resize(static_cast<std::size_t>(job.options.chains) * job.options.draws);
  if (job.fit.draws.thinning > 1 && job.options.summarise_effects) sums_.resize(job.options.chains);
}

void Recorder::restart() { std::ranges::fill(sums_, PowerSums{}); }

void Recorder::record(int chain, int draw, const Vector& theta, const Vector& x,
                      const NutsStats& stats) {
  const Design::Structure& structure = job_.problem.structure;
  Draws& draws = job_.fit.draws;
  const std::size_t index = static_cast<std::size_t>(chain) * draws.count + draw;
  store_draw(structure, chain, draw, job_.parameters_at(theta), x, draws);
  job_.fit.stats[index] = stats;
  if (sums_.empty()) return;

  PowerSums& sums = sums_[chain];
  sums.effects.resize(structure.offsets.back().effects);
  structure.report_effects(0, as_span(x),
                           slot(draws.coefficients, index, structure.coefficient_names.size()),
                           as_span(sums.effects));
  if (sums.origin.size() == 0) {
    sums.origin = sums.effects;
    sums.first = sums.second = sums.third = Vector::Zero(sums.origin.size());
  }
  sums.effects -= sums.origin;
  sums.first += sums.effects;
  sums.second += sums.effects.cwiseAbs2();
  sums.third += sums.effects.cwiseAbs2().cwiseProduct(sums.effects);
}

// Each chain is one component of the mixture.
void Recorder::record_effect_moments() {
  EffectMarginals& marginals = job_.fit.effect_marginals;
  const double count = job_.fit.draws.count;
  for (const PowerSums& sums : sums_) {
    marginals.weights.push_back(1 / static_cast<double>(sums_.size()));
    for (Eigen::Index k = 0; k < sums.origin.size(); ++k) {
      const double mean = sums.first[k] / count;
      const double variance = std::max(sums.second[k] / count - mean * mean, 0.0);
      const double cubed_sd = variance * std::sqrt(variance);
      marginals.mean.push_back(sums.origin[k] + mean);
      marginals.sd.push_back(std::sqrt(variance));
      marginals.skewness.push_back(
          cubed_sd > 0 ? (sums.third[k] / count - mean * (3 * variance + mean * mean)) / cubed_sd
                       : 0);
    }
  }
}

void Recorder::summarise() {
  Fit& fit = job_.fit;
  const Draws& draws = fit.draws;
  const std::size_t total = fit.stats.size();
  const auto coefficients = std::ssize(job_.problem.structure.coefficient_names);
  fit.summary.resize(fit.names.size());
  job_.progress.run(std::ssize(fit.names), job_.threads, [&](std::int64_t row, int) {
    const std::vector<double>& source = row < coefficients ? draws.coefficients : draws.parameters;
    const std::size_t column =
        row < coefficients ? row : job_.problem.hyper.free()[row - coefficients];
    std::vector<double> values(total);
    for (std::size_t draw = 0; draw < total; ++draw)
      values[draw] = source[draw * (source.size() / total) + column];
    fit.summary[row] = summarise_chains(values, draws.chains);
  });
}

void Recorder::note_poor_mixing() {
  const Fit& fit = job_.fit;
  std::vector<std::string> apart;
  std::vector<std::string> scarce;
  const Design::Structure& structure = job_.problem.structure;
  for (int row = 0; row < std::ssize(fit.names); ++row) {
    if (row < structure.fixed_values.size() &&
        !std::ranges::binary_search(structure.estimated, row))
      continue;
    const Summary& summary = fit.summary[row];
    if (summary.r_hat >= kHighestRHat)
      apart.push_back(text("'", fit.names[row], "' (", summary.r_hat, ")"));
    if (!(summary.sd > 0 && fewest_effective(summary) >=
                                kFewestEffectiveDraws * std::min(1.0, fit.draws.chains / 4.0))) {
      scarce.push_back(
          text("'", fit.names[row], "' (", std::floor(fewest_effective(summary)), ")"));
    }
  }
  if (!apart.empty())
    job_.note(text("The chains disagree: R-hat is 1.01 or more for ", listed(apart),
                   ". Take more draws, or use firmer priors."));
  if (!scarce.empty())
    job_.note(
        text("The effective sample size is too small for ", listed(scarce), ". Take more draws."));
}

void Recorder::finish() {
  job_.fit.covariance = coefficient_covariance(job_.fit);
  record_effect_moments();
  note_poor_mixing();
}

}  // namespace filbert
