#include "latent/structure.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "filbert/errors.h"
#include "filbert/fit.h"
#include "latent/bar_basis.h"
#include "latent/baselines.h"
#include "latent/lines.h"
#include "latent/priors/hyperparameters.h"
#include "latent/stacking.h"
#include "sparse/analysis.h"
#include "sparse/blocks.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr const char* kAllCoefficients = "coefficients";
// The sd of a loading's default prior, where 1 moves both predictors alike in their own units.
constexpr double kLoadingWidth = 2;

// The columns of `matrix` in `kept`, which is increasing.
SparseMatrix keep_columns(const SparseMatrix& matrix, const std::vector<int>& kept) {
  std::vector<Triplet> selection;
  selection.reserve(kept.size());
  for (int j = 0; j < std::ssize(kept); ++j) selection.push_back({kept[j], j, 1});
  return product(matrix, SparseMatrix::from_triplets(matrix.columns, static_cast<int>(kept.size()),
                                                     selection));
}

}  // namespace

Design::Structure::Structure(ModelSpec given)
    : spec(with_parts(std::move(given))), row_layout(spec) {
  declare_parameters();
  declare_loadings();
  for (const Parameter& parameter : parameters) parameter_names.push_back(parameter.name);
  build_coefficients();
  sort_priors();
  build_latent();
  spec.ordering = nullptr;
}

void Design::Structure::declare_parameters() {
  offsets.emplace_back();
  for (int term = 0; term < term_count(); ++term) {
    const TermLayout& own = layout(term);
    for (Parameter parameter : own.parameters) {
      parameter.name = spec.terms[term].name + "." + parameter.name;
      parameters.push_back(std::move(parameter));
    }
    const TermOffsets last = offsets.back();
    offsets.push_back({last.latent + own.size(), last.values + own.pattern.entries(),
                       last.effects + own.effects.rows, static_cast<int>(parameters.size())});
  }
  parameters.insert(parameters.end(), row_layout.parameters.begin(), row_layout.parameters.end());
}

void Design::Structure::declare_loadings() {
  for (int first = rows(); const SharedTerm& shared : spec.shared) {
    loaded.push_back(
        {first, row_layout.segments[shared.predictor], static_cast<int>(parameters.size())});
    parameters.push_back({.name = shared.name + ".loading",
                          .lower = -std::numeric_limits<double>::infinity(),
                          .prior = Prior::normal(0, kLoadingWidth)});
    first += shared.design.rows;
  }
  products = row_products(row_layout, loaded);
}

std::vector<int> Design::Structure::design_boundaries() const {
  std::vector<int> boundaries = row_layout.boundaries();
  for (const LoadedRows& shared : loaded) boundaries.push_back(shared.first + shared.target.count);
  return boundaries;
}

int Design::Structure::segment_of_term(int term) const {
  int segment = 0;
  for (const ModelPart& part : spec.parts) {
    for (const ModelPredictor& predictor : part.predictors) {
      if (std::ranges::count(predictor.terms, term) > 0) return segment;
      ++segment;
    }
  }
  return 0;
}

Ordering Design::Structure::same_ordering() const {
  const std::vector<int>& slots = gaussian->symbolic.analysis().slot_of;
  std::vector<int> order(slots.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int node) { return slots[node]; });
  return [order = std::move(order)](const SparseMatrix&) { return order; };
}

// The whole model's "coefficients" overrides that of the part which the name starts with.
const Prior* Design::Structure::prior_of_all(const std::string& name) const {
  auto found = spec.priors.find(kAllCoefficients);
  for (const ModelPart& part : spec.parts) {
    if (found == spec.priors.end() && name.starts_with(part.name + "."))
      found = spec.priors.find(prefixed(part.name, kAllCoefficients));
  }
  return found == spec.priors.end() ? nullptr : &found->second;
}

const Prior* Design::Structure::joint_prior(int part) const {
  const Prior* prior = prior_of_all(spec.parts[part].name + ".");
  return prior != nullptr && prior->kind == Prior::Kind::kJointNormal ? prior : nullptr;
}

const Prior* Design::Structure::coefficient_prior(int coefficient) const {
  const std::string& name = coefficient_names[coefficient];
  if (const auto own = spec.priors.find(name); own != spec.priors.end()) return &own->second;
  // A prior that is meant for log hazard ratios would bend the baseline, and so bias them.
  if (is_baseline(spec, coefficient)) return nullptr;
  const Prior* prior = prior_of_all(name);
  return prior != nullptr && prior->kind == Prior::Kind::kJointNormal ? nullptr : prior;
}

void Design::Structure::build_coefficients() {
  KeptLines kept(spec, row_layout.boundaries());
  const SparseMatrix* design = &spec.fixed;
  SparseMatrix widened;
  if (!kept.names.empty() || !loaded.empty()) {
    widened = side_by_side({spec.fixed, kept.columns}, rows());
    design = &widened;
  }
  for (const SharedTerm& shared : spec.shared) {
    const SparseMatrix of_term = block_of(kept.effects, shared.design.columns, widened.columns,
                                          offsets[shared.term].effects);
    const SparseMatrix own = product(shared.design, of_term);
    widened = one_under_another({widened, own});
  }
  coefficient_names = spec.coefficient_names;
  coefficient_names.insert(coefficient_names.end(), kept.names.begin(), kept.names.end());
  line_coefficients = std::move(kept.coefficients);
  line_notes = std::move(kept.notes);
  lines = std::move(kept.effects);

  fixed_values.setZero(design->columns);
  for (int j = 0; j < design->columns; ++j) {
    const Prior* prior = coefficient_prior(j);
    if (prior == nullptr || prior->kind == Prior::Kind::kNormal) {
      estimated.push_back(j);
    } else if (prior->kind == Prior::Kind::kFixed) {
      fixed_values[j] = prior->first;
    } else {
      throw InputError(text("The prior of the coefficient '", coefficient_names[j],
                            "' must be a Normal, or a number that fixes it."));
    }
  }
  offset = spec.offset;
  offset.resize(rows());
  // A row without exposure gets no weight, so its offset only has to be finite.
  for (std::size_t row = 0; row < spec.exposure.size(); ++row) {
    if (spec.exposure[row] > 0) offset[row] += std::log(spec.exposure[row]);
  }
  if (!row_layout.strata.empty()) {
    widened = row_layout.strata.centred(*design);
    design = &widened;
  }
  if (std::ssize(estimated) == design->columns) {
    fixed = FixedRows(*design, design_boundaries());
  } else {
    offset.resize(design->rows);
    add_product(*design, as_span(fixed_values), offset);
    if (std::any_of(offset.begin() + rows(), offset.end(), [](double part) { return part != 0; }))
      throw InputError("The slope of a shared term can be fixed only at 0.");
    offset.resize(rows());
    fixed = FixedRows(keep_columns(*design, estimated), design_boundaries());
  }
  to_coefficients.setZero(design->columns, fixed.size());
  for (int j = 0; j < fixed.size(); ++j)
    to_coefficients.row(estimated[j]) = fixed.transform().row(j);
}

// Every name has one owner, and every prior has a parameter.
void Design::Structure::sort_priors() {
  std::map<std::string, std::string> owners;
  const auto claim = [&](const std::string& name, const std::string& owner) {
    if (const auto [entry, is_new] = owners.emplace(name, owner); !is_new) {
      throw InputError(text("The name '", name, "' belongs both to ", entry->second, " and to ",
                            owner,
                            ". Rename the column, or give the term another name with name=."));
    }
  };
  for (const std::string& name : coefficient_names) claim(name, "a coefficient");
  for (int k = 0; k < std::ssize(parameters); ++k) {
    const int term = term_of(k);
    const std::string family =
        spec.family ? text("the ", spec.family->traits().name, " family") : "a part's family";
    claim(parameter_names[k],
          term == term_count() ? family : text("the term '", spec.terms[term].name, "'"));
  }

  std::vector<std::string> keys = Hyperparameters::prior_keys(parameters);
  const auto covers_coefficients = [&](const std::string& key) {
    return key == kAllCoefficients || std::ranges::any_of(spec.parts, [&](const ModelPart& part) {
             return key == prefixed(part.name, kAllCoefficients);
           });
  };
  for (const auto& [key, prior] : spec.priors) {
    if (std::ranges::find(keys, key) != keys.end()) {
      parameter_priors.emplace(key, prior);
    } else if (!covers_coefficients(key) &&
               std::ranges::find(coefficient_names, key) == coefficient_names.end()) {
      keys.emplace_back(kAllCoefficients);
      keys.insert(keys.end(), coefficient_names.begin(), coefficient_names.end());
      throw InputError(text("priors has the unknown key '", key,
                            "'. The known ones are: ", listed(keys, 60), "."));
    }
  }
}

void Design::Structure::build_latent() {
  std::vector<SparseMatrix> designs;
  std::vector<SparseMatrix> constraints;
  MatrixList patterns;
  std::vector<SparseMatrix> maps;
  std::vector<int> pins;
  for (int term = 0; term < term_count(); ++term) {
    const TermLayout& own = layout(term);
    const Matrix& basis =
        bar_bases.emplace_back(orthogonal_basis(spec.terms[term], spec.weights, spec.priors));
    maps.push_back(basis.size() == 0 ? own.effects : effects_in_basis(own, basis));
    designs.push_back(product(spec.terms[term].design, maps.back()));
    constraints.push_back(own.constraints);
    constraints.back().columns = own.size();
    patterns.emplace_back(own.pattern);
    for (const int pin : own.pins) pins.push_back(offsets[term].latent + pin);
  }
  SparseMatrix design = side_by_side({designs.begin(), designs.end()}, rows());
  designs.clear();
  for (const SharedTerm& shared : spec.shared) {
    const SparseMatrix own = embedded(product(shared.design, maps[shared.term]), shared.design.rows,
                                      latent_size(), 0, offsets[shared.term].latent);
    design = one_under_another({design, own});
  }
  const SparseMatrix joined = joined_rows(design, products);
  const SparseMatrix of_strata = StratumMeans::reach(row_layout.strata, design);
  SparseMatrix to_effects = block_diagonal({maps.begin(), maps.end()});
  prior_pattern = block_diagonal(patterns);
  gaussian.emplace(pattern_with_grams(prior_pattern, {design, joined, of_strata, to_effects}),
                   block_diagonal({constraints.begin(), constraints.end()}), std::move(pins),
                   spec.ordering);

  const SparseMatrix& pattern = gaussian->pattern;
  for (int row = 0; row < prior_pattern.rows; ++row) {
    for (int at = prior_pattern.starts[row]; at < prior_pattern.starts[row + 1]; ++at) {
      prior_slots.push_back(pattern.find(row, prior_pattern.indices[at]));
    }
  }
  for (RowProduct& own : products) own.locate(design, pattern);
  latent = LatentRows(std::move(design), pattern);
  effects = LatentRows(std::move(to_effects), pattern);
  if (!row_layout.strata.empty())
    stratum_means.emplace(row_layout.strata, fixed, latent.map(), pattern);
}

void Design::Structure::report_coefficients(std::span<const double> working,
                                            std::span<double> result) const {
  as_vector(result) = fixed_values;
  add_combinations(1, to_coefficients, as_const_vector(working), as_vector(result));
}

Matrix Design::Structure::to_working(const MatrixView& reported) const {
  // Back substitution: T is triangular once its columns are put in the order of X's.
  Matrix working = Matrix::Zero(fixed.size(), reported.cols());
  for (int j = fixed.size() - 1; j >= 0; --j) {
    const int index = fixed.working_index(j);
    const Matrix known = times(Matrix(fixed.transform().row(j)), working);
    working.row(index) = (reported.row(estimated[j]) - known) / fixed.transform()(j, index);
  }
  return working;
}

Vector Design::Structure::joint_vector(std::span<const double> u,
                                       std::span<const double> coefficients) const {
  Vector x(size());
  x.head(latent_size()) = as_const_vector(u);
  x.tail(fixed.size()) = to_working(as_const_vector(coefficients));
  return x;
}

void Design::Structure::report_effects(int first, std::span<const double> u,
                                       std::span<const double> coefficients,
                                       std::span<double> result) const {
  std::ranges::fill(result, 0.0);
  effects.add_product(first, u, result);
  for (int k = 0; lines.entries() > 0 && k < std::ssize(result); ++k) {
    for (int at = lines.starts[first + k]; at < lines.starts[first + k + 1]; ++at) {
      result[k] += lines.values[at] * coefficients[lines.indices[at]];
    }
  }
}

Design::Design(ModelSpec spec) : structure_(std::make_shared<const Structure>(std::move(spec))) {}

const ModelSpec& Design::spec() const { return structure_->spec; }
const std::vector<std::string>& Design::coefficient_names() const {
  return structure_->coefficient_names;
}
const std::vector<int>& Design::line_coefficients(int term) const {
  return structure_->line_coefficients.at(term);
}
const std::vector<std::string>& Design::parameter_names() const {
  return structure_->parameter_names;
}

void term_effects(const Design& design, int term, std::span<const double> latent,
                  std::span<const double> coefficients, std::span<double> effects) {
  design.structure().report_effects(design.structure().offsets.at(term).effects, latent,
                                    coefficients, effects);
}

}  // namespace filbert
