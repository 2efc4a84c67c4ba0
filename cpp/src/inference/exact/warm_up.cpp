#include "inference/exact/warm_up.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>

#include "sampling/adaptation.h"
#include "support/text.h"

namespace filbert {
namespace {

// The Laplace mode can lie many standard deviations from the posterior, and a round covers about
// three.
constexpr int kMostTravelRounds = 60;
// A user's warm-up of fewer sweeps has rounds too short to show where the posterior is.
constexpr int kShortestTravel = 50;
constexpr int kMostRidgeRounds = 4;
constexpr int kMostSweeps = 40;

// Shares of jumps in theta that are accepted.
constexpr double kPoorJumps = 0.4;   // below it, short moves are made too
constexpr double kFairJumps = 0.5;   // below it, the chains look further along a ridge
constexpr double kGoodJumps = 0.7;   // below it, warped coordinates are tried for the surrogate
constexpr double kSureJumps = 0.75;  // above it, a jump may carry new normals with it

// A mean change in the log weight from new normals that costs a jump about an eighth of its chance.
constexpr double kSlightChange = 0.3;

// For each hyperparameter, in squared standard deviations: a frame that moved less has arrived,
// and a guide that is further from it, or differs as much in log volume, is rebuilt.
constexpr double kArrived = 0.4;
constexpr double kStaleGuide = 0.25;

constexpr double kWarmUpEfficiency = 0.3;  // effective draws for each sweep
constexpr int kStepTrials = 100;
// Steps this short mean a bent ridge, along which one transition does not get far.
constexpr double kRidgeStep = 0.5;

// Evenly weighted values of theta.
Matrix likeliest_first(Surrogate& surrogate) {
  constexpr int kVisits = 4096;
  const Matrix visits = surrogate.integrate(4 * kVisits).resample(kVisits);
  std::vector<double> heights;
  for (int k = 0; k < kVisits; ++k)
    heights.push_back(surrogate.log_density(as_span(visits.col(k)), {}));
  std::vector<int> order(kVisits);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int k) { return heights[k]; });
  return visits(Eigen::placeholders::all, order);
}

}  // namespace

WarmUp::WarmUp(Job& job, const Mode& mode, ChainPool& pool, Random random)
    : job_(job),
      options_(job.options),
      pool_(pool),
      random_(random),
      has_switches_(!mode.switches.empty()),
      gaussian_(job.problem, job.threads, job.progress) {
  const Frame frame(mode.peak.point, mode.peak.covariance());
  Vector rows = Vector::Zero(job.problem.structure.rows());
  if (gaussian_.prior.move_to(as_span(frame.centre))) {
    gaussian_.prior.row_map().add_product(as_span(mode.x), as_span(rows), job.threads);
    gaussian_.expand_about(rows);
  }
  tuning_.emplace(Tuning{frame, Guide(job.problem, frame, gaussian_),
                         Surrogate(Warp(hypers()), frame, {}, Surrogate::Data::kNoisy),
                         options_.step_size.value_or(1)});
  if (job.problem.layout.coupled() && gaussian_.prior.move_to(as_span(frame.centre)) &&
      gaussian_.solve())
    tuning_->shoulders = find_shoulders(job.problem, gaussian_);
  if (!tuning_->shoulders.empty()) tuning_->guide.freeze();
}

// Sweeps of each chain. Fewer chains see less, so each runs for longer.
int WarmUp::budget() const {
  return options_.warmup.value_or((80 + 15 * hypers()) * std::max(1, 4 / options_.chains));
}

void WarmUp::run() {
  const int total = budget();
  if (total == 0) return;
  job_.progress.begin("Warming up");
  tune_theta_step();
  const int round = std::max(1, total / 5);
  travel(round);
  // A posterior with a long ridge shows a little more of it in each round.
  for (int count = 0; count < (options_.warmup ? 1 : kMostRidgeRounds); ++count) {
    learn(2 * round);
    recentre(0);
    if (acceptance_ >= kFairJumps) break;
  }
  learn(std::max(1, total - 3 * round));
  refit();
  build_stations();
}

void WarmUp::build_stations() {
  constexpr double kSolvesOfJointMoves = 1.3;
  const bool joint = acceptance_ > kFairJumps && (tuning_->joint_moves || job_.problem.quadratic());
  // A gradient takes two sweeps of the factor.
  const double passes = joint ? kSolvesOfJointMoves : 2 * steps_ - 2;
  if (!tuning_->shoulders.empty() || has_switches_ || !Stations::may_pay(job_.problem, passes))
    return;
  const Stations::Workload load{1.0 * options_.chains * options_.draws, passes};
  tuning_->stations = Stations::if_they_pay(job_, tuning_->guide, tuning_->frame,
                                            likeliest_first(tuning_->surrogate), load, random_);
  if (!tuning_->stations) return;
  tuning_->joint_moves = joint;
  tuning_->sweeps = tuning_->stations->sweeps();
  job_.report(text("Most draws came from ", tuning_->stations->size(), " stored factors."));
}

void WarmUp::resume(double more_work) {
  if (std::exchange(tuning_->stations, nullptr)) tuning_->sweeps = 1;
  tuning_->sweeps = std::min(kMostSweeps, static_cast<int>(std::ceil(tuning_->sweeps * more_work)));
  gather_sightings();
  tries_warps_ = true;
  recentre(0);
  learn(budget());
  refit();
  tuning_->local_moves = true;
  tuning_->joint_moves = false;
}

void WarmUp::travel(int round) {
  const int most_rounds = budget() < kShortestTravel ? 1 : kMostTravelRounds;
  for (int count = 0; count < most_rounds; ++count) {
    learn(round);
    if (recentre(round / 2) < kArrived * (1 + hypers())) return;
    // What was seen far from the posterior would only distort the surrogate.
    auto& changes = sightings_.changes;
    if (count > 0) changes.erase(changes.begin(), changes.end() - last_round_changes_);
  }
}

void WarmUp::learn(int length) {
  pool_.learn(*tuning_, length);
  gather_sightings();
  double accepted = 0;
  double change = 0;
  double steps = 0;
  double log_noise_step = 0;
  double log_local_step = 0;
  for (const ExactChain& chain : pool_.chains()) {
    accepted += chain.accepted_jumps;
    steps += chain.steps_taken;
    change += chain.change_from_noise;
    log_noise_step += std::log(chain.noise_step);
    log_local_step += std::log(chain.local_step);
  }
  const double sweeps = static_cast<double>(length) * options_.chains;
  steps_ = steps / sweeps;
  acceptance_ = hypers() == 0 ? 1 : accepted / sweeps;
  tries_warps_ = tries_warps_ || acceptance_ < kGoodJumps;
  tuning_->noise_step = std::exp(log_noise_step / options_.chains);
  tuning_->local_step = std::exp(log_local_step / options_.chains);
  tuning_->local_moves = acceptance_ < kPoorJumps;
  tuning_->joint_moves = acceptance_ > kSureJumps && change / sweeps < kSlightChange;
}

void WarmUp::gather_sightings() {
  last_round_changes_ = 0;
  for (ExactChain& chain : pool_.chains()) {
    last_round_changes_ += std::ssize(chain.changes);
    std::ranges::move(std::exchange(chain.changes, {}), std::back_inserter(sightings_.changes));
  }
}

// Moves the frame to the last round's draws, less the first few of each chain, and rebuilds all
// that rests on it. Returns the squared distance that it moved.
double WarmUp::recentre(int skipped) {
  if (hypers() == 0) return 0;
  const Matrix& thetas = pool_.thetas();
  const Eigen::Index length = thetas.cols() / options_.chains;
  Vector log_masses = Vector::Zero(thetas.cols());
  for (int chain = 0; chain < options_.chains; ++chain)
    log_masses.segment(chain * length, skipped).setConstant(-1e3);
  const Cloud& draws = draws_.emplace(thetas, log_masses);
  const Frame& old = tuning_->frame;
  const double informative =
      kWarmUpEfficiency * static_cast<double>((length - skipped) * options_.chains);
  const double trust = informative / (informative + 4 + 3 * hypers());
  Frame frame(draws.mean(), trust * draws.covariance() + (1 - trust) * old.covariance);

  const auto squared_distance = [&](const Frame& from) {
    Vector w(hypers());
    from.whiten(as_span(frame.centre), as_span(w));
    return w.squaredNorm();
  };
  const double moved = squared_distance(old);
  const Frame& of_guide = tuning_->guide.frame();
  if (std::max(squared_distance(of_guide), std::abs(frame.log_volume - of_guide.log_volume)) >
      kStaleGuide * hypers()) {
    tuning_->guide = Guide(job_.problem, frame, gaussian_);
    if (!tuning_->shoulders.empty()) tuning_->guide.freeze();
  }
  tuning_->frame = std::move(frame);
  refit();
  return moved;
}

void WarmUp::refit() {
  if (hypers() == 0) return;
  const Warp none(hypers());
  // Warped coordinates take their spread from the draws, with a little of theta's own for safety.
  const auto frame_for = [&](const Warp& warp) {
    const Frame& own = tuning_->frame;
    if (warp == none) return own;
    const Frame seen = warp.frame_of(*draws_);
    const double doubt = 1 / (1 + 0.1 * static_cast<double>(draws_->points.cols()) / hypers());
    const Matrix own_variances = warp.frame_of(own).covariance.diagonal().asDiagonal();
    return Frame(seen.centre, seen.covariance + doubt * doubt * own_variances);
  };
  tuning_->surrogate = tries_warps_
                           ? Surrogate::with_best_warp(Warp(job_.problem.hyper), frame_for,
                                                       sightings_, Surrogate::Data::kNoisy)
                           : Surrogate(none, frame_for(none), sightings_, Surrogate::Data::kNoisy);
  tune_theta_step();
}

void WarmUp::tune_theta_step() {
  if (hypers() == 0) return;
  const Frame& frame = tuning_->frame;
  Nuts nuts(Metric(hypers(), as_span(frame.covariance)), tuning_->theta_step, options_.max_depth);
  StepSizeAdapter adapter(tuning_->theta_step, options_.target_accept);
  Vector theta = frame.centre;
  for (int count = 0; count < kStepTrials; ++count) {
    nuts.set_step_size(adapter.update(
        nuts.transition(tuning_->surrogate, as_span(theta), random_).acceptance_rate));
  }
  tuning_->theta_step = adapter.settled();
  tuning_->hops = tuning_->theta_step < kRidgeStep;
}

}  // namespace filbert
