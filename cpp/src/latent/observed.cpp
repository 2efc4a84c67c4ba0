#include "latent/observed.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "filbert/errors.h"
#include "latent/families/bounded.h"
#include "latent/families/density.h"
#include "latent/row_precisions.h"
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

void check_levels(const ModelPart& part, const ObservedFactor& own) {
  const std::vector<std::string>& levels = part.family->traits().levels;
  std::vector<bool> seen(levels.size());
  for (std::size_t row = 0; !levels.empty() && row < own.values.size(); ++row) {
    if (own.weights[row] > 0) seen[static_cast<std::size_t>(own.values[row])] = true;
  }
  std::vector<std::string> empty;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    if (!seen[k]) empty.push_back(text("'", levels[k], "'"));
  }
  if (empty.empty()) return;
  throw InputError(text("No row that counts has the response ", listed(empty),
                        ", so its probability has no estimate. Remove that level from the "
                        "response's categories, or merge it with another."));
}

void read_bounds(const Family& family, const ResponseRows& rows, ObservedFactor& own) {
  if (const BoundedFamily* bounded = with_bounds(family)) {
    BoundedRows read = bounded->read(rows);
    own.values = std::move(read.values);
    own.trials = std::move(read.trials);
    own.bounds = std::move(read.bounds);
  } else if (!rows.all.upper.empty() || !rows.all.entry.empty()) {
    rows.refuse("is censored or enters late, which its family was not made for", [&](int row) {
      return rows.upper(row) != rows.value(row) || rows.entry(row) > -kOpenEnd;
    });
  }
}

// One part's responses, as its family sees them. `first_row` is that of its first predictor.
ObservedFactor checked(const ModelSpec& spec, const ModelPart& part, const Response& response,
                       int first_response, int first_row) {
  const auto copy = [&](const std::vector<double>& all, int first) {
    return all.empty() ? std::vector<double>(part.rows, 1)
                       : std::vector(all.begin() + first, all.begin() + first + part.rows);
  };
  ObservedFactor own;
  own.values = copy(response.values, first_response);
  own.trials = copy(response.trials, first_response);
  own.weights = copy(spec.weights, first_row);
  const Family& family = *part.family;
  const bool with_trials = spec.parts.size() == 1 ? !response.trials.empty()
                                                  : std::ranges::count(own.trials, 1) < part.rows;
  if (with_trials && !family.traits().takes_trials && !family.traits().takes_precisions)
    throw InputError(text("The ", family.traits().name, " family takes no trials."));
  read_bounds(family, {response, first_response, part.rows}, own);

  std::vector<int> bad;
  std::string rule;
  for (int row = 0; row < part.rows; ++row) {
    const double y = own.values[row];
    const bool unexposed = !spec.exposure.empty() && spec.exposure[first_row + row] == 0;
    if (std::isnan(y) || unexposed || own.trials[row] == 0) own.weights[row] = 0;
    if (std::isnan(y)) continue;
    const char* broken = std::isfinite(y) ? family.reject(y, own.trials[row]) : "finite";
    if (broken == nullptr && unexposed && y != 0) broken = "0 where the exposure is 0";
    if (broken == nullptr) continue;
    if (bad.empty()) rule = broken;
    if (rule == broken) bad.push_back(first_response + row);
  }
  if (!bad.empty()) {
    throw RowError("response", text("must be ", rule, " in the ", family.traits().name, " family"),
                   bad);
  }
  if (std::ranges::count(own.weights, 0) == part.rows) {
    throw InputError(
        "No row has an observed response with a positive weight, exposure and number of trials.");
  }
  check_levels(part, own);
  if (family.traits().takes_precisions) own.noise_unit = noise_unit(own);
  return own;
}

void fill_gaps(const FactorRows& factor, ObservedFactor& own) {
  for (std::size_t row = 0; factor.view && row < own.values.size(); ++row) {
    own.values[row] = factor.view(own.values[row]);
    if (std::isnan(own.values[row])) own.weights[row] = 0;
  }
  const auto counted = std::ranges::find_if(own.weights, [](double weight) { return weight > 0; });
  if (counted == own.weights.end())
    throw InputError("Every response is 0, which says nothing of the positive part of a hurdle.");
  for (std::size_t row = 0; row < own.values.size(); ++row) {
    own.total_weight += own.weights[row];
    own.weighted = own.weighted || own.weights[row] != 1;
    if (own.weights[row] > 0) continue;
    own.values[row] = own.values[counted - own.weights.begin()];
    own.trials[row] = own.trials[counted - own.weights.begin()];
    if (!own.bounds.empty()) own.bounds[row] = own.bounds[counted - own.weights.begin()];
  }
}

void group_outcomes(const Kernel& kernel, ObservedFactor& own) {
  const KernelTraits& traits = kernel.traits();
  const auto constant = [&](double value, double trials, std::span<const double> parameters) {
    return kernel.constants(std::array{Outcome{value, trials, 1}}, parameters, {});
  };
  const auto& [values, trials, weights] = std::tie(own.values, own.trials, own.weights);
  // A quadratic kernel's constants differ between rows only by terms free of its parameters.
  if (traits.quadratic) {
    std::vector<double> initial;
    for (const Parameter& parameter : traits.parameters) initial.push_back(parameter.initial);
    const double common = constant(values[0], trials[0], initial);
    for (std::size_t row = 0; row < values.size(); ++row)
      own.fixed_constant += weights[row] * (constant(values[row], trials[row], initial) - common);
    own.outcomes = {{values[0], trials[0], own.total_weight}};
    return;
  }
  std::unordered_map<std::pair<double, double>, std::size_t, OutcomeHash> places;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (weights[row] == 0) continue;
    const std::size_t place =
        traits.discrete
            ? places.try_emplace({values[row], trials[row]}, own.outcomes.size()).first->second
            : own.outcomes.size();
    if (place == own.outcomes.size()) own.outcomes.push_back({values[row], trials[row], 0});
    own.outcomes[place].weight += weights[row];
  }
  if (traits.parameters.empty())
    own.fixed_constant = kernel.constants(std::exchange(own.outcomes, {}), {}, {});
}

}  // namespace

Observed::Observed(const Design::Structure& structure, const Response& response)
    : structure_(structure) {
  const RowLayout& layout = structure.row_layout;
  if (std::ssize(response.values) != layout.responses ||
      (!response.trials.empty() && std::ssize(response.trials) != layout.responses)) {
    throw InputError(text("The response and its trials must have a value for each of the ",
                          layout.responses, " rows."));
  }
  weights.reserve(layout.rows);
  for (int first_row = 0, part = -1; const FactorRows& factor : layout.factors) {
    if (std::exchange(part, factor.part) != factor.part) first_row = factor.first_row;
    ObservedFactor& own = factors.emplace_back(checked(structure.spec, structure.spec.parts[part],
                                                       response, factor.first_response, first_row));
    if (!layout.strata.empty()) {
      totals.emplace(*structure.spec.family, layout.strata, own.rows(0, factor.count), own.weights);
      totals->clear_uninformative(own.weights);
      totals->require_variation(structure.spec, structure.estimated);
    }
    fill_gaps(factor, own);
    measure(factor, own);
    if (totals) levels = {0};
    group_outcomes(*factor.kernel, own);
    for (int k = 0; k < factor.traits().predictors; ++k)
      weights.insert(weights.end(), own.weights.begin(), own.weights.end());
    weighted = weighted || own.weighted;
  }
  for (int part = 0; part < std::ssize(structure.spec.parts); ++part)
    total_weight +=
        std::accumulate(weights_of_part(part).begin(), weights_of_part(part).end(), 0.0);
}

// A part's last factor leaves no response out.
const std::vector<double>& Observed::weights_of_part(int part) const {
  return factors[structure_.row_layout.factors_of_part(part).back()].weights;
}

void Observed::measure(const FactorRows& factor, ObservedFactor& own) {
  const KernelTraits& traits = factor.traits();
  const ConstColumns offset = factor.columns(std::span(structure_.offset), 0, factor.count);
  const auto weighted_mean = [&](const auto& of_row) {
    double sum = 0;
    for (int row = 0; row < factor.count; ++row) sum += own.weights[row] * of_row(row);
    return sum / own.total_weight;
  };
  const auto start = [&](int row) {
    return factor.kernel->start(own.values[row], own.trials[row]) - offset[0][row];
  };
  const double level = traits.predictors > 0 ? weighted_mean(start) : 0;
  double scale = 1;
  if (traits.has_units) {
    scale = std::sqrt(weighted_mean([&](int row) { return std::pow(start(row) - level, 2); }));
    if (!std::isfinite(scale))
      throw InputError("The response is too large to work with. Rescale it.");
    own.varies = scale > 1e-14 * std::abs(level);
    if (!own.varies) scale = level == 0 ? 1 : std::abs(level);
  }
  if (traits.predictors > 0) {
    levels.push_back(level);
    scales.push_back(scale);
  }
  for (int k = 1; const Parameter& parameter : traits.modelled) {
    const double unit = parameter.unit == Parameter::Unit::kResponse ? scale * own.noise_unit : 1;
    levels.push_back(to_link(parameter, parameter.initial * unit) -
                     weighted_mean([&](int row) { return offset[k][row]; }));
    scales.push_back(1);
    ++k;
  }

  Vector simplest(traits.predictors > 1 ? factor.rows() : 0);
  const auto size = static_cast<std::size_t>(factor.count);
  has_simplest_fit_.push_back(factor.kernel->simplest_fit(own.rows(0, factor.count), own.weights,
                                                          {simplest.data(), size, size}));
  if (!has_simplest_fit_.back()) return;
  const auto user_offset = [&given = structure_.spec.offset](int row) {
    return given.empty() ? 0 : given[row];
  };
  if (departures.size() == 0) departures.setZero(structure_.rows());
  // The user's offset counts by its mean alone: to follow it, cuts or knots could change order.
  const double shift = weighted_mean([&](int row) { return user_offset(factor.first_row + row); });
  simplest.head(factor.count).array() -= shift;
  for (int row = 0; row < factor.rows(); ++row) {
    const int at = factor.first_row + row;
    departures[at] = simplest[row] - (structure_.offset[at] - user_offset(at));
  }
  std::fill_n(levels.rbegin(), traits.predictors, 0.0);
}

Vector Observed::weights_of_rows(const FactorRows& factor, int predictors) const {
  const auto own = Eigen::seqN(factor.first_row, predictors * factor.count);
  Vector result = Vector::Zero(structure_.rows());
  result(own) = as_const_vector(weights)(own);
  return result;
}

Vector Observed::level_rows() const {
  Vector result = as_const_vector(structure_.offset) + structure_.row_layout.by_row(levels);
  if (departures.size() > 0) result += departures;
  return result;
}

Vector Observed::starts() const {
  Vector result = level_rows();
  for (std::size_t k = 0; k < factors.size(); ++k) {
    const FactorRows& factor = structure_.row_layout.factors[k];
    if (has_simplest_fit_[k] || factor.traits().predictors == 0) continue;
    for (int row = 0; row < factor.count; ++row) {
      result[factor.first_row + row] =
          factor.kernel->start(factors[k].values[row], factors[k].trials[row]);
    }
  }
  return result;
}

Vector Observed::row_scales() const { return structure_.row_layout.by_row(scales); }

}  // namespace filbert
