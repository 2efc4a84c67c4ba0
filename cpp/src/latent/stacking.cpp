#include "latent/stacking.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "filbert/predictors.h"
#include "latent/baselines.h"
#include "latent/families/cox.h"
#include "latent/families/levels.h"
#include "latent/structure.h"
#include "sparse/blocks.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert {
namespace {

// Lays the rows of specifications one under another, and their coefficients and terms side by side.
class Stack {
 public:
  explicit Stack(int rows) : rows_(rows) {}

  // Returns where its coefficients and terms went.
  ModelPredictor add(const std::string& prefix, ModelSpec block) {
    ModelPredictor placed{{}, spec.fixed.columns, block.fixed.columns};
    const int first = spec.fixed.rows;
    spec.fixed = block_diagonal({spec.fixed, block.fixed});
    for (const std::string& name : block.coefficient_names)
      spec.coefficient_names.push_back(prefixed(prefix, name));
    for (ModelTerm& term : block.terms) {
      term.name = prefixed(prefix, term.name);
      term.design = embedded(term.design, rows_, term.design.columns, first);
      placed.terms.push_back(static_cast<int>(spec.terms.size()));
      spec.terms.push_back(std::move(term));
    }
    place(block.offset, first, 0, spec.offset);
    place(block.exposure, first, 1, spec.exposure);
    place(block.weights, first, 1, spec.weights);
    return placed;
  }

  ModelSpec spec;

 private:
  void place(const std::vector<double>& values, int first, double usual,
             std::vector<double>& all) const {
    if (values.empty()) return;
    all.resize(rows_, usual);
    std::ranges::copy(values, all.begin() + first);
  }

  int rows_;
};

// The specification of one further predictor, which weighs its rows as the first does.
ModelSpec as_block(ParameterFormula formula, const ModelSpec& first) {
  ModelSpec block{.family = first.family,
                  .fixed = std::move(formula.fixed),
                  .coefficient_names = std::move(formula.coefficient_names),
                  .terms = std::move(formula.terms),
                  .offset = std::move(formula.offset),
                  .exposure = {},
                  .weights = first.weights,
                  .priors = {}};
  if (block.fixed.rows != first.fixed.rows) {
    throw InputError(text("The predictor of '", formula.parameter, "' has ", block.fixed.rows,
                          " rows, but the first has ", first.fixed.rows, "."));
  }
  check_spec(block);
  return block;
}

// One part, whose first predictor is that of `spec`. Coefficients keep the order of the formulas'
// rows, which is that of the family's parameters.
ModelSpec stacked(ModelSpec spec, const std::string& prefix,
                  std::vector<ParameterFormula> formulas) {
  ModelPart part{{}, spec.family, spec.fixed.rows, {}};
  std::vector<ModelSpec> blocks;
  blocks.reserve(formulas.size());
  for (const ParameterFormula& formula : formulas) blocks.push_back(as_block(formula, spec));
  Stack stack(part.rows * static_cast<int>(1 + formulas.size()));
  stack.spec.family = spec.family;
  stack.spec.priors = spec.priors;
  stack.spec.ordering = spec.ordering;
  part.predictors.push_back(stack.add(prefix, std::move(spec)));
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    part.predictors.push_back(stack.add(formulas[k].parameter, std::move(blocks[k])));
    part.predictors.back().name = formulas[k].parameter;
  }
  stack.spec.parts = {std::move(part)};
  return std::move(stack.spec);
}

ModelSpec with_level_predictors(ModelSpec spec, const LevelFamily& family) {
  std::vector<ParameterFormula> formulas;
  for (const Parameter& level : family.traits().parameters)
    formulas.push_back({level.name, spec.fixed, spec.coefficient_names, spec.terms, spec.offset});
  return stacked(std::move(spec), family.traits().levels[1], std::move(formulas));
}

ModelSpec with_cut_columns(ModelSpec spec, const LevelFamily& family) {
  const int rows = spec.fixed.rows;
  const int cuts = family.size() - 1;
  const SparseMatrix none = SparseMatrix::zero(rows, cuts);
  spec.fixed = side_by_side({none, spec.fixed}, rows);
  for (int k = 0; k < cuts; ++k) {
    spec.coefficient_names.insert(spec.coefficient_names.begin() + k,
                                  family.traits().parameters[k].name);
  }
  ModelSpec result = stacked(std::move(spec), {}, {{"gap", SparseMatrix::zero(rows, 0), {}}});
  ModelPredictor& eta = result.parts[0].predictors[0];
  eta.first_coefficient += cuts;
  eta.coefficients -= cuts;
  return with_cuts(std::move(result), {std::vector<double>(rows), {}});
}

ModelSpec with_baseline_columns(ModelSpec spec, const CoxFamily& family) {
  const int rows = spec.fixed.rows;
  if (std::ssize(family.risk_sets().spells) != rows)
    throw InputError(text("Make the cox family with cox_family, from all ", rows, " times."));
  check_varies_within_strata(spec, family);
  const int own = spec.fixed.columns;
  for (const Parameter& knot : family.traits().parameters) {
    spec.coefficient_names.push_back(knot.name);
    ++spec.fixed.columns;
  }
  std::vector<ParameterFormula> rises{{"rise", SparseMatrix::zero(rows, 0), {}}};
  if (family.late_entry()) rises.push_back({"rise_since_entry", SparseMatrix::zero(rows, 0), {}});
  ModelSpec result = stacked(std::move(spec), {}, std::move(rises));
  result.parts[0].predictors[0].coefficients = own;
  return with_baselines(std::move(result));
}

ColumnRange cuts_of(const ModelPart& part) {
  const LevelFamily* family = with_levels(*part.family);
  const int count = family != nullptr && family->ordered() ? family->size() - 1 : 0;
  return {part.predictors[0].first_coefficient - count, count};
}

int place_of_parameter(const FamilyTraits& traits, const std::string& name) {
  const auto found = std::ranges::find(traits.parameters, name, &Parameter::name);
  if (found != traits.parameters.end() && traits.levels.empty())
    return static_cast<int>(found - traits.parameters.begin());
  std::vector<std::string> names;
  for (const Parameter& parameter : traits.parameters) names.push_back(parameter.name);
  const bool any = !names.empty() && traits.levels.empty();
  throw InputError(text("The ", traits.name, " family has no parameter '", name,
                        "' to give a formula or a term to. ",
                        any ? text("It has: ", listed(names), ".")
                            : "It has none: give one formula, or choose a family that has."));
}

void add_priors(const std::string& part, const std::map<std::string, Prior>& own,
                std::map<std::string, Prior>& all) {
  for (auto [key, prior] : own) {
    if (prior.kind == Prior::Kind::kTied) prior.other = prefixed(part, prior.other);
    all.emplace(prefixed(part, key), std::move(prior));
  }
}

// The term at the end of a chain of shares has the effects.
int owner_of(const ModelSpec& spec, const std::map<std::string, std::string>& share,
             const std::string& user) {
  const auto find = [&](const std::string& name) {
    const auto found = std::ranges::find(spec.terms, name, &ModelTerm::name);
    if (found != spec.terms.end()) return found;
    std::vector<std::string> names;
    for (const ModelTerm& term : spec.terms) names.push_back(term.name);
    throw InputError(text("share has '", user, "': '", share.at(user), "', but '", name,
                          "' is not a term. The terms are: ", listed(names, 30), "."));
  };
  const auto copy = find(user);
  std::string name = share.at(user);
  for (std::size_t steps = 0; share.contains(name); name = share.at(name)) {
    if (++steps > share.size()) {
      throw InputError(text("'", user, "' shares '", share.at(user),
                            "', and the shares run in a circle. One term must have the effects."));
    }
  }
  const auto owner = find(name);
  const TermLayout& first = copy->term->layout();
  const TermLayout& second = owner->term->layout();
  if (first.effects.rows != second.effects.rows || first.components != second.components ||
      first.parameters.size() != second.parameters.size() ||
      first.pattern.indices != second.pattern.indices) {
    throw InputError(text("'", user, "' cannot share '", name, "', which has another structure."));
  }
  return static_cast<int>(owner - spec.terms.begin());
}

// The terms that share another's effects leave the list of terms.
void move_to_shared(const std::map<std::string, std::string>& share, ModelSpec& spec) {
  std::map<std::string, int> owners;
  for (const auto& entry : share) owners[entry.first] = owner_of(spec, share, entry.first);
  std::vector<int> places;
  for (int kept = 0; const ModelTerm& term : spec.terms)
    places.push_back(share.contains(term.name) ? -1 : kept++);
  int row = 0;
  int index = 0;
  for (ModelPart& part : spec.parts) {
    for (ModelPredictor& predictor : part.predictors) {
      for (int& term : predictor.terms) {
        const ModelTerm& own = spec.terms[term];
        term = places[term];
        if (term >= 0) continue;
        spec.shared.push_back({own.name, places[owners[own.name]], index,
                               block_of(own.design, part.rows, own.design.columns, row)});
      }
      std::erase(predictor.terms, -1);
      row += part.rows;
      ++index;
    }
  }
  std::erase_if(spec.terms, [&](const ModelTerm& term) { return share.contains(term.name); });
}

}  // namespace

std::string prefixed(const std::string& prefix, const std::string& name) {
  return prefix.empty() || name.empty() ? prefix + name : prefix + "." + name;
}

ModelSpec with_parts(ModelSpec spec) {
  check_spec(spec);
  if (!spec.parts.empty()) return spec;
  if (const LevelFamily* family = with_levels(*spec.family)) {
    return family->ordered() ? with_cut_columns(std::move(spec), *family)
                             : with_level_predictors(std::move(spec), *family);
  }
  if (const CoxFamily* family = as_cox(*spec.family))
    return with_baseline_columns(std::move(spec), *family);
  ModelPredictor eta{{}, 0, spec.fixed.columns};
  for (int term = 0; term < std::ssize(spec.terms); ++term) eta.terms.push_back(term);
  spec.parts = {{{}, spec.family, spec.fixed.rows, {std::move(eta)}}};
  return spec;
}

std::vector<ColumnRange> cut_columns(const ModelSpec& spec) {
  std::vector<ColumnRange> all;
  for (const ModelPart& part : spec.parts) {
    if (const ColumnRange cuts = cuts_of(part); cuts.count > 0) all.push_back(cuts);
    for (const ColumnRange& knots : baseline_columns(part)) all.push_back(knots);
  }
  return all;
}

ModelSpec with_cuts(ModelSpec spec, const Response& response) {
  std::vector<Triplet> entries;
  std::vector<bool> is_cut(spec.fixed.columns);
  int row = 0;
  std::size_t first_response = 0;
  for (const ModelPart& part : spec.parts) {
    const auto [lowest, cuts] = cuts_of(part);
    std::fill_n(is_cut.begin() + lowest, cuts, true);
    for (int i = 0; cuts > 0 && i < part.rows; ++i) {
      const double y = response.values[first_response + i];
      const int level = y >= 0 && y <= cuts ? static_cast<int>(y) : 0;
      entries.push_back({row + i, lowest + std::min(level, cuts - 1), -1});
      if (level == 0 || level == cuts) continue;
      entries.push_back({row + part.rows + i, lowest + level, 1});
      entries.push_back({row + part.rows + i, lowest + level - 1, -1});
    }
    row += part.rows * static_cast<int>(part.predictors.size());
    first_response += part.rows;
  }
  const SparseMatrix& old = spec.fixed;
  for (int i = 0; i < old.rows; ++i) {
    for (int at = old.starts[i]; at < old.starts[i + 1]; ++at) {
      if (!is_cut[old.indices[at]]) entries.push_back({i, old.indices[at], old.values[at]});
    }
  }
  spec.fixed = SparseMatrix::from_triplets(old.rows, old.columns, entries);
  return spec;
}

ModelSpec with_formulas(ModelSpec spec, std::vector<ParameterFormula> formulas) {
  if (formulas.empty()) return spec;
  check_spec(spec);
  if (!spec.parts.empty()) throw InputError("Give a model all of its formulas at once.");
  if (as_cox(*spec.family) != nullptr) throw InputError("The cox family takes one formula.");
  const FamilyTraits& traits = spec.family->traits();
  const auto place = [&](const ParameterFormula& formula) {
    return place_of_parameter(traits, formula.parameter);
  };
  for (const ParameterFormula& formula : formulas) {
    place(formula);
    if (std::ranges::count(formulas, formula.parameter, &ParameterFormula::parameter) > 1)
      throw InputError(text("There are two formulas for '", formula.parameter, "'. Join them."));
  }
  std::ranges::sort(formulas, {}, place);
  return stacked(std::move(spec), {}, std::move(formulas));
}

ModelSpec join(std::vector<JointPart> parts, const std::map<std::string, std::string>& share) {
  if (parts.empty()) throw InputError("A joint model needs at least one part.");
  int rows = 0;
  for (JointPart& part : parts) {
    part.spec = with_parts(std::move(part.spec));
    if (part.name.empty() || std::ranges::count(parts, part.name, &JointPart::name) > 1)
      throw InputError(text("Each part needs a name of its own, which '", part.name, "' is not."));
    if (!part.spec.parts[0].name.empty())
      throw InputError(text("The part '", part.name, "' is joint itself. List its parts instead."));
    if (!part.spec.strata.empty())
      throw InputError(text("The part '", part.name, "' has strata, which a joint model cannot."));
    rows += part.spec.fixed.rows;
  }
  Stack stack(rows);
  stack.spec.ordering = parts[0].spec.ordering;
  for (auto& [name, spec] : parts) {
    ModelPart part = std::move(spec.parts[0]);
    part.name = name;
    add_priors(name, spec.priors, stack.spec.priors);
    const int first_term = static_cast<int>(stack.spec.terms.size());
    const ModelPredictor placed = stack.add(name, std::move(spec));
    for (ModelPredictor& predictor : part.predictors) {
      predictor.first_coefficient += placed.first_coefficient;
      for (int& term : predictor.terms) term += first_term;
    }
    stack.spec.parts.push_back(std::move(part));
  }
  move_to_shared(share, stack.spec);
  return std::move(stack.spec);
}

}  // namespace filbert
