#include <algorithm>
#include <cmath>
#include <set>

#include "filbert/errors.h"
#include "latent/strata/stratum_totals.h"
#include "latent/structure.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert {
namespace {

// Their joint prior and posterior are dense.
constexpr int kMostCoefficients = 5000;

void check_row_values(const std::vector<double>& values, int rows, const char* name,
                      bool signed_values) {
  if (!values.empty() && std::ssize(values) != rows) {
    throw InputError(text(name, " has ", values.size(), " values for ", rows, " rows."));
  }
  std::vector<int> bad;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!std::isfinite(values[row]) || (!signed_values && values[row] < 0))
      bad.push_back(static_cast<int>(row));
  }
  if (!bad.empty())
    throw RowError(name, signed_values ? "must be finite" : "must be finite, and 0 or more", bad);
}

void check_term(const ModelTerm& term, int rows) {
  const std::string name = text("the term '", term.name, "'");
  if (!term.term) throw InputError(text("There is no definition for ", name, "."));
  const TermLayout& layout = term.term->layout();
  check_matrix(term.design, "the design of " + name);
  for (const SparseMatrix* matrix :
       {&layout.pattern, &layout.constraints, &layout.effects, &layout.lines}) {
    check_matrix(*matrix, "the layout of " + name);
  }
  bool consistent =
      layout.pattern.columns == layout.size() && layout.effects.columns == layout.size() &&
      (layout.constraints.rows == 0 || layout.constraints.columns == layout.size()) &&
      (layout.lines.columns == 0 || layout.lines.rows == layout.effects.rows) &&
      std::ssize(layout.line_names) == layout.lines.columns && layout.components > 0 &&
      std::ranges::all_of(layout.pins, [&](int pin) { return pin >= 0 && pin < layout.size(); });
  for (int row = 0; consistent && row < layout.size(); ++row) {
    consistent = layout.pattern.find(row, row) == layout.pattern.starts[row + 1] - 1 &&
                 layout.pattern.starts[row + 1] > 0;
  }
  if (!consistent) {
    throw InputError(text("The layout of ", name,
                          " has parts of different sizes, or its pattern is not a lower triangle "
                          "with the whole diagonal."));
  }
  if (term.design.rows != rows || term.design.columns != layout.effects.rows) {
    throw InputError(text("The design of ", name, " is ", term.design.rows, " by ",
                          term.design.columns, ", but there are ", rows, " rows and ",
                          layout.effects.rows, " effects."));
  }
}

}  // namespace

void check_spec(const ModelSpec& spec) {
  if (!spec.family && spec.parts.empty()) throw InputError("A model needs a family.");
  const int rows = spec.fixed.rows;
  if (rows <= 0) throw InputError("The data have no rows.");
  if (spec.fixed.columns > kMostCoefficients) {
    throw InputError(text("The model has ", spec.fixed.columns, " coefficients, and the limit is ",
                          kMostCoefficients,
                          ". Enter a factor with that many levels as a term, such as (1 | g)."));
  }
  check_matrix(spec.fixed, "X");
  if (std::ssize(spec.coefficient_names) != spec.fixed.columns) {
    throw InputError(text("There are ", spec.coefficient_names.size(), " names for ",
                          spec.fixed.columns, " columns of X."));
  }
  check_row_values(spec.offset, rows, "offset", true);
  check_row_values(spec.exposure, rows, "exposure", false);
  check_row_values(spec.weights, rows, "weights", false);
  if (!spec.exposure.empty() && spec.family && !spec.family->traits().takes_exposure) {
    throw InputError(
        text("The ", spec.family->traits().name,
             " family with this link takes no exposure. Use an offset, or trials for a binomial."));
  }
  check_strata(spec);
  std::set<std::string> names;
  for (const ModelTerm& term : spec.terms) {
    check_term(term, rows);
    if (!names.insert(term.name).second) {
      throw InputError(text("Two terms are called '", term.name,
                            "'. Give one of them another name with name=."));
    }
  }
}

}  // namespace filbert
