#include "inference/exact/chain_pool.h"

#include <cstdint>
#include <utility>

namespace filbert {

ChainPool::ChainPool(Job& job, const Territory& territory, std::uint64_t first_stream) : job_(job) {
  const FitOptions& options = job.options;
  chains_.reserve(options.chains);
  for (int chain = 0; chain < options.chains; ++chain) {
    chains_.emplace_back(job.problem, territory, options, job.threads,
                         Random(options.run.seed, first_stream + chain), job.progress);
  }
}

void ChainPool::learn(const Tuning& tuning, int length) {
  run(tuning, length, true, [](int, int, const NutsStats&) {});
}

void ChainPool::sample(const Tuning& tuning, int length, const Observer& observe) {
  run(tuning, length, false, observe);
}

void ChainPool::run(const Tuning& tuning, int length, bool learning, const Observer& observe) {
  const int sweeps = learning ? 1 : tuning.sweeps;
  thetas_.resize(job_.problem.hyper.size(), length * std::ssize(chains_));
  job_.progress.run(std::ssize(chains_), job_.threads, [&](std::int64_t index, int) {
    ExactChain& chain = chains_[index];
    chain.learning = learning;
    chain.prepare(tuning);
    for (int draw = 0; draw < length; ++draw, job_.progress.advance()) {
      NutsStats stats = chain.sweep();
      for (int count = 1; count < sweeps; ++count) {
        const NutsStats before = std::exchange(stats, chain.sweep());
        stats.n_steps += before.n_steps;
        stats.diverging = stats.diverging || before.diverging;
        stats.acceptance_rate =
            (stats.acceptance_rate + count * before.acceptance_rate) / (count + 1);
      }
      thetas_.col(index * length + draw) = chain.theta();
      observe(static_cast<int>(index), draw, stats);
    }
  });
}

}  // namespace filbert
