#include "latent/lines.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "latent/fixed_rows.h"
#include "latent/orthonormal.h"
#include "latent/row_chunks.h"
#include "sparse/blocks.h"
#include "sparse/operations.h"
#include "support/text.h"

namespace filbert {
namespace {

// Which columns of a design are combinations of earlier ones, be they full or sparse.
class Dependence {
 public:
  Dependence(const SparseMatrix& design, std::span<const int> boundaries)
      : rows_(design, boundaries) {
    constexpr double kLeastNewShare = 1e-9;  // of a column's square; sparse columns leave less
    const std::vector<double> ones(design.rows, 1);
    Matrix gram = Matrix::Zero(design.columns, design.columns);
    Matrix no_cross;
    Matrix scratch;
    for_row_chunks(design.rows, 1, [&](int first, int count) {
      rows_.add_gram(first, std::span(ones).first(count), {}, no_cross, gram, scratch);
    });
    for (int j = 0; j < design.columns; ++j) order_.push_back(rows_.working_index(j));
    basis_ = Orthonormal::from_gram(Matrix(gram(order_, order_)), kLeastNewShare);
  }

  [[nodiscard]] bool spanned(int column) const { return basis_.dependent[column]; }

  // The earlier columns that take a visible part in a spanned one.
  [[nodiscard]] std::vector<int> carriers(int column) const {
    constexpr double kVisible = 1e-3;
    Vector working(rows_.size());
    for (int j = 0; j < rows_.size(); ++j) working[order_[j]] = basis_.transform(j, column);
    const Vector shares = times(rows_.transform(), working);
    const auto part = [&](int j) { return std::abs(shares[j]) * rows_.magnitude(j); };
    std::vector<int> result;
    for (int j = 0; j < column; ++j) {
      if (part(j) > kVisible * part(column)) result.push_back(j);
    }
    return result;
  }

 private:
  FixedRows rows_;
  std::vector<int> order_;
  Orthonormal basis_;
};

std::string note_on_lost_lines(const std::string& term, const std::vector<std::string>& lost,
                               const std::vector<std::string>& carriers) {
  return text("The data cannot tell ", listed(lost), " from ", listed(carriers),
              ", so it is left out: that line is in the latter, and not in the effects of '", term,
              "'. Another order of the terms would put it elsewhere.");
}

}  // namespace

KeptLines::KeptLines(const ModelSpec& spec, std::span<const int> boundaries)
    : coefficients(spec.terms.size()) {
  const int rows = spec.fixed.rows;
  const int first = spec.fixed.columns;
  std::vector<SparseMatrix> own_lines;
  std::vector<SparseMatrix> own_columns;
  for (const ModelTerm& term : spec.terms) {
    const SparseMatrix& lines = term.term->layout().lines;
    const bool none = lines.columns == 0;
    own_lines.push_back(none ? SparseMatrix::zero(term.design.columns, 0) : lines);
    own_columns.push_back(none ? SparseMatrix::zero(rows, 0) : product(term.design, lines));
  }
  const SparseMatrix all = side_by_side({own_columns.begin(), own_columns.end()}, rows);
  std::optional<Dependence> dependence;
  if (all.columns > 0) dependence.emplace(side_by_side({spec.fixed, all}, rows), boundaries);

  std::vector<int> kept_as;  // for each line so far, its place among the kept ones, or -1
  std::vector<Triplet> selection;
  for (std::size_t k = 0; dependence && k < spec.terms.size(); ++k) {
    const ModelTerm& term = spec.terms[k];
    std::vector<std::string> lost;
    std::set<int> carriers;
    for (const std::string& line : term.term->layout().line_names) {
      const int place = static_cast<int>(kept_as.size());
      const bool keep = term.lines ? std::ranges::find(*term.lines, line) != term.lines->end()
                                   : !dependence->spanned(first + place);
      kept_as.push_back(keep ? static_cast<int>(names.size()) : -1);
      coefficients[k].push_back(keep ? first + kept_as.back() : -1);
      if (keep) {
        selection.push_back({place, kept_as.back(), 1});
        names.push_back(term.name + "." + line);
      } else if (!term.lines) {
        std::vector<int> others = dependence->carriers(first + place);
        std::erase_if(others, [&](int j) { return j < first || kept_as[j - first] < 0; });
        for (const int j : others) carriers.insert(kept_as[j - first]);
        if (!others.empty()) lost.push_back(text("'", term.name, ".", line, "'"));
      }
    }
    std::vector<std::string> quoted;
    for (const int carrier : carriers) quoted.push_back(text("'", names[carrier], "'"));
    if (!lost.empty()) notes.push_back(note_on_lost_lines(term.name, lost, quoted));
  }

  const int kept = static_cast<int>(names.size());
  columns = product(all, SparseMatrix::from_triplets(all.columns, kept, selection));
  for (Triplet& line : selection) line.column += first;
  effects = product(block_diagonal({own_lines.begin(), own_lines.end()}),
                    SparseMatrix::from_triplets(all.columns, first + kept, selection));
}

}  // namespace filbert
