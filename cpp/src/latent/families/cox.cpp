#include "latent/families/cox.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/censoring.h"
#include "filbert/errors.h"
#include "support/text.h"
#include "support/vector_math.h"

namespace filbert {
namespace {

FamilyTraits cox_traits(const RiskSets& sets, const std::vector<std::string>& strata) {
  FamilyTraits traits{.name = "cox",
                      .parameters = {},
                      .link = FamilyTraits::Link::kLog,
                      .takes_trials = !strata.empty(),
                      .separable = true};
  for (std::size_t s = 0; s < sets.strata.size(); ++s) {
    const std::string stem = strata.empty() ? "baseline[" : "baseline[" + strata[s] + ", ";
    for (std::size_t k = 1; k <= sets.strata[s].knots.size(); ++k) {
      traits.parameters.push_back(
          {.name = stem + std::to_string(k) + "]", .lower = -kOpenEnd, .initial = 0, .prior = {}});
    }
  }
  return traits;
}

void check_strata(const RiskSets& sets, const std::vector<std::string>& names) {
  // Each baseline has two coefficients or more, which bias the others where events are this few.
  constexpr double kLeastMeanEvents = 10;
  constexpr std::size_t kFewStrata = 3;
  std::vector<std::string> empty;
  double events = 0;
  for (std::size_t s = 0; s < sets.strata.size(); ++s) {
    events += sets.strata[s].events;
    if (!sets.strata[s].times.empty()) continue;
    if (names.empty())
      throw InputError("There are too few events that other rows outlive to estimate a baseline.");
    empty.push_back(text("'", names[s], "'"));
  }
  if (names.size() > kFewStrata && events < kLeastMeanEvents * static_cast<double>(names.size())) {
    throw InputError(text("The ", names.size(), " strata have ", events,
                          " events between them, and a baseline for each needs ", kLeastMeanEvents,
                          " on average. Merge strata, or give each a frailty with (1 | group)."));
  }
  if (empty.empty()) return;
  throw InputError(
      text("These strata hold no information, as they have too few events that other "
           "rows outlive: ",
           listed(empty), ". Leave their rows out, or merge them with others."));
}

// Draws from a normal approximation can put two knots out of order, and a curve must not rise.
double log_baseline(const BaselineSteps& steps, BaselineSteps::Place place,
                    std::span<const double> parameters) {
  const auto knots = parameters.subspan(steps.first_coefficient, steps.knots.size());
  const double low = std::ranges::max(knots.first(place.knot + 1));
  return place.share == 0 ? low : low + place.share * std::max(knots[place.knot + 1] - low, 0.0);
}

double log_baseline_at(const BaselineSteps& steps, double time,
                       std::span<const double> parameters) {
  const int step = steps.step_at(time);
  return step < 0 ? -kOpenEnd : log_baseline(steps, steps.places[step], parameters);
}

// Calls body(first, count) for runs of rows in one stratum.
template <typename Body>
void for_stratum_runs(std::span<const double> strata, const Body& body) {
  for (std::size_t first = 0, end = 0; first < strata.size(); first = end) {
    while (end < strata.size() && strata[end] == strata[first]) ++end;
    body(first, end - first);
  }
}

}  // namespace

CoxFamily::CoxFamily(Response times, RiskSets sets, std::vector<std::string> strata,
                     bool late_entry)
    : BuiltinFamily(cox_traits(sets, strata)),
      times_(std::move(times)),
      sets_(std::move(sets)),
      strata_(std::move(strata)),
      late_entry_(late_entry) {
  constexpr double kRiseOfStretch = 0.1;  // in the log cumulative hazard
  check_strata(sets_, strata_);
  for (const BaselineSteps& steps : sets_.strata) {
    std::vector<Stretch>& own = stretches_.emplace_back();
    for (std::size_t k = 0, first = 0; k < steps.times.size(); ++k) {
      const auto [knot, share] = steps.places[k];
      if (k == 0 || knot != own.back().place.knot ||
          steps.marginal[k] > steps.marginal[first] + kRiseOfStretch) {
        own.push_back({steps.places[first = k], 0});
      }
      const double length =
          (k + 1 < steps.times.size() ? steps.times[k + 1] : steps.last_time) - steps.times[k];
      Stretch& last = own.back();
      last.length += length;
      if (length > 0) last.place.share += (share - last.place.share) * length / last.length;
    }
  }
}

bool CoxFamily::is_made_from(const ResponseRows& rows) const {
  const ResponseRows own{times_, 0, static_cast<int>(times_.values.size())};
  for (int row = 0; row < rows.count; ++row) {
    if (std::isnan(rows.value(row)) && std::isnan(own.value(row))) continue;
    if (rows.value(row) != own.value(row) || rows.upper(row) != own.upper(row) ||
        rows.entry(row) != own.entry(row) || rows.trials(row) != own.trials(row))
      return false;
  }
  return true;
}

FamilyPointer CoxFamily::remade(const ResponseRows& rows, std::span<const double> weights) const {
  std::vector<int> knots;
  for (const BaselineSteps& steps : sets_.strata)
    knots.push_back(static_cast<int>(steps.knots.size()));
  RiskSets sets(rows, weights, knots);
  rows.refuse("enters late, which no row of the model's own response does",
              [&](int row) { return !late_entry_ && sets.spells[row].entry >= 0; });
  Response times;
  for (int row = 0; row < rows.count; ++row) {
    times.values.push_back(rows.value(row));
    times.trials.push_back(rows.trials(row));
    times.upper.push_back(rows.upper(row));
    times.entry.push_back(rows.entry(row));
  }
  return std::make_shared<CoxFamily>(std::move(times), std::move(sets), strata_, late_entry_);
}

BoundedRows CoxFamily::read(const ResponseRows& rows) const {
  BoundedRows result{std::vector<double>(rows.count), std::vector<double>(rows.count, 1),
                     std::vector<Bounds>(rows.count)};
  for (int row = 0; row < rows.count; ++row) {
    const auto [stratum, entry, exit, event] = sets_.spells[row];
    const BaselineSteps& steps = sets_.strata[stratum];
    const auto time = [&](int step) { return step < 0 ? -kOpenEnd : steps.times[step]; };
    int outcome = exit > entry ? kSurvived : kNeverAtRisk;
    if (event) outcome = exit == 0 ? kFirstEvent : kLaterEvent;
    if (outcome == kLaterEvent) {
      const auto before = steps.places[exit - 1];
      const auto own = steps.places[exit];
      result.trials[row] = own.share - (before.knot == own.knot ? before.share : 0);
    }
    if (entry >= 0 && exit > entry) outcome += kLate;
    result.values[row] = std::isnan(rows.value(row)) ? rows.value(row) : outcome;
    result.bounds[row] = {time(event ? exit - 1 : exit), event ? time(exit) : kOpenEnd,
                          time(entry)};
  }
  return result;
}

std::vector<LikelihoodFactor> CoxFamily::factors(std::span<const int> /*modelled*/) const {
  const std::size_t rows = sets_.spells.size();
  std::vector<double> simplest((late_entry_ ? 3 : 2) * rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto [stratum, entry, exit, event] = sets_.spells[row];
    const BaselineSteps& steps = sets_.strata[stratum];
    simplest[row] = steps.marginal[std::max(exit, 0)];
    if (event && exit > 0) {
      const int knot = steps.places[exit].knot;
      simplest[rows + row] =
          steps.marginal[steps.knots[knot + 1]] - steps.marginal[steps.knots[knot]];
    }
    if (entry >= 0) simplest[2 * rows + row] = simplest[row] - steps.marginal[entry];
  }
  return {{cox_kernel(late_entry_, std::move(simplest))}};
}

std::size_t CoxFamily::stratum_of(double trials) const {
  if (!(trials >= 1 && trials <= static_cast<double>(sets_.strata.size())))
    throw InputError(text("There is no stratum ", trials, ". They are counted from 1."));
  return static_cast<std::size_t>(trials) - 1;
}

void CoxFamily::mean(std::span<const double> eta, std::span<const double> trials,
                     std::span<const double> parameters, std::span<double> out) const {
  for_stratum_runs(trials, [&](std::size_t first, std::size_t count) {
    const std::size_t stratum = stratum_of(trials[first]);
    const BaselineSteps& steps = sets_.strata[stratum];
    const auto sum = out.subspan(first, count);
    RowBlock ratios;
    RowBlock alive;
    vector_exp(eta.subspan(first, count), ratios);
    std::ranges::fill(sum, steps.times[0]);
    for (const Stretch& stretch : stretches_[stratum]) {
      const double hazard = std::exp(log_baseline(steps, stretch.place, parameters));
      fill_rows(head(alive, count), [&](auto i) { return -hazard * ratios[i]; });
      vector_exp(head(alive, count), alive);
      fill_rows(sum, [&](auto i) { return sum[i] + stretch.length * alive[i]; });
    }
  });
}

double CoxFamily::simulate(double eta, double trials, std::span<const double> parameters,
                           Random& random) const {
  const BaselineSteps& steps = sets_.strata[stratum_of(trials)];
  const double reached = std::log(-std::log(random.uniform())) - eta;
  const auto found = std::ranges::partition_point(steps.places, [&](BaselineSteps::Place place) {
    return log_baseline(steps, place, parameters) < reached;
  });
  return found == steps.places.end() ? steps.last_time : steps.times[found - steps.places.begin()];
}

double CoxFamily::cdf(double response, double eta, double trials,
                      std::span<const double> parameters) const {
  const BaselineSteps& steps = sets_.strata[stratum_of(trials)];
  return -std::expm1(-std::exp(log_baseline_at(steps, response, parameters) + eta));
}

void CoxFamily::survival(double time, std::span<const double> eta, std::span<const double> trials,
                         std::span<const double> parameters, std::span<double> out) const {
  for_stratum_runs(trials, [&](std::size_t first, std::size_t count) {
    const double base = log_baseline_at(sets_.strata[stratum_of(trials[first])], time, parameters);
    fill_rows(out.subspan(first, count), [&](auto i) { return base + eta[first + i]; });
  });
  vector_exp(out, out);
  fill_rows(out, [&](auto i) { return -out[i]; });
  vector_exp(out, out);
}

FamilyPointer cox_family(Response times, std::vector<std::string> strata,
                         std::span<const double> weights) {
  const std::size_t rows = times.values.size();
  for (const std::size_t size :
       {times.trials.size(), times.upper.size(), times.entry.size(), weights.size()}) {
    if (size != 0 && size != rows)
      throw InputError(text("There are ", rows, " times, but ", size, " of what goes with them."));
  }
  RiskSets sets;
  if (rows > 0) {
    const std::vector<int> knots(std::max<std::size_t>(strata.size(), 1));
    sets = RiskSets({times, 0, static_cast<int>(rows)}, weights, knots);
  }
  const bool late =
      std::ranges::any_of(sets.spells, [](const Spell& own) { return own.entry >= 0; });
  return std::make_shared<CoxFamily>(std::move(times), std::move(sets), std::move(strata), late);
}

}  // namespace filbert
