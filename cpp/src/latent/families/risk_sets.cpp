#include "latent/families/risk_sets.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace filbert {
namespace {

// With fewer events between two knots, the posterior of their gap is far from normal.
constexpr double kLeastEventsInPiece = 15;
constexpr double kMostPieces = 40;

// The error of the interpolation has to shrink faster than the standard errors do.
int usual_knots(double events, int steps) {
  const double pieces =
      std::min({std::sqrt(std::sqrt(events)), events / kLeastEventsInPiece, kMostPieces});
  return std::min(1 + std::max(static_cast<int>(pieces), 1), steps);
}

// The pieces shrink towards the end, where the survivors are least like the rest.
void place_knots(std::span<const double> events, int count, BaselineSteps& steps) {
  const auto size = static_cast<int>(events.size());
  std::vector<double> so_far(size);
  std::partial_sum(events.begin(), events.end(), so_far.begin());
  steps.knots = {0};
  for (int k = 1; k < count; ++k) {
    const double left = 1 - static_cast<double>(k) / (count - 1);
    const double later = std::max(steps.events * left * left,
                                  std::min(kLeastEventsInPiece * (count - 1), steps.events) * left);
    const auto found = std::ranges::lower_bound(so_far, steps.events - later) - so_far.begin();
    steps.knots.push_back(
        std::clamp(static_cast<int>(found), steps.knots.back() + 1, size - count + k));
  }
  if (count > 1) steps.knots.back() = size - 1;
  steps.places.assign(size, {0, 0});
  for (int k = 0; k + 1 < count; ++k) {
    const double low = steps.marginal[steps.knots[k]];
    const double rise = steps.marginal[steps.knots[k + 1]] - low;
    for (int step = steps.knots[k] + 1; step <= steps.knots[k + 1]; ++step)
      steps.places[step] = {k, (steps.marginal[step] - low) / rise};
  }
}

struct Moment {
  double time;
  int row;
  bool enters;
};

// Walks back through one stratum's exits and entries, so that the rows at risk accumulate.
BaselineSteps steps_of(std::vector<Moment> moments, const ResponseRows& rows,
                       std::span<const double> weights, int knots, std::span<Spell> spells) {
  std::ranges::sort(moments, std::greater{}, &Moment::time);
  BaselineSteps steps;
  std::vector<double> events;
  double at_risk = 0;
  int counted = 0;  // of the rows at risk, since their weights need not cancel exactly
  for (auto first = moments.begin(), end = first; first != moments.end(); first = end) {
    const auto later = static_cast<int>(steps.times.size());
    double died = 0;
    int deaths = 0;
    for (; end != moments.end() && end->time == first->time; ++end) {
      const double weight = weights.empty() ? 1 : weights[end->row];
      const int count = weight > 0 ? 1 : 0;
      (end->enters ? spells[end->row].entry : spells[end->row].exit) = later;
      at_risk += end->enters ? -weight : weight;
      counted += end->enters ? -count : count;
      if (end->enters || rows.upper(end->row) == kOpenEnd) continue;
      died += weight;
      deaths += count;
    }
    if (deaths == 0 || deaths == counted) continue;
    for (auto own = first; own != end; ++own)
      spells[own->row].event |= !own->enters && rows.upper(own->row) < kOpenEnd;
    steps.times.push_back(first->time);
    steps.marginal.push_back(-std::log1p(-std::min(died / at_risk, 1 - 1e-12)));
    events.push_back(died);
    steps.events += died;
  }
  const auto size = static_cast<int>(steps.times.size());
  for (const Moment& moment : moments) {
    int& step = moment.enters ? spells[moment.row].entry : spells[moment.row].exit;
    step = size - 1 - step;
  }
  if (size == 0 || size < knots) return {};
  steps.last_time = moments.front().time;
  for (std::vector<double>* all : {&steps.times, &steps.marginal, &events})
    std::ranges::reverse(*all);
  for (double sum = 0; double& value : steps.marginal) value = std::log(sum += value);
  place_knots(events, knots > 0 ? knots : usual_knots(steps.events, size), steps);
  return steps;
}

}  // namespace

int BaselineSteps::step_at(double time) const {
  return static_cast<int>(std::ranges::upper_bound(times, time) - times.begin()) - 1;
}

RiskSets::RiskSets(const ResponseRows& rows, std::span<const double> weights,
                   std::span<const int> knots)
    : spells(rows.count) {
  check_order(rows);
  rows.refuse("must be an exact time, or one censored on the right, in the cox family", [&](int i) {
    return std::isinf(rows.value(i)) || (rows.upper(i) > rows.value(i) && rows.upper(i) < kOpenEnd);
  });
  rows.refuse("is a negative time", [&](int row) { return rows.value(row) < 0; });
  rows.refuse("is in none of the strata", [&](int row) {
    const double stratum = rows.trials(row);
    return !(stratum >= 1 && stratum <= static_cast<double>(knots.size()));
  });
  std::vector<std::vector<Moment>> moments(knots.size());
  for (int row = 0; row < rows.count; ++row) {
    if (std::isnan(rows.value(row))) continue;
    std::vector<Moment>& own =
        moments[spells[row].stratum = static_cast<int>(rows.trials(row)) - 1];
    own.push_back({rows.value(row), row, false});
    if (rows.entry(row) > -kOpenEnd) own.push_back({rows.entry(row), row, true});
  }
  for (int k = 0, coefficients = 0; k < std::ssize(knots); ++k) {
    strata.push_back(steps_of(std::move(moments[k]), rows, weights, knots[k], spells));
    strata.back().first_coefficient = coefficients;
    coefficients += static_cast<int>(strata.back().knots.size());
  }
}

}  // namespace filbert
