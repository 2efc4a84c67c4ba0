#include "latent/families/levels.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "filbert/errors.h"
#include "support/text.h"

namespace filbert {
namespace {

using LevelShares = std::array<double, kMostLevels>;

FamilyTraits level_traits(const char* name, std::vector<std::string> levels, bool ordered) {
  if (levels.size() < 2 || levels.size() > kMostLevels) {
    throw InputError(text("The ", name, " family needs between 2 and ", kMostLevels,
                          " levels, but the response has ", levels.size(), "."));
  }
  std::vector<Parameter> parameters;
  for (std::size_t k = ordered ? 1 : 2; k < levels.size(); ++k) {
    parameters.push_back(
        {.name = ordered ? text("cut[", levels[k - 1], "|", levels[k], "]") : levels[k],
         .lower = -std::numeric_limits<double>::infinity(),
         .initial = 0,
         .prior = {}});
  }
  return {.name = name,
          .parameters = std::move(parameters),
          .link = FamilyTraits::Link::kProbability,
          .discrete = true,
          .separable = true,
          .levels = std::move(levels)};
}

}  // namespace

LevelFamily::LevelFamily(const char* name, std::vector<std::string> levels, bool ordered)
    : BuiltinFamily(level_traits(name, std::move(levels), ordered)), ordered_(ordered) {}

const char* LevelFamily::reject(double response, double /*trials*/) const {
  return unless_count(response) == nullptr && response < size() ? nullptr
                                                                : "one of the model's levels";
}

void LevelFamily::mean(std::span<const double> eta, std::span<const double> /*trials*/,
                       std::span<const double> parameters, std::span<double> out) const {
  LevelShares shares;
  for (std::size_t i = 0; i < eta.size(); ++i) {
    probabilities(eta[i], parameters, std::span(shares).first(size()));
    out[i] = 0;
    for (int level = 1; level < size(); ++level) out[i] += level * shares[level];
  }
}

double LevelFamily::simulate(double eta, double /*trials*/, std::span<const double> parameters,
                             Random& random) const {
  LevelShares shares;
  probabilities(eta, parameters, std::span(shares).first(size()));
  int level = 0;
  for (double left = random.uniform(); level + 1 < size(); ++level) {
    if (left -= shares[level]; left < 0) break;
  }
  return level;
}

double LevelFamily::cdf(double response, double eta, double /*trials*/,
                        std::span<const double> parameters) const {
  LevelShares shares;
  probabilities(eta, parameters, std::span(shares).first(size()));
  const auto below = static_cast<int>(std::clamp<double>(std::floor(response) + 1, 0, size()));
  return std::min(std::reduce(shares.begin(), shares.begin() + below), 1.0);
}

}  // namespace filbert
