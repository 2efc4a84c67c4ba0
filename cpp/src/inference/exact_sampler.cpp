#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>

#include "inference/evidence.h"
#include "inference/exact_chain.h"
#include "inference/samplers.h"
#include "sampling/adaptation.h"

// Warm-up runs in rounds. After each, the chains pool what they saw, and all take up the same new
// frame, guide, surrogate and steps. Nothing changes while draws are kept.

namespace filbert {
namespace {

// The Laplace mode can lie many standard deviations from the posterior, and a round covers about
// three.
constexpr int kMostTravelRounds = 60;
constexpr int kMostSweeps = 40;
constexpr int kMostAttempts = 4;
// Where jumps in theta are accepted less often than this, short moves are made too.
constexpr double kPoorJumps = 0.4;
// Below this, warped coordinates are tried for the surrogate.
constexpr double kGoodJumps = 0.7;
// Effective draws for each one kept: below the first, sweeps are added to reach the second.
constexpr double kPoorEfficiency = 0.13;
constexpr double kAimedEfficiency = 0.4;

class ExactSampler {
 public:
  ExactSampler(Job& job, const Maximum& mode, Recorder& recorder)
      : job_(job),
        options_(job.options),
        recorder_(recorder),
        random_(options_.run.seed, options_.chains),
        gaussian_(job.problem, job.threads, job.progress) {
    const Frame frame(mode.point, mode.covariance());
    if (gaussian_.prior.move_to(as_span(mode.point))) {
      gaussian_.expand_about(job.laplace.mode().eta -
                             as_const_vector(job.problem.structure.offset));
    }
    tuning_.emplace(Tuning{frame, Guide(job.problem, frame, gaussian_),
                           Surrogate(Warp(hypers()), frame, {}, Surrogate::Data::kNoisy),
                           options_.step_size.value_or(1)});
    if (options_.warmup != 0) tune_theta_step();
    chains_.reserve(options_.chains);
    for (int chain = 0; chain < options_.chains; ++chain) {
      chains_.emplace_back(job.problem, options_, job.threads, Random(options_.run.seed, chain),
                           job.progress);
    }
  }

  void run() {
    warm_up();
    // Draws that mix poorly are better spent as more warm-up, unless the user chose its length.
    for (int attempt = 1;
         !sample() && attempt < kMostAttempts && !options_.warmup && options_.draws >= 500;
         ++attempt) {
      // The surrogate refitted to a whole run, and the short moves, already make up some of the
      // gap.
      const double wanted = std::clamp(0.5 * kAimedEfficiency / efficiency(), 1.5, 2.0 + attempt);
      tuning_->sweeps =
          std::min(kMostSweeps, static_cast<int>(std::ceil(tuning_->sweeps * wanted)));
      gather_sightings();
      tries_warps_ = true;
      recentre(0);
      learn(budget());
      refit();
      tuning_->local_moves = true;
    }
    job_.fit.pilot.inverse_metric = to_std(tuning_->frame.covariance);
    job_.fit.log_evidence = annealed_evidence(job_, chains_, tuning_->surrogate, excess_);
  }

 private:
  [[nodiscard]] int hypers() const { return job_.problem.hyper.size(); }
  [[nodiscard]] int budget() const {
    return options_.warmup.value_or((80 + 15 * hypers()) * std::max(1, 4 / options_.chains));
  }

  void warm_up() {
    const int total = budget();
    if (total == 0) return;
    job_.progress.begin("Warming up");
    const int round = std::max(1, total / 5);
    const int most_rounds = options_.warmup && total < 50 ? 1 : kMostTravelRounds;
    for (int count = 0; count < most_rounds; ++count) {
      learn(round);
      const bool arrived = recentre(round / 2) < 0.4 * (1 + hypers());
      if (arrived) break;
      // What was seen far from the posterior would only distort the surrogate.
      if (count > 0)
        sightings_.changes.erase(sightings_.changes.begin(),
                                 sightings_.changes.end() - last_round_changes_);
    }
    // A posterior with a long ridge shows a little more of it in each round.
    for (int count = 0; count == 0 || (count < 4 && acceptance_ < 0.5 && !options_.warmup);
         ++count) {
      learn(2 * round);
      recentre(0);
    }
    learn(std::max(1, total - 3 * round));
    refit();
  }

  // One round of warm-up.
  void learn(int length) {
    run_chains(length, 1, true, [](int, int, const NutsStats&) {});
    double accepted = 0;
    double log_noise_step = 0;
    double log_local_step = 0;
    gather_sightings();
    for (ExactChain& chain : chains_) {
      accepted += chain.accepted_jumps;
      log_noise_step += std::log(chain.noise_step);
      log_local_step += std::log(chain.local_step);
    }
    tuning_->noise_step = std::exp(log_noise_step / options_.chains);
    tuning_->local_step = std::exp(log_local_step / options_.chains);
    acceptance_ = hypers() == 0 ? 1 : accepted / (static_cast<double>(length) * options_.chains);
    tuning_->local_moves = acceptance_ < kPoorJumps;
    tries_warps_ = tries_warps_ || acceptance_ < kGoodJumps;
  }

  void gather_sightings() {
    last_round_changes_ = 0;
    for (ExactChain& chain : chains_) {
      last_round_changes_ += std::ssize(chain.changes);
      std::ranges::move(std::exchange(chain.changes, {}), std::back_inserter(sightings_.changes));
    }
  }

  template <typename Observer>
  void run_chains(int length, int sweeps, bool learning, const Observer& observe) {
    thetas_.resize(hypers(), static_cast<Eigen::Index>(length) * options_.chains);
    job_.progress.run(options_.chains, job_.threads, [&](std::int64_t index, int) {
      ExactChain& chain = chains_[index];
      chain.learning = learning;
      chain.prepare(*tuning_);
      for (int draw = 0; draw < length; ++draw, job_.progress.advance()) {
        NutsStats stats;
        for (int count = 0; count < sweeps; ++count) stats = chain.sweep();
        thetas_.col(index * length + draw) = chain.theta();
        observe(static_cast<int>(index), draw, stats);
      }
    });
  }

  // Moves the frame to the last round's draws, less the first few of each chain, and rebuilds all
  // that rests on it. Returns the squared distance that it moved.
  double recentre(int skipped) {
    if (hypers() == 0) return 0;
    const Eigen::Index length = thetas_.cols() / options_.chains;
    Vector log_masses = Vector::Zero(thetas_.cols());
    for (int chain = 0; chain < options_.chains; ++chain)
      log_masses.segment(chain * length, skipped).setConstant(-1e3);
    const Cloud& draws = draws_.emplace(thetas_, log_masses);
    const Frame& old = tuning_->frame;
    const double informative = 0.3 * static_cast<double>((length - skipped) * options_.chains);
    const double trust = informative / (informative + 4 + 3 * hypers());
    Frame frame(draws.mean(), trust * draws.covariance() + (1 - trust) * old.covariance);

    const auto squared_distance = [&](const Frame& from) {
      Vector w(hypers());
      from.whiten(as_span(frame.centre), as_span(w));
      return w.squaredNorm();
    };
    const double moved = squared_distance(old);
    const Frame& of_guide = tuning_->guide.frame();
    if (squared_distance(of_guide) > 0.25 * hypers() ||
        std::abs(frame.log_volume - of_guide.log_volume) > 0.25 * hypers()) {
      tuning_->guide = Guide(job_.problem, frame, gaussian_);
    }
    tuning_->frame = std::move(frame);
    refit();
    return moved;
  }

  void refit() {
    if (hypers() == 0) return;
    const Warp none(hypers());
    // Warped coordinates take their spread from the draws, with a little of theta's own for safety.
    const auto frame_for = [&](const Warp& warp) {
      const Frame& own = tuning_->frame;
      if (warp == none) return own;
      const Frame seen = warp.frame_of(*draws_);
      const double doubt = 1 / (1 + 0.1 * static_cast<double>(draws_->points.cols()) / hypers());
      return Frame(
          seen.centre,
          seen.covariance +
              doubt * doubt * Matrix(warp.frame_of(own).covariance.diagonal().asDiagonal()));
    };
    tuning_->surrogate =
        tries_warps_ ? Surrogate::with_best_warp(Warp(job_.problem.hyper), frame_for, sightings_,
                                                 Surrogate::Data::kNoisy)
                     : Surrogate(none, frame_for(none), sightings_, Surrogate::Data::kNoisy);
    tune_theta_step();
  }

  void tune_theta_step() {
    if (hypers() == 0) return;
    const Frame& frame = tuning_->frame;
    Nuts nuts(Metric(hypers(), as_span(frame.covariance)), tuning_->theta_step, options_.max_depth);
    StepSizeAdapter adapter(tuning_->theta_step, options_.target_accept);
    Vector theta = frame.centre;
    for (int count = 0; count < 100; ++count) {
      nuts.set_step_size(adapter.update(
          nuts.transition(tuning_->surrogate, as_span(theta), random_).acceptance_rate));
    }
    tuning_->theta_step = adapter.settled();
    // Steps this short mean a bent ridge, along which one transition does not get far.
    tuning_->hops = tuning_->theta_step < 0.5;
  }

  // The lowest effective sample size for each draw.
  [[nodiscard]] double efficiency() const {
    double lowest = 1;
    for (const Summary& summary : job_.fit.summary) {
      if (summary.ess_bulk > 0)
        lowest = std::min(lowest, summary.ess_bulk / static_cast<double>(excess_.size()));
    }
    return lowest;
  }

  // True if the draws mix well.
  bool sample() {
    job_.progress.begin("Sampling", static_cast<std::int64_t>(options_.chains) * options_.draws);
    excess_.resize(static_cast<std::size_t>(options_.chains) * options_.draws);
    run_chains(options_.draws, tuning_->sweeps, false,
               [&](int index, int draw, const NutsStats& stats) {
                 ExactChain& chain = chains_[index];
                 recorder_.record(index, draw, chain.parameters(), chain.x(), stats);
                 excess_[static_cast<std::size_t>(index) * options_.draws + draw] = chain.excess();
               });
    recorder_.summarise();
    return efficiency() > kPoorEfficiency &&
           std::ranges::none_of(job_.fit.summary,
                                [](const Summary& summary) { return summary.r_hat >= 1.01; });
  }

  Job& job_;
  const FitOptions& options_;
  Recorder& recorder_;
  Random random_;
  GuideGaussian gaussian_;
  std::optional<Tuning> tuning_;
  std::vector<ExactChain> chains_;
  double acceptance_ = 1;  // of the last round's jumps in theta
  Sightings sightings_;
  std::optional<Cloud> draws_;  // that the frame was last moved to
  bool tries_warps_ = false;
  std::ptrdiff_t last_round_changes_ = 0;
  Matrix thetas_;  // of the last round, chain by chain
  std::vector<double> excess_;
};

}  // namespace

void sample_exactly(Job& job, const Maximum& mode, Recorder& recorder) {
  ExactSampler(job, mode, recorder).run();
}

}  // namespace filbert
