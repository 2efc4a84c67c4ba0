#include "filbert/hypotheses.h"

#include <utility>

#include "filbert/errors.h"
#include "inference/hypotheses/contrasts.h"
#include "inference/hypotheses/peak_gaussian.h"
#include "inference/hypotheses/smooth_test.h"
#include "latent/terms/matrices.h"
#include "latent/undetermined.h"
#include "sparse/blocks.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert {
namespace {

void check_combinations(const Design& design, const Combinations& rows) {
  check_matrix(rows.coefficients, "The weights of the coefficients");
  if (std::cmp_not_equal(rows.coefficients.columns, design.coefficient_names().size()))
    throw InputError("A combination needs one column for each coefficient.");
  for (const auto& [term, own] : rows.terms) {
    if (term < 0 || term >= design.structure().term_count())
      throw InputError(text("The model has no term ", term, "."));
    const ModelTerm& given = design.spec().terms[term];
    const std::string what = text("The design of '", given.name, "'");
    check_matrix(own, what);
    if (own.rows != rows.coefficients.rows || own.columns != given.design.columns) {
      throw InputError(text(what, " must have ", rows.coefficients.rows, " rows and ",
                            given.design.columns, " columns."));
    }
  }
}

void check_fit_of(const Model& model, const Fit& fit) {
  const std::size_t size = model.design().coefficient_names().size();
  if (fit.method != Method::kMl)
    throw InputError("Only a fit by maximum likelihood has estimates and tests.");
  if (fit.covariance.size() != size * size) throw InputError("The fit is not of this model.");
}

SparseMatrix latent_weights(const Design::Structure& structure, const Combinations& rows) {
  std::vector<Triplet> all;
  for (const auto& [term, design] : rows.terms) {
    for (Triplet entry : terms::triplets_of(product(design, structure.layout(term).effects))) {
      entry.column += structure.offsets[term].latent;
      all.push_back(entry);
    }
  }
  return SparseMatrix::from_triplets(rows.coefficients.rows, structure.latent_size(), all);
}

// Calls visit(weights) for each row, which is dense for the time of the call.
template <typename Visit>
void for_dense_rows(const SparseMatrix& matrix, const Visit& visit) {
  for (int row = 0; row < matrix.rows; ++row)
    visit(as_span(as_columns(block_of(matrix, 1, matrix.columns, row))));
}

std::vector<int> needed_by_rows(std::span<const double> directions, const SparseMatrix& weights) {
  const Undetermined undetermined(directions, weights.columns);
  std::vector<int> needed;
  for_dense_rows(weights, [&](auto row) { needed.push_back(undetermined.needed_by(row)); });
  return needed;
}

}  // namespace

SparseMatrix coefficient_weights(const Design& design, const Combinations& rows) {
  check_combinations(design, rows);
  std::vector<Triplet> all = terms::triplets_of(rows.coefficients);
  for (const auto& [term, own] : rows.terms) {
    const SparseMatrix& lines = design.structure().layout(term).lines;
    if (lines.columns == 0) continue;
    for (Triplet entry : terms::triplets_of(product(own, lines))) {
      entry.column = design.line_coefficients(term)[entry.column];
      if (entry.column >= 0) all.push_back(entry);
    }
  }
  return SparseMatrix::from_triplets(rows.coefficients.rows, rows.coefficients.columns, all);
}

std::vector<int> undetermined_rows(const Model& model, const Combinations& rows) {
  return needed_by_rows(undetermined_directions(model.problem()),
                        coefficient_weights(model.design(), rows));
}

std::vector<Estimate> estimate(const Model& model, const Fit& fit, const Combinations& rows,
                               const FitOptions& options) {
  check_fit_of(model, fit);
  const SparseMatrix weights = coefficient_weights(model.design(), rows);
  for (const int needed : needed_by_rows(fit.approximation.undetermined, weights)) {
    if (needed >= 0) throw InputError(undetermined_message("A combination", fit.names[needed]));
  }
  std::vector<Estimate> result;
  if (rows.terms.empty()) {
    for_dense_rows(weights, [&](auto row) { result.push_back(estimate_contrast(fit, row)); });
    return result;
  }
  std::vector<int> terms;
  for (const Combinations::OfTerm& own : rows.terms) terms.push_back(own.term);
  PeakGaussian gaussian(model, fit, options);
  return gaussian.estimate(latent_weights(gaussian.structure(), rows), weights, terms);
}

Test test(const Model& model, const Fit& fit, const Hypothesis& hypothesis,
          const FitOptions& options) {
  check_hypothesis(model.design(), fit.method, hypothesis);
  check_fit_of(model, fit);
  if (hypothesis.smooth >= 0) return test_smooth(model, fit, hypothesis.smooth, options);
  return test_contrasts(
      fit, determined_contrasts(as_columns(hypothesis.contrasts), fit.approximation.undetermined));
}

}  // namespace filbert
