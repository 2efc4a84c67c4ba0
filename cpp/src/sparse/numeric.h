#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "filbert/cancellation.h"
#include "sparse/analysis.h"
#include "support/parallel.h"
#include "support/progress.h"

namespace filbert {

// The threads of one factor, each with room for FactorLayout::locate_rows.
class FactorTeam {
 public:
  FactorTeam(const FactorLayout& layout, int threads)
      : threads_(layout.flops < kLeastSharedFactor ? 1 : std::max(1, threads)),
        offsets_(std::min(threads_, layout.tasks()), std::vector<int>(layout.slots)) {}

  [[nodiscard]] int* offsets(int worker) { return offsets_[worker].data(); }

  void watch(Progress* progress) { progress_ = progress; }
  // Throws if the job has been cancelled.
  void poll() const {
    if (progress_ == nullptr) return stop_if_cancelled();
    progress_->advance(0);
  }

  // The number of threads that this much work can keep busy.
  [[nodiscard]] int threads_for(double flops) const {
    return static_cast<int>(std::clamp<double>(flops / kLeastThreadFlops, 1, threads_));
  }

  // Runs body(task, worker) for each task.
  template <typename Body>
  void run(int tasks, double flops, const Body& body) const {
    const int threads = threads_for(flops);
    if (threads > 1) return parallel_for(tasks, threads, std::cref(body));
    for (int task = 0; task < tasks; ++task) body(task, 0);
  }

  // Runs body(begin, end) on ranges that cover [0, count). The ranges depend on the number of
  // threads, so the result must not depend on them.
  template <typename Index, typename Body>
  void split(Index count, double flops, const Body& body) const {
    const int parts = worker_count(count, threads_for(flops));
    const auto edge = [&](std::int64_t part) { return static_cast<Index>(part * count / parts); };
    run(parts, flops, [&](std::int64_t part, int) { body(edge(part), edge(part + 1)); });
  }

  void fill_zero(std::span<double> values) const {
    split(
        std::ssize(values), kFlopsPerMove * static_cast<double>(values.size()),
        [&](auto begin, auto end) { std::fill(values.data() + begin, values.data() + end, 0.0); });
  }

  // Moving a value to or from memory takes about as long as this many flops.
  static constexpr double kFlopsPerMove = 8;

 private:
  static constexpr double kLeastSharedFactor = 1e7;
  static constexpr double kLeastThreadFlops = 2e5;

  int threads_;
  Progress* progress_ = nullptr;
  std::vector<std::vector<int>> offsets_;
};

// `factor` holds the lower triangle of H, and becomes L. `scales` gets the reciprocal of L's
// diagonal, by slot. False if a pivot is not positive and finite.
bool factorize_panels(const FactorLayout& layout, FactorTeam& team, double* factor, double* scales);

// `inverse` holds zeros, and becomes H^-1 on the pattern of L.
void invert_panels(const FactorLayout& layout, FactorTeam& team, const double* factor,
                   double* inverse);

enum class Sweep : bool { kForward, kBackward };

// Solves with L or L' for up to kQuad vectors laid end to end. `work` has room for that many values
// for each slot, or for one if there is one vector.
void solve_panels(const FactorLayout& layout, const double* factor, Sweep sweep, double* vectors,
                  int count, double* work);

}  // namespace filbert
