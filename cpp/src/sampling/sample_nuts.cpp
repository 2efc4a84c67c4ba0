#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "filbert/nuts.h"
#include "sampling/chain.h"
#include "support/parallel.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr int kLargestDenseMetric = 30;

Metric first_metric(int dimension, const std::vector<double>& given) {
  if (!given.empty() || dimension <= kLargestDenseMetric) return Metric(dimension, given);
  return Metric(dimension, std::vector<double>(dimension, 1.0));
}

std::vector<double> starting_point(Density& density, int dimension,
                                   const std::vector<double>& given, Random& random) {
  constexpr int kRandomStarts = 100;
  std::vector<double> position = given;
  std::vector<double> gradient(dimension);
  position.resize(dimension);
  const auto usable = [&] {
    return std::isfinite(density.log_density(position, gradient)) &&
           std::ranges::all_of(gradient, [](double slope) { return std::isfinite(slope); });
  };
  if (!given.empty()) {
    if (usable()) return position;
    throw FitError("The log density or its gradient is not finite at `initial`.");
  }
  for (int attempt = 0; attempt < kRandomStarts; ++attempt) {
    for (double& value : position) value = 4 * random.uniform() - 2;
    if (usable()) return position;
  }
  throw FitError(text("The log density or its gradient is not finite at any of ", kRandomStarts,
                      " random points. Set `initial` to a point where both are."));
}

}  // namespace

NutsSample sample_nuts(int dimension, const DensityFactory& make_density,
                       const NutsOptions& options) {
  check_nuts_options(options);
  if (dimension < 1) throw InputError(text("dimension must be at least 1, not ", dimension, "."));
  if (!options.initial.empty() && std::ssize(options.initial) != dimension) {
    throw InputError(
        text("initial must hold ", dimension, " numbers, not ", options.initial.size(), "."));
  }
  const int threads = resolve_threads(options.run.threads);
  const std::int64_t total = std::int64_t{options.chains} * options.draws;
  require_memory(static_cast<double>(total) * (dimension + 8.0) * sizeof(double), "The draws");
  const Metric metric = first_metric(dimension, options.inverse_metric);
  std::vector<std::unique_ptr<Density>> densities(options.chains);
  for (auto& density : densities) {
    if (make_density) density = make_density();
    if (!density) throw InputError("make_density must return a density.");
  }

  NutsSample sample{std::vector<double>(total * dimension), std::vector<NutsStats>(total),
                    std::vector<Summary>(dimension)};
  Progress progress(options.run.progress);
  progress.begin("sampling", total + std::int64_t{options.chains} * options.warmup);
  progress.run(options.chains, threads, [&](std::int64_t chain, int) {
    Random random(options.run.seed, chain);
    Density& density = *densities[chain];
    std::vector<double> position = starting_point(density, dimension, options.initial, random);
    run_chain(density, position, metric, options, random, progress,
              [&](int draw, std::span<const double> point, const NutsStats& stats) {
                const std::int64_t row = chain * options.draws + draw;
                std::ranges::copy(point, &sample.draws[row * dimension]);
                sample.stats[row] = stats;
              });
  });

  progress.begin("summarising", dimension);
  progress.run(dimension, threads, [&](std::int64_t coordinate, int) {
    std::vector<double> draws(total);
    for (std::int64_t i = 0; i < total; ++i) draws[i] = sample.draws[i * dimension + coordinate];
    sample.summary[coordinate] = summarise_chains(draws, options.chains);
    progress.advance();
  });
  return sample;
}

}  // namespace filbert
