#include "inference/exact/evidence.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "support/special.h"

namespace filbert {
namespace {

// The standard deviation of the log ratio that one bridge spans.
constexpr double kBridgeSpan = 1.5;
constexpr double kMostBridges = 20;
constexpr int kShortestRung = 10;  // sweeps of each chain
constexpr int kFirstRungs = 200;   // sweeps of all chains, at most
constexpr int kSettlingSweeps = 3;
constexpr int kBatches = 8;  // whose means show the error of a correlated sample
constexpr int kCloudPointsForEach = 512;
constexpr int kMostCloudPoints = 1 << 17;

// The variance of a mean.
double variance_by_batches(const Vector& values) {
  const Eigen::Index batches = std::min<Eigen::Index>(kBatches, values.size());
  if (batches < 2) return 1;
  Vector means(batches);
  for (Eigen::Index k = 0; k < batches; ++k) {
    const Eigen::Index first = k * values.size() / batches;
    means[k] = values.segment(first, (k + 1) * values.size() / batches - first).mean();
  }
  const auto of_mean = [](const Vector& terms) {
    const auto count = static_cast<double>(terms.size());
    return (terms.array() - terms.mean()).square().sum() / (count * (count - 1));
  };
  return std::max(of_mean(means), of_mean(values));
}

// Bennett's (1976) estimate of the log ratio of two masses, from the log ratio of their densities
// at draws from each. No single draw can rule it, as one can rule a mean of ratios.
struct Bridge {
  Bridge(const Vector& upper, const Vector& lower) {
    constexpr int kMostIterations = 100;
    constexpr double kSettled = 1e-5;
    // Chains are correlated, so the longer sample counts for no more than the shorter.
    log_ratio = upper.mean();
    for (int count = 0; count < kMostIterations; ++count) {
      of_upper = (1 + (upper.array() - log_ratio).min(600).exp()).inverse();
      of_lower = (1 + (log_ratio - lower.array()).min(600).exp()).inverse();
      // Without any overlap a full step would only swing from side to side.
      const double step = std::log(of_lower.mean() / of_upper.mean()) / 2;
      log_ratio += step;
      if (std::abs(step) < kSettled) break;
    }
    const double overlap = of_lower.mean();
    of_upper /= -of_upper.mean();
    of_lower /= overlap;
    // A sample cannot show an overlap that it has too few draws to reach.
    unseen = std::pow(overlap * static_cast<double>(lower.size()), -2);
  }

  double log_ratio;
  double unseen;  // a further variance
  // How much each draw moves the estimate.
  Vector of_upper;
  Vector of_lower;
};

// More points, until they give its mass to a share of `goal`.
Cloud cloud_of(Surrogate& surrogate, int hypers, double goal, double& variance) {
  for (int count = std::max(1, kCloudPointsForEach * hypers);; count *= 4) {
    Cloud cloud = surrogate.integrate(count);
    variance = std::max(cloud.weights.squaredNorm() - 1.0 / count, 0.0);
    if (4 * variance < goal * goal || 4 * count > kMostCloudPoints) return cloud;
  }
}

class Ladder {
 public:
  Ladder(Job& job, std::span<ExactChain> chains, const Cloud& base)
      : job_(job), chains_(chains), base_(base) {}

  // Each rung has `length` draws of each chain, and is at most `widest` below the last in its
  // power.
  Evidence descend(Vector excess, int length, double widest) {
    double log_mass = base_.log_mass;
    double variance = 0;
    Vector influence = Vector::Zero(excess.size());
    for (double power = 1; power > 0;) {
      const double spread = std::sqrt((excess.array() - excess.mean()).square().mean());
      const double gap = widest * std::clamp(kBridgeSpan / spread, 1 / kMostBridges, 1.0);
      const double rungs = std::ceil(power / gap - 1e-9);
      const double next = power * (rungs - 1) / rungs;
      Vector below = rung(next, length);
      Bridge bridge((power - next) * excess, (power - next) * below);
      log_mass += bridge.log_ratio;
      variance += variance_by_batches(influence + bridge.of_upper) + bridge.unseen;
      influence = std::move(bridge.of_lower);
      excess = std::move(below);
      power = next;
    }
    return {log_mass, std::sqrt(variance + variance_by_batches(influence))};
  }

  int sweeps = 0;  // of each chain so far

 private:
  Vector rung(double power, int length) {
    Vector excess(length * std::ssize(chains_));
    const Matrix thetas = base_.resample(power == 0 ? static_cast<int>(excess.size()) : 0);
    job_.progress.run(std::ssize(chains_), job_.threads, [&](std::int64_t index, int) {
      ExactChain& chain = chains_[index];
      for (int count = power == 0 ? 0 : -kSettlingSweeps; count < length; ++count) {
        if (power > 0) chain.sweep(power);
        if (count < 0) continue;
        const Eigen::Index place = index * length + count;
        excess[place] = power == 0 ? chain.excess_of_proposal(thetas.col(place)) : chain.excess();
        job_.progress.advance();
      }
    });
    sweeps += length;
    return excess;
  }

  Job& job_;
  std::span<ExactChain> chains_;
  const Cloud& base_;
};

}  // namespace

Evidence annealed_evidence(Job& job, std::span<ExactChain> chains, Tuning& tuning,
                           std::span<const double> excess, double goal, double patience) {
  job.progress.begin("Finding the evidence");
  double base_variance = 0;
  const Cloud base = cloud_of(tuning.surrogate, job.problem.hyper.size(), goal, base_variance);
  std::vector<ExactChain::State> states;
  for (const ExactChain& chain : chains) states.push_back(chain.state());

  const Vector top = as_const_vector(excess);
  const double spread = std::sqrt((top.array() - top.mean()).square().mean());
  const double bridges = std::clamp(std::ceil(spread / kBridgeSpan), 1.0, kMostBridges);
  const int few_chains = static_cast<int>(std::min<std::size_t>(chains.size(), 4));
  int length = std::clamp(static_cast<int>(job.options.draws / (5 * bridges)), kShortestRung,
                          kFirstRungs / few_chains);
  Ladder ladder(job, chains, base);
  for (double widest = 1;; length *= 4) {
    const int before = ladder.sweeps;
    Evidence found = ladder.descend(top, length, widest);
    found.error = std::sqrt(found.error * found.error + base_variance);
    for (std::size_t k = 0; k < chains.size(); ++k) {
      chains[k].return_to(states[k]);
      chains[k].prepare(tuning);
    }
    // Four times the draws halve the error. Where that is far from enough, rungs are missing.
    const double finer = found.error > 4 * goal ? 2 : 1;
    const double next = 4 * finer * (ladder.sweeps - before);
    if (found.error <= goal || ladder.sweeps + next > patience * job.options.draws * tuning.sweeps)
      return found;
    widest /= finer;
  }
}

}  // namespace filbert
