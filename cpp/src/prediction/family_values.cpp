#include "prediction/family_values.h"

#include <algorithm>

#include "filbert/errors.h"
#include "latent/families/density.h"
#include "latent/stacking.h"
#include "support/text.h"

namespace filbert {

FamilyValues::FamilyValues(const DrawSet& draws, int part)
    : draws_(draws), family_(*draws.design().spec().parts.at(part).family) {
  const ModelPart& own = draws.design().spec().parts[part];
  const auto place_in = [](const auto& all, const std::string& name, const auto& name_of) {
    const auto found = std::ranges::find(all, name, name_of);
    return found == all.end() ? -1 : static_cast<int>(found - all.begin());
  };
  for (const Parameter& parameter : family_.traits().parameters) {
    const std::string name = prefixed(own.name, parameter.name);
    const int predictor = place_in(own.predictors, parameter.name, &ModelPredictor::name);
    const int hyper = place_in(draws.design().parameter_names(), name, std::identity{});
    if (predictor > 0) {
      sources_.push_back({Source::Kind::kPredictor, predictor});
      by_row_ = true;
    } else if (hyper >= 0) {
      sources_.push_back({Source::Kind::kHyperparameter, hyper});
    } else {
      sources_.push_back({Source::Kind::kCoefficient,
                          place_in(draws.design().coefficient_names(), name, std::identity{})});
    }
  }
}

int FamilyValues::place_of(const std::string& parameter) const {
  const std::vector<Parameter>& all = family_.traits().parameters;
  const auto found = std::ranges::find(all, parameter, &Parameter::name);
  if (found == all.end())
    throw InputError(text("The ", family_.traits().name, " family has no '", parameter, "'."));
  return static_cast<int>(found - all.begin());
}

void FamilyValues::fill(int draw, ConstColumns predictors, std::size_t row,
                        std::span<double> values) const {
  for (std::size_t j = 0; j < values.size(); ++j) {
    const auto [kind, place] = sources_[j];
    if (kind == Source::Kind::kPredictor) {
      values[j] = from_link(family_.traits().parameters[j], predictors[place][row]);
    } else {
      values[j] = (kind == Source::Kind::kCoefficient ? draws_.coefficients(draw)
                                                      : draws_.parameters(draw))[place];
    }
  }
}

}  // namespace filbert
