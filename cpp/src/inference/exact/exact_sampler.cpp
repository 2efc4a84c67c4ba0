#include <algorithm>
#include <cstdint>
#include <utility>

#include "inference/exact/evidence.h"
#include "inference/exact/samplers.h"
#include "inference/exact/warm_up.h"

namespace filbert {
namespace {

constexpr int kMostAttempts = 4;
// Fewer draws than this cannot show how well they mix.
constexpr int kFewestDrawsToJudge = 500;
// Effective draws for each one kept: below the first, sweeps are added to reach the second. Half
// of the way is enough, because the further warm-up makes up the rest.
constexpr double kPoorEfficiency = 0.13;
constexpr double kAimedEfficiency = 0.4;

double lowest_efficiency(const Fit& fit) {
  double lowest = 1;
  for (const Summary& summary : fit.summary) {
    if (summary.ess_bulk > 0)
      lowest = std::min(lowest, summary.ess_bulk / static_cast<double>(fit.stats.size()));
  }
  return lowest;
}

bool mixes_well(const Fit& fit) {
  return lowest_efficiency(fit) > kPoorEfficiency &&
         std::ranges::none_of(fit.summary,
                              [](const Summary& summary) { return summary.r_hat >= kHighestRHat; });
}

// Returns each draw's log weight over the surrogate. The tuning does not change meanwhile.
std::vector<double> record_draws(Job& job, ChainPool& pool, const Tuning& tuning,
                                 Recorder& recorder) {
  const std::int64_t draws = job.options.draws;
  std::vector<double> excess(job.options.chains * draws);
  job.progress.begin("Sampling", std::ssize(excess));
  pool.sample(tuning, job.options.draws, [&](int index, int draw, const NutsStats& stats) {
    ExactChain& chain = pool.chains()[index];
    recorder.record(index, draw, chain.theta(), chain.x(), stats);
    excess[index * draws + draw] = chain.excess();
  });
  recorder.summarise();
  return excess;
}

}  // namespace

void sample_exactly(Job& job, const Maximum& mode, Recorder& recorder) {
  ChainPool pool(job);
  WarmUp warm_up(job, mode, pool);
  warm_up.run();
  Tuning& tuning = warm_up.tuning();
  std::vector<double> excess = record_draws(job, pool, tuning, recorder);

  // Draws that mix poorly are better spent as more warm-up, unless the user chose its length.
  const bool may_retry = !job.options.warmup && job.options.draws >= kFewestDrawsToJudge;
  for (int attempt = 1; may_retry && attempt < kMostAttempts && !mixes_well(job.fit); ++attempt) {
    const double shortfall = kAimedEfficiency / lowest_efficiency(job.fit);
    warm_up.resume(std::clamp(shortfall / 2, 1.5, 2.0 + attempt));
    excess = record_draws(job, pool, tuning, recorder);
  }
  job.fit.pilot.inverse_metric = to_std(tuning.frame.covariance);
  job.fit.log_evidence = annealed_evidence(job, pool.chains(), tuning.surrogate, std::move(excess));
}

}  // namespace filbert
