#include "filbert/summary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "filbert/errors.h"
#include "sampling/mixing.h"
#include "sampling/selection.h"
#include "support/dense.h"
#include "support/interval.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

// Interpolates between order statistics, as NumPy and R do by default. It reorders the draws.
template <std::size_t Count>
std::array<double, Count> draw_quantiles(std::span<double> draws,
                                         std::array<double, Count> probabilities) {
  const std::size_t last = draws.size() - 1;
  std::array<std::size_t, 2 * Count> places{};
  for (std::size_t i = 0; i < Count; ++i) {
    places[2 * i] = static_cast<std::size_t>(probabilities[i] * static_cast<double>(last));
    places[2 * i + 1] = std::min(places[2 * i] + 1, last);
  }
  std::array<std::size_t, 2 * Count> increasing = places;
  std::ranges::sort(increasing);
  select_places(draws, increasing);
  std::array<double, Count> quantiles{};
  for (std::size_t i = 0; i < Count; ++i) {
    const double low = draws[places[2 * i]];
    const double high = draws[places[2 * i + 1]];
    const double share = std::fmod(probabilities[i] * static_cast<double>(last), 1.0);
    quantiles[i] = share == 0 || std::isinf(low) ? low : low + share * (high - low);
  }
  return quantiles;
}

// Each chain as two, without the middle draw of an odd number.
std::vector<double> split_chains(std::span<const double> draws, std::size_t length) {
  std::vector<double> halves;
  halves.reserve(draws.size());
  for (std::size_t start = 0; start < draws.size(); start += length) {
    const auto chain = draws.subspan(start, length);
    for (const auto half : {chain.first(length / 2), chain.last(length / 2)}) {
      halves.insert(halves.end(), half.begin(), half.end());
    }
  }
  return halves;
}

// Replaces each value by the normal score of its rank. Ties share their mean rank.
std::vector<double> normal_scores(const std::vector<RankedValue>& sorted) {
  const std::size_t count = sorted.size();
  std::vector<double> scores(count);
  for (std::size_t begin = 0, end = 0; begin < count; begin = end) {
    while (end < count && sorted[end].value == sorted[begin].value) ++end;
    const double rank = static_cast<double>(begin + end + 1) / 2;
    const double score = normal_quantile((rank - 0.375) / (static_cast<double>(count) + 0.25));
    for (std::size_t i = begin; i < end; ++i) scores[sorted[i].index] = score;
  }
  return scores;
}

// The sorted distances from the median of an even number of sorted values.
std::vector<RankedValue> fold_at_median(std::vector<RankedValue> sorted) {
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  const double median = (middle[-1].value + middle->value) / 2;
  for (RankedValue& item : sorted) item.value = std::abs(item.value - median);
  std::reverse(sorted.begin(), middle);
  std::ranges::inplace_merge(sorted, middle, {}, &RankedValue::value);
  return sorted;
}

}  // namespace

Summary summarise_draws(std::span<double> draws, double level) {
  const Interval interval(level);
  Summary summary;
  if (draws.empty()) return summary;
  const auto values = as_const_vector(draws).array();
  // Eigen's mean would round differently at different addresses.
  summary.mean = std::reduce(draws.begin(), draws.end()) / static_cast<double>(draws.size());
  if (std::isnan(summary.mean)) return summary;
  summary.sd =
      std::sqrt((values - summary.mean).square().sum() / static_cast<double>(draws.size() - 1));
  const auto [lower, median, upper] =
      draw_quantiles<3>(draws, {interval.lower, 0.5, interval.upper});
  summary.lower = lower;
  summary.median = median;
  summary.upper = upper;
  return summary;
}

Summary summarise_chains(std::span<const double> draws, int chains, double level) {
  if (chains < 1 || draws.size() % chains != 0) {
    throw InputError(text(draws.size(), " draws do not make ", chains, " chains of one length."));
  }
  std::vector<double> reordered(draws.begin(), draws.end());
  Summary summary = summarise_draws(reordered, level);
  const std::size_t length = draws.size() / chains;
  if (length < 4 || !std::isfinite(summary.mean)) return summary;

  const std::vector<double> halves = split_chains(draws, length);
  std::vector<RankedValue> sorted = sort_with_indices(halves);
  const Mixing bulk(normal_scores(sorted), 2 * chains);
  const Mixing spread(normal_scores(fold_at_median(std::move(sorted))), 2 * chains);
  summary.ess_bulk = bulk.effective_size();
  summary.r_hat = std::max(bulk.r_hat(), spread.r_hat());
  for (const double quantile : draw_quantiles<2>(reordered, {0.05, 0.95})) {
    std::vector<double> below(halves.size());
    std::ranges::transform(halves, below.begin(),
                           [&](double x) { return x <= quantile ? 1.0 : 0.0; });
    summary.ess_tail =
        std::fmin(summary.ess_tail, Mixing(std::move(below), 2 * chains).effective_size());
  }
  return summary;
}

}  // namespace filbert
