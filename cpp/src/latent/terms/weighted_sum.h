#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "filbert/term.h"
#include "latent/terms/dual.h"
#include "latent/terms/extension.h"

namespace filbert::terms {

// One entry, in the lower triangle, of one piece of a sum.
struct Entry {
  int row;
  int column;
  int piece;
  double value;
};

// One of the independent terms that a product adds up: see product_parts.h.
struct ProductPart {
  TermPointer term;
  std::string linear_in;  // the names of the factors whose lines it has in place of their curves
};

// A term without a mean whose precision is sum(w_k Q_k): fixed pieces Q_k, with weights that depend
// on the parameters. Every built-in term but gmrf is one, and its first parameter is its sd.
struct WeightedSum {
  // Entries at one position of one piece are added. The effects start as u, with no constraints.
  WeightedSum(int size, int piece_count, std::span<const Entry> entries);

  [[nodiscard]] std::vector<Entry> entries() const;
  [[nodiscard]] int rank() const { return layout.size() - layout.constraints.rows; }
  [[nodiscard]] int workspace() const { return pieces.columns + scratch; }

  TermLayout layout;
  SparseMatrix pieces;  // the pattern's entries by the pieces

  // Writes the weights, which are followed by `scratch` numbers of its own, and returns the log
  // determinant. A result that is not finite rejects the parameters.
  std::function<Dual(std::span<const Dual> parameters, std::span<Dual> weights)> weigh;
  int scratch = 0;

  bool sums_to_zero = false;       // it leaves its level, or that of a part of it, to the model
  std::vector<ProductPart> parts;  // empty unless there are several

  // Both may be empty.
  std::function<std::unique_ptr<LinearExtension>(const NewLevels&)> extend;
  std::function<std::optional<std::string>(std::span<const double>)> objection;
};

TermPointer make_term(WeightedSum sum);
// Null for a term of another kind.
const WeightedSum* as_weighted_sum(const Term& term);

// Appends the lower triangle of a symmetric matrix, as one piece.
void append_piece(std::vector<Entry>& entries, int piece, const SparseMatrix& matrix);
// The same entries in both triangles.
std::vector<Entry> both_triangles(std::vector<Entry> entries);

// A standard deviation with its default prior, for a term whose effects are about `spread` times
// it.
Parameter sd_parameter(double spread = 1);
// A share between 0 and 1.
Parameter mix_parameter();
// A share of exactly 0 would make a precision infinite. This one cannot be told from 0.
constexpr double kLeastShare = 1e-14;

// Gives a sum of one piece, whose log determinant is known, the weight 1 / sd^2.
void weigh_by_sd(WeightedSum& sum, double log_determinant, double spread = 1);

}  // namespace filbert::terms
