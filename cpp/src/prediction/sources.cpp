#include "prediction/sources.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "filbert/errors.h"
#include "latent/families/cox.h"
#include "latent/families/levels.h"
#include "latent/problem.h"
#include "sparse/blocks.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert {
namespace {

template <typename Valid>
void check_per_row(std::span<const double> values, int rows, const char* input, const char* rule,
                   const Valid& valid) {
  if (!values.empty() && std::ssize(values) != rows) {
    throw InputError(text("There are ", rows, " rows to predict, but ", values.size(),
                          " values of ", input, "."));
  }
  std::vector<int> faults;
  for (int row = 0; row < std::ssize(values); ++row) {
    if (!std::isfinite(values[row]) || !valid(values[row])) faults.push_back(row);
  }
  if (!faults.empty()) throw RowError(input, rule, std::move(faults));
}

// The place of a part's first predictor among all.
int first_segment_of(const Design& design, int part) {
  const std::vector<FactorRows>& factors = design.structure().row_layout.factors;
  const auto found = std::ranges::find(factors, part, &FactorRows::part);
  if (found == factors.end()) throw InputError(text("There is no part ", part, "."));
  return found->first_segment;
}

PredictionRows own_rows(const Design& design, const Response& response, int part) {
  const ModelSpec& spec = design.spec();
  const RowLayout& layout = design.structure().row_layout;
  const int first = first_segment_of(design, part);
  const auto of = [&](const std::vector<double>& all, int from) {
    return all.empty() ? std::span(all) : std::span(all).subspan(from, spec.parts[part].rows);
  };
  const Segment& eta = layout.segments[first];
  PredictionRows rows{nullptr,
                      {},
                      of(spec.offset, eta.first),
                      of(spec.exposure, eta.first),
                      of(response.trials, layout.factors[eta.factor].first_response)};
  rows.part = part;
  rows.strata = spec.strata;
  rows.responses = response.values;
  for (int segment = first; const ModelPredictor& predictor : spec.parts[part].predictors) {
    if (segment > first)
      rows.further.push_back({nullptr, of(spec.offset, layout.segments[segment].first)});
    for (const int term : predictor.terms) rows.terms.push_back({term, nullptr, {}});
    for (int term = static_cast<int>(spec.terms.size()); const SharedTerm& shared : spec.shared) {
      if (shared.predictor == segment) rows.terms.push_back({term, nullptr, {}});
      ++term;
    }
    ++segment;
  }
  return rows;
}

}  // namespace

PredictionRows fitted_rows(const Model& model, int part) {
  return own_rows(model.design(), model.response(), part);
}

RowSources::RowSources(const Design& design, const PredictionRows& rows) {
  gather(design, rows, /*with_cuts=*/false);
}

RowSources::RowSources(const Problem& problem, int part) {
  gather(problem.fitted, own_rows(problem.fitted, problem.response, part), /*with_cuts=*/true);
}

const SparseMatrix* RowSources::fitted(const SparseMatrix& stacked, int first_row, int rows,
                                       int first_column, int columns) {
  if (rows == stacked.rows && columns == stacked.columns) return &stacked;
  return blocks_
      .emplace_back(
          std::make_shared<SparseMatrix>(block_of(stacked, rows, columns, first_row, first_column)))
      .get();
}

void RowSources::gather(const Design& design, const PredictionRows& rows, bool with_cuts) {
  const ModelSpec& spec = design.spec();
  const Design::Structure& structure = design.structure();
  const int first_segment = first_segment_of(design, rows.part);
  const ModelPart& part = spec.parts[rows.part];
  const auto first_row = [&](int k) {
    return structure.row_layout.segments[first_segment + k].first;
  };
  const LevelFamily* levels = with_levels(*part.family);
  const bool has_cuts = (levels != nullptr && levels->ordered()) || as_cox(*part.family) != nullptr;
  const bool all_columns = with_cuts && has_cuts;
  const int count = has_cuts && !with_cuts ? 1 : static_cast<int>(part.predictors.size());
  if (std::ssize(rows.further) + 1 < count) {
    throw InputError(text("The model has ", count, " predictors, but there are rows for ",
                          rows.further.size() + 1, "."));
  }
  const auto add = [&](EtaSource source, const std::string& what) {
    check_matrix(*source.matrix, what);
    if (!sources.empty() && source.matrix->rows != this->rows())
      throw InputError(
          text(what, " has ", source.matrix->rows, " rows, but X has ", this->rows(), "."));
    sources.push_back(std::move(source));
  };

  for (int k = 0; k < count; ++k) {
    const auto [given, offset] =
        k == 0 ? FurtherRows{rows.fixed, rows.offset} : rows.further[k - 1];
    const int first = all_columns ? 0 : part.predictors[k].first_coefficient;
    const int columns = all_columns ? spec.fixed.columns : part.predictors[k].coefficients;
    if (given != nullptr && given->columns != columns)
      throw InputError(
          text("X has ", given->columns, " columns, but the model has ", columns, "."));
    add({EtaSource::kCoefficients,
         given != nullptr ? given : fitted(spec.fixed, first_row(k), part.rows, first, columns),
         {},
         k,
         first},
        "X");
    check_per_row(offset, this->rows(), "offset", "must be finite", [](double) { return true; });
    offsets.push_back(offset);
  }
  for (const auto& [term, given, new_levels] : rows.terms) {
    const int shared = term - structure.term_count();
    if (term < 0 || shared >= std::ssize(spec.shared))
      throw InputError(text("There is no term ", term, "."));
    const int k = (shared < 0 ? structure.segment_of_term(term) : spec.shared[shared].predictor) -
                  first_segment;
    const std::string& name = shared < 0 ? spec.terms[term].name : spec.shared[shared].name;
    if (k < 0 || k >= count) throw InputError(text("The term '", name, "' is in another part."));
    EtaSource source{term, given, new_levels, k};
    if (shared >= 0) {
      source.term = spec.shared[shared].term;
      source.loading = structure.loaded[shared].loading;
      if (given == nullptr) source.matrix = &spec.shared[shared].design;
    } else if (given == nullptr) {
      const SparseMatrix& stacked = spec.terms[term].design;
      source.matrix = fitted(stacked, first_row(k), part.rows, 0, stacked.columns);
    }
    add(std::move(source), text("The design of '", name, "'"));
  }
  exposure = rows.exposure;
  check_per_row(rows.exposure, this->rows(), "exposure", "must be finite, and 0 or more",
                [](double value) { return value >= 0; });
  if (part.family->traits().takes_precisions) {
    return check_per_row(rows.trials, this->rows(), "precisions", "must be finite, and 0 or more",
                         [](double value) { return value >= 0; });
  }
  check_per_row(
      rows.trials, this->rows(), "trials", "must be whole numbers, 0 or more",
      [](double value) { return value >= 0 && value < 0x1p53 && value == std::floor(value); });
}

SourceValues::SourceValues(const DrawSet& draws, const EtaSource& source, std::uint64_t seed)
    : draws_(draws), source_(source), term_(source.term), seed_(seed) {
  if (term_ == EtaSource::kCoefficients) return;
  const ModelTerm& term = draws.design().spec().terms[term_];
  fitted_.resize(term.design.columns);
  if (source.matrix->columns == term.design.columns) return;
  extension_ = term.term->extend(source.levels);
  if (!extension_)
    throw InputError(text("The term '", term.name, "' cannot predict at new levels."));
  if (extension_->size() != source.matrix->columns) {
    throw InputError(text("With its new levels, '", term.name, "' has ", extension_->size(),
                          " effects, but its design has ", source.matrix->columns, " columns."));
  }
  extended_.resize(extension_->size());
}

std::span<const double> SourceValues::at(int draw) {
  if (term_ == EtaSource::kCoefficients)
    return draws_.coefficients(draw).subspan(source_.first_coefficient);
  const std::span<double> effects = effects_at(draw);
  if (source_.loading >= 0) as_vector(effects) *= draws_.parameters(draw)[source_.loading];
  return effects;
}

std::span<double> SourceValues::effects_at(int draw) {
  const auto coefficients = draws_.coefficients(draw);
  term_effects(draws_.design(), term_, draws_.latent(draw), coefficients, fitted_);
  if (!extension_) return fitted_;
  lines_.clear();
  for (const int line : draws_.design().line_coefficients(term_)) {
    lines_.push_back(line < 0 ? 0 : coefficients[line]);
  }
  const auto stream = (static_cast<std::uint64_t>(term_) << 32U) + static_cast<std::uint64_t>(draw);
  Random random = noise_stream(seed_, Noise::kNewLevels, stream);
  extension_->draw(draws_.term_parameters(draw, term_), lines_, fitted_, random, extended_);
  return extended_;
}

}  // namespace filbert
