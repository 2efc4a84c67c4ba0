#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "filbert/smooths.h"

namespace filbert::terms {
namespace {

// In lags. It allows for the rounding in times that were divided by their step.
constexpr double kSameTime = 1e-4;

struct Exposure {
  int series;
  double time;
  double value;
  int row;  // -1 for an earlier one

  [[nodiscard]] bool coincides_with(const Exposure& other) const {
    return series == other.series && std::abs(time - other.time) < kSameTime;
  }
};

void append_exposures(const Exposures& given, bool are_rows, std::vector<Exposure>& all) {
  const std::size_t count = given.values.size();
  if (given.times.size() != count || (!given.series.empty() && given.series.size() != count))
    throw InputError("Each exposure needs a value, a time and, if any has one, a series.");
  for (int row = 0; std::cmp_less(row, count); ++row) {
    if (!std::isfinite(given.times[row]) || !std::isfinite(given.values[row]))
      throw InputError("The values and times of exposures must be finite.");
    all.push_back({given.series.empty() ? 0 : given.series[row], given.times[row],
                   given.values[row], are_rows ? row : -1});
  }
}

// Keeps one exposure for each time of a series, in order, and returns the place of each row's.
std::vector<int> merge_exposures(std::vector<Exposure>& all, std::size_t rows) {
  std::ranges::stable_sort(all, {},
                           [](const Exposure& one) { return std::tie(one.series, one.time); });
  std::vector<Exposure> merged;
  std::vector<int> places(rows);
  std::vector<int> conflicts;
  for (const Exposure& one : all) {
    if (merged.empty() || !merged.back().coincides_with(one)) merged.push_back(one);
    if (one.row < 0) continue;
    if (merged.back().row < 0) merged.back() = one;
    if (merged.back().value != one.value)
      conflicts.insert(conflicts.end(), {merged.back().row, one.row});
    places[one.row] = static_cast<int>(merged.size()) - 1;
  }
  if (!conflicts.empty()) {
    std::ranges::sort(conflicts);
    conflicts.erase(std::unique(conflicts.begin(), conflicts.end()), conflicts.end());
    throw RowError("values", "must be the same at one time of one series", std::move(conflicts));
  }
  all = std::move(merged);
  return places;
}

}  // namespace

std::vector<double> lag_histories(const Exposures& rows, int lags, const Exposures& earlier) {
  if (lags < 0) throw InputError("The number of lags cannot be negative.");
  std::vector<Exposure> all;
  append_exposures(rows, true, all);
  append_exposures(earlier, false, all);
  const std::vector<int> places = merge_exposures(all, rows.values.size());

  const std::size_t width = lags + 1;
  require_memory(8.0 * static_cast<double>(width * places.size()), "The histories of a lag");
  std::vector<double> histories(width * places.size(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t row = 0; row < places.size(); ++row) {
    const Exposure& own = all[places[row]];
    for (int at = places[row]; at >= 0 && all[at].series == own.series; --at) {
      const double lag = own.time - all[at].time;
      if (lag > lags + kSameTime) break;
      if (std::abs(lag - std::round(lag)) < kSameTime)
        histories[row * width + std::lround(lag)] = all[at].value;
    }
  }
  return histories;
}

}  // namespace filbert::terms
