#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "filbert/fit.h"
#include "filbert/random.h"
#include "latent/priors/hyperparameters.h"
#include "support/parallel.h"
#include "support/progress.h"

namespace filbert {

// The joint draws that have a latent vector, or some of them, numbered across all chains. It refers
// to the design and the draws.
class DrawSet {
 public:
  // `per_chain` of each chain, evenly spaced, or else all. Throws InputError if the draws are not
  // of this design, or are too few.
  DrawSet(const Design& design, const Draws& draws, std::optional<int> per_chain = {});

  [[nodiscard]] DrawSet only(int draw) const;

  [[nodiscard]] const Design& design() const { return *design_; }
  [[nodiscard]] std::span<const double> undetermined() const { return draws_->undetermined; }
  [[nodiscard]] int size() const { return static_cast<int>(kept_.size()); }

  [[nodiscard]] std::span<const double> coefficients(int draw) const;
  [[nodiscard]] std::span<const double> parameters(int draw) const;
  [[nodiscard]] std::span<const double> latent(int draw) const;
  [[nodiscard]] std::span<const double> term_parameters(int draw, int term) const;
  [[nodiscard]] std::span<const double> term_latent(int draw, int term) const;
  [[nodiscard]] std::span<const double> family_parameters(int draw) const;
  // The draw's free hyperparameters, on their unconstrained scales.
  [[nodiscard]] std::vector<double> theta(const Hyperparameters& hyper, int draw) const;

  // Calls body(worker, draw) for every draw, where each thread has a worker from make_worker().
  // A thread takes a run of draws, so that it writes whole cache lines of a table by row and draw.
  template <typename MakeWorker, typename Body>
  void for_each(Progress& progress, int threads, const MakeWorker& make_worker,
                const Body& body) const {
    constexpr int kRun = 16;
    const int tasks = (size() + kRun - 1) / kRun;
    std::vector<std::optional<decltype(make_worker())>> workers(worker_count(tasks, threads));
    progress.run(tasks, threads, [&](std::int64_t task, int worker) {
      if (!workers[worker]) workers[worker].emplace(make_worker());
      const int first = static_cast<int>(task) * kRun;
      for (int draw = first; draw < std::min(size(), first + kRun); ++draw)
        body(*workers[worker], draw);
    });
  }

 private:
  [[nodiscard]] std::span<const double> unthinned(const std::vector<double>& values,
                                                  std::size_t width, int draw) const;

  const Design* design_;
  const Draws* draws_;
  std::vector<int> kept_;  // places in Draws::latent
};

// What prediction draws at random. Each has streams of its own, apart from those of a fit, which
// often has the same seed.
enum class Noise : std::uint8_t { kNewLevels = 1, kResponses, kResiduals, kRemainders };

inline Random noise_stream(std::uint64_t seed, Noise use, std::uint64_t index) {
  return Random(Random(seed, ~static_cast<std::uint64_t>(use))(), index);
}

}  // namespace filbert
