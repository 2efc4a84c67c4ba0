#include "prediction/sources.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "filbert/errors.h"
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

}  // namespace

PredictionRows fitted_rows(const Model& model) {
  const ModelSpec& spec = model.design().spec();
  PredictionRows rows{nullptr, {}, spec.offset, spec.exposure, model.response().trials};
  for (int term = 0; term < std::ssize(spec.terms); ++term)
    rows.terms.push_back({term, nullptr, {}});
  return rows;
}

std::vector<EtaSource> eta_sources(const Design& design, const PredictionRows& rows) {
  const ModelSpec& spec = design.spec();
  const SparseMatrix& fixed = rows.fixed != nullptr ? *rows.fixed : spec.fixed;
  check_matrix(fixed, "X");
  if (fixed.columns != spec.fixed.columns) {
    throw InputError(
        text("X has ", fixed.columns, " columns, but the model has ", spec.fixed.columns, "."));
  }
  std::vector<EtaSource> sources{{EtaSource::kCoefficients, &fixed, {}}};
  for (const auto& [term, given, levels] : rows.terms) {
    if (term < 0 || term >= std::ssize(spec.terms))
      throw InputError(text("There is no term ", term, "."));
    const SparseMatrix& matrix = given != nullptr ? *given : spec.terms[term].design;
    const std::string what = text("The design of '", spec.terms[term].name, "'");
    check_matrix(matrix, what);
    if (matrix.rows != fixed.rows) {
      throw InputError(text(what, " has ", matrix.rows, " rows, but X has ", fixed.rows, "."));
    }
    sources.push_back({term, &matrix, levels});
  }
  check_per_row(rows.offset, fixed.rows, "offset", "must be finite", [](double) { return true; });
  check_per_row(rows.exposure, fixed.rows, "exposure", "must be finite, and 0 or more",
                [](double value) { return value >= 0; });
  check_per_row(
      rows.trials, fixed.rows, "trials", "must be whole numbers, 0 or more",
      [](double value) { return value >= 0 && value < 0x1p53 && value == std::floor(value); });
  return sources;
}

SourceValues::SourceValues(const DrawSet& draws, const EtaSource& source, std::uint64_t seed)
    : draws_(draws), term_(source.term), seed_(seed) {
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
  const auto coefficients = draws_.coefficients(draw);
  if (term_ == EtaSource::kCoefficients) return coefficients;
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
