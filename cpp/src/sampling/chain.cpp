#include "sampling/chain.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "filbert/errors.h"
#include "sampling/adaptation.h"
#include "sampling/transition.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr int kDeepestTree = 30;

struct WarmupWindow {
  int length;
  bool learns_metric;
};

// The first window finds the bulk of the density, and the last fits the step size to the final
// metric. Those between double in length.
std::vector<WarmupWindow> warmup_windows(int warmup) {
  constexpr int kShortest = 20;
  const int first = std::min(warmup / 8, 50);
  const int last = std::clamp(warmup / 5, kShortest, 100);
  int left = warmup - first - last;
  if (left < kShortest) return {{warmup, false}};
  std::vector<WarmupWindow> windows = {{first, false}};
  for (int length = kShortest; left / 3 >= length; length *= 2) {
    windows.push_back({length, true});
    left -= length;
  }
  windows.push_back({left, true});
  windows.push_back({last, false});
  return windows;
}

}  // namespace

void check_nuts_options(const NutsOptions& options) {
  const auto require = [](bool holds, const char* name, const std::string& rule, auto value) {
    if (!holds) throw InputError(text(name, " must be ", rule, ", not ", value, "."));
  };
  require(options.chains >= 1, "chains", "at least 1", options.chains);
  require(options.draws >= 1, "draws", "at least 1", options.draws);
  require(options.warmup >= 0, "warmup", "at least 0", options.warmup);
  require(options.target_accept > 0 && options.target_accept < 1, "target_accept",
          "between 0 and 1", options.target_accept);
  require(options.max_depth >= 1 && options.max_depth <= kDeepestTree, "max_depth",
          text("from 1 to ", kDeepestTree), options.max_depth);
  const double step_size = options.step_size.value_or(1);
  require(step_size > 0 && std::isfinite(step_size), "step_size", "positive and finite", step_size);
}

Metric run_chain(Density& density, std::span<double> position, Metric metric,
                 const NutsOptions& options, Random& random, Progress& progress,
                 const DrawObserver& observe) {
  const Progress::Employment employment(&progress);
  Nuts nuts(std::move(metric), options.step_size.value_or(1), options.max_depth);
  const auto transition = [&] {
    const NutsStats stats = nuts.transition(density, position, random);
    progress.advance();
    return stats;
  };

  if (!options.step_size) nuts.search_step_size(density, position, random);
  for (const auto& [length, learns_metric] : warmup_windows(options.warmup)) {
    if (length == 0) continue;
    StepSizeAdapter steps(nuts.step_size(), options.target_accept);
    MetricAdapter spread(nuts.metric());
    for (int i = 0; i < length; ++i) {
      nuts.set_step_size(steps.update(transition().acceptance_rate));
      if (learns_metric) spread.add(position);
    }
    nuts.set_step_size(steps.settled());
    if (!learns_metric) continue;
    nuts.set_metric(spread.estimate());
    nuts.search_step_size(density, position, random);
  }
  for (int draw = 0; draw < options.draws; ++draw) observe(draw, position, transition());
  return nuts.metric();
}

}  // namespace filbert
