#include "inference/exact/evidence.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/special.h"

namespace filbert {
namespace {

// The standard deviation of the log ratio that one bridge spans.
constexpr double kBridgeSpan = 1.5;
constexpr double kMostBridges = 20;

double log_mean_exp(double factor, std::vector<double> values) {
  for (double& value : values) value *= factor;
  return log_sum_exp(values) - std::log(static_cast<double>(values.size()));
}

}  // namespace

double annealed_evidence(Job& job, std::span<ExactChain> chains, Surrogate& surrogate,
                         std::vector<double> excess) {
  const double spread = excess.size() > 1 ? summarise_draws(excess).sd : 0;
  const int bridges =
      static_cast<int>(std::clamp(std::ceil(spread / kBridgeSpan), 1.0, kMostBridges));
  const int length = std::clamp(job.options.draws / (5 * bridges), 10,
                                200 / static_cast<int>(std::min<std::size_t>(chains.size(), 4)));
  job.progress.begin("Finding the evidence",
                     static_cast<std::int64_t>(bridges) * length * std::ssize(chains));

  double log_evidence =
      surrogate.integrate(job.problem.hyper.size() == 0 ? 1 : 512 * job.problem.hyper.size())
          .log_mass;
  for (int rung = bridges - 1; rung >= 0; --rung) {
    std::vector<double> below(chains.size() * length);
    job.progress.run(std::ssize(chains), job.threads, [&](std::int64_t index, int) {
      ExactChain& chain = chains[index];
      const double power = static_cast<double>(rung) / bridges;
      for (int count = rung == 0 ? 0 : -3; count < length; ++count) {
        if (rung > 0) chain.sweep(power);
        if (count < 0) continue;
        below[index * length + count] = rung == 0 ? chain.excess_of_proposal() : chain.excess();
        job.progress.advance();
      }
    });
    // The geometric bridge: both rungs estimate the normalising constant half-way between them.
    log_evidence +=
        log_mean_exp(0.5 / bridges, below) - log_mean_exp(-0.5 / bridges, std::move(excess));
    excess = std::move(below);
  }
  return log_evidence;
}

}  // namespace filbert
