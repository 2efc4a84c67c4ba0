#include "latent/noiseless/exact_rows.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "latent/noiseless/pivots.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert {
namespace {

// Calls body(row, column, value) for each stored entry.
template <typename Body>
void for_entries(const SparseMatrix& matrix, const Body& body) {
  for (int row = 0; row < matrix.rows; ++row) {
    for (int at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at)
      body(row, matrix.indices[at], matrix.values[at]);
  }
}

SparseMatrix without_zeros(const SparseMatrix& matrix) {
  std::vector<Triplet> entries;
  for_entries(matrix, [&](int row, int column, double value) {
    if (value != 0) entries.push_back({row, column, value});
  });
  return SparseMatrix::from_triplets(matrix.rows, matrix.columns, entries);
}

// The lower triangle that holds M + M' and the diagonal.
SparseMatrix symmetric_pattern(const SparseMatrix& matrix) {
  std::vector<Triplet> entries;
  entries.reserve(matrix.rows + matrix.entries());
  for (int row = 0; row < matrix.rows; ++row) entries.push_back({row, row, 0});
  for_entries(matrix, [&](int row, int column, double) {
    entries.push_back({std::max(row, column), std::min(row, column), 0});
  });
  return SparseMatrix::from_triplets(matrix.rows, matrix.rows, entries);
}

}  // namespace

std::shared_ptr<const ExactRows> ExactRows::of(const Design::Structure& structure,
                                               const Observed& observed,
                                               const Hyperparameters& hyper) {
  const auto vanished = std::ranges::find_if(hyper.all(), [](const Parameter& parameter) {
    return parameter.may_vanish && parameter.prior.kind == Prior::Kind::kFixed &&
           parameter.prior.first == 0;
  });
  if (vanished == hyper.all().end()) return nullptr;
  const RowLayout& layout = structure.row_layout;
  if (layout.factors.size() > 1 || !layout.quadratic || !structure.loaded.empty() ||
      structure.spec.parts[0].family->traits().takes_precisions) {
    throw InputError(text("'", vanished->name,
                          "' can be 0 only in a model of one gaussian or lognormal response, "
                          "without precision weights."));
  }
  return std::make_shared<const ExactRows>(structure, observed);
}

ExactRows::ExactRows(const Design::Structure& structure, const Observed& observed)
    : structure(structure), targets_(observed.starts() - as_const_vector(structure.offset)) {
  leave_free(choose_pivots(observed.weights));

  const FixedRows& fixed = structure.fixed;
  require_memory(24.0 * fixed.size() * structure.latent_size(), "A model without noise");
  from_coefficients.resize(fixed.size(), structure.latent_size());
  for (int j = 0; j < fixed.size(); ++j) {
    const Vector unit = -Vector::Unit(fixed.size(), j);
    Vector column = Vector::Zero(structure.rows());
    fixed.add_product(0, as_span(unit), as_span(column));
    Vector move = Vector::Zero(structure.latent_size());
    add_transposed_product(directions, as_span(column), as_span(move));
    from_coefficients.row(j) = move;
  }
}

// From the first term that has enough. Those of a constrained one are not free to move.
std::vector<int> ExactRows::choose_pivots(std::span<const double> weights) {
  std::vector<int> rows;
  std::vector<int> repeated;
  for (int row = 0; row < structure.rows(); ++row) {
    if (weights[row] > 0) (weights[row] == 1 ? rows : repeated).push_back(row);
  }
  if (!repeated.empty()) throw RowError("weights", "must be 0 or 1 where sigma is 0", repeated);

  const SparseMatrix& design = structure.latent.map();
  std::vector<int> fewest = rows;
  std::string nearest;
  for (int term = 0; term < structure.term_count(); ++term) {
    if (structure.layout(term).constraints.rows > 0 || !structure.layout(term).pins.empty())
      continue;
    Pivots found(design, rows, structure.offsets[term].latent, structure.offsets[term + 1].latent);
    if (found.left_over.empty()) {
      directions = SparseMatrix::from_triplets(design.rows, design.columns, found.inverse);
      log_pivots = found.log_determinant;
      return std::move(found.columns);
    }
    if (found.left_over.size() < fewest.size()) {
      fewest = std::move(found.left_over);
      nearest = structure.spec.terms[term].name;
    }
  }
  if (nearest.empty()) {
    throw InputError(
        "'sigma' can be 0 only beside a term that has an effect for each row and no constraint, "
        "such as (0 + visit | patient), ar1 or known. This model has none.");
  }
  throw RowError("response",
                 text("needs an effect of its own in each row where 'sigma' is 0, but in '",
                      nearest, "' some rows share one or have none"),
                 fewest);
}

void ExactRows::leave_free(std::span<const int> pivots) {
  const int size = structure.latent_size();
  std::vector<int> places(size);
  for (const int pivot : pivots) places[pivot] = -1;
  std::vector<Triplet> entries;
  for (int element = 0; element < size; ++element) {
    if (places[element] < 0) continue;
    places[element] = static_cast<int>(entries.size());
    entries.push_back({element, places[element], 1});
  }
  const int count = static_cast<int>(entries.size());
  const SparseMatrix selection = SparseMatrix::from_triplets(size, count, entries);
  const SparseMatrix rows_of_free = without_zeros(product(structure.latent.map(), selection));
  for_entries(product(transpose(directions), rows_of_free), [&](int row, int column, double value) {
    if (value != 0) entries.push_back({row, column, -value});
  });
  from_free = SparseMatrix::from_triplets(size, count, entries);

  const GaussianStructure& whole = *structure.gaussian;
  reach = product(whole.pattern, from_free);
  std::vector<int> pins = whole.pins;
  for (int& pin : pins) pin = places[pin];
  free.emplace(symmetric_pattern(product(transpose(from_free), reach)),
               product(whole.constraints, selection), std::move(pins), nested_dissection());
}

void ExactRows::meet(std::span<double> x) const {
  Vector gaps = -targets_;
  structure.fixed.add_product(0, x.subspan(structure.latent_size()), as_span(gaps));
  structure.latent.add_product(0, x, as_span(gaps));
  gaps = -gaps;
  add_transposed_product(directions, as_span(gaps), x.first(structure.latent_size()));
}

}  // namespace filbert
