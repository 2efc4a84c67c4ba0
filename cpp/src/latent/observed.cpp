#include "latent/observed.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>

#include "filbert/errors.h"
#include "latent/structure.h"
#include "support/text.h"

namespace filbert {
namespace {

struct OutcomeHash {
  std::size_t operator()(const std::pair<double, double>& outcome) const {
    return std::bit_cast<std::uint64_t>(outcome.first + 0.0) ^
           (std::bit_cast<std::uint64_t>(outcome.second) >> 20U);
  }
};

}  // namespace

Observed::Observed(const Design::Structure& structure, const Response& response) {
  check_and_copy(structure, response);
  measure(structure);
  group_outcomes(*structure.spec.family);
}

void Observed::check_and_copy(const Design::Structure& structure, const Response& response) {
  const ModelSpec& spec = structure.spec;
  const Family& family = *spec.family;
  const std::size_t rows = structure.rows();
  if (response.values.size() != rows ||
      (!response.trials.empty() && response.trials.size() != rows)) {
    throw InputError(
        text("The response and its trials must have a value for each of the ", rows, " rows."));
  }
  if (!response.trials.empty() && !family.traits().takes_trials) {
    throw InputError(text("The ", family.traits().name, " family takes no trials."));
  }
  values = response.values;
  trials = response.trials;
  weights = spec.weights;
  trials.resize(rows, 1);
  weights.resize(rows, 1);

  std::vector<int> bad;
  std::string rule;
  for (std::size_t row = 0; row < rows; ++row) {
    const bool unexposed = !spec.exposure.empty() && spec.exposure[row] == 0;
    const bool missing = std::isnan(values[row]);
    if (missing || unexposed || trials[row] == 0) weights[row] = 0;
    if (missing) continue;
    const char* broken =
        std::isfinite(values[row]) ? family.reject(values[row], trials[row]) : "finite";
    if (broken == nullptr && unexposed && values[row] != 0) broken = "0 where the exposure is 0";
    if (broken == nullptr) continue;
    if (bad.empty()) rule = broken;
    if (rule == broken) bad.push_back(static_cast<int>(row));
  }
  if (!bad.empty())
    throw RowError("response", text("must be ", rule, " in the ", family.traits().name, " family"),
                   bad);

  const auto counted = std::ranges::find_if(weights, [](double weight) { return weight > 0; });
  if (counted == weights.end()) {
    throw InputError(
        "No row has an observed response with a positive weight, exposure and number of trials.");
  }
  for (std::size_t row = 0; row < rows; ++row) {
    total_weight += weights[row];
    weighted = weighted || weights[row] != 1;
    if (weights[row] > 0) continue;
    values[row] = values[counted - weights.begin()];
    trials[row] = trials[counted - weights.begin()];
  }
}

void Observed::measure(const Design::Structure& structure) {
  const Family& family = *structure.spec.family;
  const auto weighted_mean = [&](const auto& function) {
    double sum = 0;
    for (std::size_t row = 0; row < values.size(); ++row) {
      sum +=
          weights[row] * function(family.start(values[row], trials[row]) - structure.offset[row]);
    }
    return sum / total_weight;
  };
  level = weighted_mean([](double start) { return start; });
  if (family.traits().link != FamilyTraits::Link::kIdentity) return;
  scale = std::sqrt(weighted_mean([&](double start) { return (start - level) * (start - level); }));
  if (!std::isfinite(scale))
    throw InputError("The response is too large to work with. Rescale it.");
  varies = scale > 1e-14 * std::abs(level);
  if (!varies) scale = level == 0 ? 1 : std::abs(level);
}

void Observed::group_outcomes(const Family& family) {
  const FamilyTraits& traits = family.traits();
  // A quadratic family's constants differ between rows only by terms free of its parameters.
  if (traits.quadratic) {
    std::vector<double> initial;
    for (const Parameter& parameter : traits.parameters) initial.push_back(parameter.initial);
    const double common = family.constant(values[0], trials[0], initial, {});
    for (std::size_t row = 0; row < values.size(); ++row) {
      fixed_constant +=
          weights[row] * (family.constant(values[row], trials[row], initial, {}) - common);
    }
    outcomes = {{values[0], trials[0], total_weight}};
    return;
  }
  std::unordered_map<std::pair<double, double>, std::size_t, OutcomeHash> places;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (weights[row] == 0) continue;
    const std::size_t place =
        traits.discrete
            ? places.try_emplace({values[row], trials[row]}, outcomes.size()).first->second
            : outcomes.size();
    if (place == outcomes.size()) outcomes.push_back({values[row], trials[row], 0});
    outcomes[place].weight += weights[row];
  }
  if (!traits.parameters.empty()) return;
  for (const Outcome& outcome : std::exchange(outcomes, {})) {
    fixed_constant += outcome.weight * family.constant(outcome.value, outcome.trials, {}, {});
  }
}

}  // namespace filbert
