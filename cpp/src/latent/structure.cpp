#include "latent/structure.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "filbert/errors.h"
#include "filbert/fit.h"
#include "latent/bar_basis.h"
#include "latent/lines.h"
#include "latent/priors/hyperparameters.h"
#include "latent/row_chunks.h"
#include "sparse/blocks.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr const char* kAllCoefficients = "coefficients";

// The columns of `matrix` in `kept`, which is increasing.
SparseMatrix keep_columns(const SparseMatrix& matrix, const std::vector<int>& kept) {
  std::vector<Triplet> selection;
  selection.reserve(kept.size());
  for (int j = 0; j < std::ssize(kept); ++j) selection.push_back({kept[j], j, 1});
  return product(matrix, SparseMatrix::from_triplets(matrix.columns, static_cast<int>(kept.size()),
                                                     selection));
}

}  // namespace

Design::Structure::Structure(ModelSpec given) : spec(std::move(given)) {
  check_spec(spec);
  declare_parameters();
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
  const auto& of_family = spec.family->traits().parameters;
  parameters.insert(parameters.end(), of_family.begin(), of_family.end());
  for (const Parameter& parameter : parameters) parameter_names.push_back(parameter.name);
}

const Prior* Design::Structure::joint_prior() const {
  const auto found = spec.priors.find(kAllCoefficients);
  const bool joint = found != spec.priors.end() && found->second.kind == Prior::Kind::kJointNormal;
  return joint ? &found->second : nullptr;
}

const Prior* Design::Structure::coefficient_prior(int coefficient) const {
  auto found = spec.priors.find(coefficient_names[coefficient]);
  if (found == spec.priors.end() && joint_prior() == nullptr)
    found = spec.priors.find(kAllCoefficients);
  return found == spec.priors.end() ? nullptr : &found->second;
}

void Design::Structure::build_coefficients() {
  KeptLines kept(spec);
  const SparseMatrix widened =
      kept.names.empty() ? SparseMatrix{} : side_by_side({spec.fixed, kept.columns}, rows());
  const SparseMatrix* design = kept.names.empty() ? &spec.fixed : &widened;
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
  if (std::ssize(estimated) == design->columns) {
    fixed = FixedRows(*design);
  } else {
    filbert::add_product(*design, as_span(fixed_values), offset);
    fixed = FixedRows(keep_columns(*design, estimated));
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
    claim(parameter_names[k], term == term_count()
                                  ? text("the ", spec.family->traits().name, " family")
                                  : text("the term '", spec.terms[term].name, "'"));
  }

  std::vector<std::string> keys = Hyperparameters::prior_keys(parameters);
  for (const auto& [key, prior] : spec.priors) {
    if (std::ranges::find(keys, key) != keys.end()) {
      parameter_priors.emplace(key, prior);
    } else if (key != kAllCoefficients &&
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
  SparseMatrix to_effects = block_diagonal({maps.begin(), maps.end()});
  prior_pattern = block_diagonal(patterns);
  gaussian.emplace(pattern_with_grams(prior_pattern, {design, to_effects}),
                   block_diagonal({constraints.begin(), constraints.end()}), std::move(pins),
                   spec.ordering);

  const SparseMatrix& pattern = gaussian->pattern;
  for (int row = 0; row < prior_pattern.rows; ++row) {
    for (int at = prior_pattern.starts[row]; at < prior_pattern.starts[row + 1]; ++at) {
      prior_slots.push_back(pattern.find(row, prior_pattern.indices[at]));
    }
  }
  latent = LatentRows(std::move(design), pattern);
  effects = LatentRows(std::move(to_effects), pattern);
}

void Design::Structure::add_product(std::span<const double> x, std::span<double> result,
                                    int threads) const {
  for_row_chunks(rows(), threads, [&](int first, int count) {
    fixed.add_product(first, x.subspan(latent_size()), result.subspan(first, count));
    latent.add_product(first, x, result.subspan(first, count));
  });
}

void Design::Structure::transposed_product(std::span<const double> by_row,
                                           std::span<double> result) const {
  std::ranges::fill(result, 0.0);
  for_row_chunks(rows(), 1, [&](int first, int count) {
    fixed.add_transposed(first, by_row.subspan(first, count), result.subspan(latent_size()));
    latent.add_transposed(first, by_row.subspan(first, count), result);
  });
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
