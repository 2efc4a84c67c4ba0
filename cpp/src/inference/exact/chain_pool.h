#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "inference/exact/exact_chain.h"
#include "inference/job.h"

namespace filbert {

// The chains of one mode, which run side by side.
class ChainPool {
 public:
  // Called on a worker's thread after each draw.
  using Observer = std::function<void(int chain, int draw, const NutsStats&)>;

  // Its chains take the random streams from `first_stream` on.
  ChainPool(Job& job, const Territory& territory, std::uint64_t first_stream);

  // A round of warm-up, in which the chains adapt their steps.
  void learn(const Tuning& tuning, int length);
  void sample(const Tuning& tuning, int length, const Observer& observe);

  [[nodiscard]] std::span<ExactChain> chains() { return chains_; }
  // Those of the last round, chain by chain.
  [[nodiscard]] const Matrix& thetas() const { return thetas_; }

 private:
  void run(const Tuning& tuning, int length, bool learning, const Observer& observe);

  Job& job_;
  std::vector<ExactChain> chains_;
  Matrix thetas_;
};

}  // namespace filbert
