#include "latent/terms/times.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert::terms {

void check_times(std::span<const double> times, double period, int least, std::string_view what) {
  if (std::ssize(times) < least) {
    throw InputError(
        text(what, " needs at least ", least, " distinct values, but has ", times.size(), "."));
  }
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (!std::isfinite(times[i] - times.front()) || (i > 0 && times[i] <= times[i - 1])) {
      throw InputError(
          text(what, " needs finite, increasing values, but value ", i, " is ", times[i], "."));
    }
  }
  const double span = times.back() - times.front();
  if (period != 0 && !(std::isfinite(period) && period > span)) {
    throw InputError(
        text(what, " has the period ", period, ", which must exceed its span of ", span, "."));
  }
}

void check_positions(const NewLevels& levels) {
  if (std::ssize(levels.positions) != levels.count ||
      !std::ranges::all_of(levels.positions, [](double time) { return std::isfinite(time); })) {
    throw InputError("Each new level of a term over time needs a finite position.");
  }
}

double wrapped(double time, double origin, double period) {
  if (period == 0) return time;
  return std::max(origin, time - period * std::floor((time - origin) / period));
}

std::vector<double> gaps_between(std::span<const double> times, double period) {
  std::vector<double> gaps;
  for (std::size_t i = 1; i < times.size(); ++i) gaps.push_back(times[i] - times[i - 1]);
  if (period > 0) gaps.push_back(period - (times.back() - times.front()));
  return gaps;
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace filbert::terms
