#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <utility>

#include "inference/exact/evidence.h"
#include "inference/exact/samplers.h"
#include "inference/exact/warm_up.h"
#include "inference/search/masses.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr int kMostAttempts = 4;
// Fewer draws than this cannot show how well they mix.
constexpr int kFewestDrawsToJudge = 500;
// Effective draws for each one kept: below the first, sweeps are added to reach the second. Half
// of the way is enough, because the further warm-up makes up the rest.
constexpr double kPoorEfficiency = 0.13;
constexpr double kAimedEfficiency = 0.4;

// Standard errors of the log evidence: the one aimed for, and the one that gets a note. The work
// on it stays within this share of the sampling's.
constexpr double kEvidenceGoal = 0.15;
constexpr double kRoughEvidence = 0.3;
constexpr double kEvidencePatience = 0.5;
// The same for a mode's share of the mass, which the draws depend on.
constexpr double kShareGoal = 0.006;
constexpr double kRoughShare = 0.03;
constexpr double kSharePatience = 8;

double lowest_efficiency(const Fit& fit) {
  double lowest = 1;
  for (const Summary& summary : fit.summary) {
    if (summary.ess_bulk > 0)
      lowest = std::min(lowest, fewest_effective(summary) / static_cast<double>(fit.stats.size()));
  }
  return lowest;
}

bool mixes_well(const Fit& fit) {
  return lowest_efficiency(fit) > kPoorEfficiency &&
         std::ranges::none_of(fit.summary,
                              [](const Summary& summary) { return summary.r_hat >= kHighestRHat; });
}

// The chains of one mode. A jump between modes would seldom be accepted where the guides are rough,
// so each mode is sampled on its own, and gives the share of the draws that its evidence says.
struct ModeSampler {
  ModeSampler(Job& job, const Territories& all, int index, const Mode& mode)
      : territory(job, all, index, mode),
        pool(job, territory, first_stream(job, index)),
        warm_up(job, mode, pool,
                Random(job.options.run.seed, first_stream(job, index) + job.options.chains)) {}

  static std::uint64_t first_stream(const Job& job, int index) {
    return static_cast<std::uint64_t>(index) * (job.options.chains + 1);
  }

  // The tuning does not change meanwhile.
  void sample(int length, const ChainPool::Observer& observe) {
    excess.resize(pool.chains().size() * length);
    pool.sample(warm_up.tuning(), length, [&](int chain, int draw, const NutsStats& stats) {
      excess[static_cast<std::size_t>(chain) * length + draw] = pool.chains()[chain].excess();
      if (observe) observe(chain, draw, stats);
    });
  }

  void weigh(Job& job, double goal, double patience) {
    evidence = annealed_evidence(job, pool.chains(), warm_up.tuning(), excess, goal, patience);
  }

  Territory territory;
  ChainPool pool;
  WarmUp warm_up;
  std::vector<double> excess;  // of the last draws
  Evidence evidence;
  double share = 1;
};

class ExactSampler {
 public:
  ExactSampler(Job& job, std::span<const Mode> modes, Recorder& recorder)
      : job_(job),
        options_(job.options),
        modes_(modes),
        recorder_(recorder),
        territories_(job, modes) {
    for (int index = 0; const Mode& mode : modes)
      samplers_.emplace_back(job, territories_, index++, mode).warm_up.run();
  }

  void run() {
    const bool several = samplers_.size() > 1;
    if (several) weigh_modes();
    record_draws();
    // Draws that mix poorly are better spent as more warm-up, unless the user chose its length.
    const bool may_retry = !options_.warmup && options_.draws >= kFewestDrawsToJudge;
    for (int attempt = 1; may_retry && attempt < kMostAttempts && !mixes_well(job_.fit);
         ++attempt) {
      const double shortfall = kAimedEfficiency / lowest_efficiency(job_.fit);
      for (ModeSampler& sampler : samplers_)
        sampler.warm_up.resume(std::clamp(shortfall / 2, 1.5, 2.0 + attempt));
      job_.report(text("The draws mixed poorly, so it warmed up further and drew them again, with ",
                       samplers_[0].warm_up.tuning().sweeps, " sweeps for each."));
      if (several) weigh_modes();
      record_draws();
    }
    if (!several) samplers_[0].weigh(job_, kEvidenceGoal, kEvidencePatience);
    job_.fit.pilot.inverse_metric = to_std(samplers_[0].warm_up.tuning().frame.covariance);
    record_evidence();
  }

 private:
  [[nodiscard]] std::vector<double> log_masses() const {
    std::vector<double> result(samplers_.size());
    std::ranges::transform(samplers_, result.begin(),
                           [](const ModeSampler& sampler) { return sampler.evidence.log_mass; });
    return result;
  }

  void share_out() {
    const double total = log_sum_exp(log_masses());
    for (ModeSampler& sampler : samplers_)
      sampler.share = std::exp(sampler.evidence.log_mass - total);
  }

  // A rough evidence for each mode shows which of them need a better one.
  void weigh_modes() {
    constexpr int kRoughDraws = 100;
    for (ModeSampler& sampler : samplers_) {
      job_.progress.begin("Weighing the modes");
      sampler.sample(kRoughDraws, {});
      sampler.weigh(job_, kRoughEvidence, kEvidencePatience);
    }
    share_out();
    for (ModeSampler& sampler : samplers_) {
      const double goal = std::min(kShareGoal / (sampler.share * (1 - sampler.share)),
                                   kEvidenceGoal / sampler.share);
      if (sampler.evidence.error <= goal) continue;
      job_.progress.begin("Weighing the modes");
      sampler.sample(std::max(options_.draws, kFewestDrawsToJudge), {});
      sampler.weigh(job_, goal, kSharePatience);
    }
    share_out();
  }

  void record_draws() {
    std::vector<double> shares;
    for (const ModeSampler& sampler : samplers_) shares.push_back(sampler.share);
    // For each mode and chain, the places of its draws. Each chain has its own order of the modes.
    std::vector places(samplers_.size(), std::vector<std::vector<int>>(options_.chains));
    std::vector<int> order = systematic_indices(shares, options_.draws);
    Random random(options_.run.seed, ModeSampler::first_stream(job_, territories_.size()));
    for (int chain = 0; chain < options_.chains; ++chain) {
      for (int draw = 0; draw < options_.draws; ++draw) {
        std::swap(order[draw], order[draw + random() % (options_.draws - draw)]);
        places[order[draw]][chain].push_back(draw);
      }
    }
    job_.progress.begin("Sampling", static_cast<std::int64_t>(options_.chains) * options_.draws);
    recorder_.restart();
    for (int index = 0; ModeSampler& sampler : samplers_) {
      const auto& own = places[index++];
      if (own[0].empty()) continue;
      sampler.sample(static_cast<int>(own[0].size()),
                     [&](int chain, int draw, const NutsStats& stats) {
                       const ExactChain& source = sampler.pool.chains()[chain];
                       recorder_.record(chain, own[chain][draw], source.theta(), source.x(), stats);
                     });
    }
    recorder_.summarise();
  }

  void record_evidence() {
    record_masses(job_, modes_, log_masses());
    double variance = 0;
    double of_shares = 0;
    for (const ModeSampler& sampler : samplers_) {
      variance += std::pow(sampler.share * sampler.evidence.error, 2);
      of_shares += std::pow(sampler.share * (1 - sampler.share) * sampler.evidence.error, 2);
    }
    Fit& fit = job_.fit;
    fit.log_evidence = log_sum_exp(log_masses());
    fit.log_evidence_error = std::sqrt(variance);
    if (std::sqrt(of_shares) > kRoughShare) {
      job_.note(text("The posterior has several modes, whose shares are known only to within ",
                     std::round(100 * std::sqrt(of_shares)), "%. Take more draws."));
    }
    if (!(fit.log_evidence_error <= kRoughEvidence)) {
      job_.note(text("The log evidence is rough, with a standard error of ", fit.log_evidence_error,
                     ". Take more draws if you need it; no other result depends on it."),
                false);
    }
  }

  Job& job_;
  const FitOptions& options_;
  std::span<const Mode> modes_;
  Recorder& recorder_;
  Territories territories_;
  std::deque<ModeSampler> samplers_;
};

}  // namespace

void sample_exactly(Job& job, std::span<const Mode> modes, Recorder& recorder) {
  ExactSampler(job, modes, recorder).run();
}

}  // namespace filbert
