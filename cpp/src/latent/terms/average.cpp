#include <algorithm>
#include <utility>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/orthonormal.h"
#include "latent/terms/matrices.h"
#include "latent/terms/weighted_sum.h"
#include "sparse/operations.h"

// A term that sums to zero leaves its level to the intercept. Once a covariate multiplies it, the
// intercept cannot take that up, so the level becomes one more line of the term.

namespace filbert::terms {
namespace {

// The term's own extension sees the effects without their average, which is the last line.
class AveragedExtension final : public Extension {
 public:
  explicit AveragedExtension(std::unique_ptr<Extension> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] int size() const override { return inner_->size(); }

  void draw(std::span<const double> parameters, std::span<const double> lines,
            std::span<const double> fitted, Random& random, std::span<double> extended) override {
    centred_.assign(fitted.begin(), fitted.end());
    as_vector(centred_).array() -= lines.back();
    inner_->draw(parameters, lines.first(lines.size() - 1), centred_, random, extended);
    as_vector(extended).array() += lines.back();
  }

 private:
  std::unique_ptr<Extension> inner_;
  std::vector<double> centred_;
};

class AveragedTerm final : public Term {
 public:
  explicit AveragedTerm(TermPointer term) : inner_(std::move(term)), layout_(inner_->layout()) {
    const int effects = layout_.effects.rows;
    const int column = layout_.lines.columns;
    std::vector<Triplet> lines = triplets_of(layout_.lines);
    for (int effect = 0; effect < effects; ++effect) lines.push_back({effect, column, 1});
    layout_.lines = SparseMatrix::from_triplets(effects, column + 1, lines);
    layout_.line_names.emplace_back("average");
  }

  [[nodiscard]] const TermLayout& layout() const override { return layout_; }
  [[nodiscard]] std::unique_ptr<Precision> precision() const override {
    return inner_->precision();
  }
  [[nodiscard]] std::optional<std::string> objection(
      std::span<const double> parameters) const override {
    return inner_->objection(parameters);
  }
  [[nodiscard]] std::unique_ptr<Extension> extend(const NewLevels& levels) const override {
    auto inner = inner_->extend(levels);
    return inner ? std::make_unique<AveragedExtension>(std::move(inner)) : nullptr;
  }

 private:
  TermPointer inner_;
  TermLayout layout_;
};

// Whether the sum of the effects, as a function of u, is a combination of the constraints.
bool constraints_fix_the_sum(const TermLayout& layout) {
  constexpr double kRoundingOfSquares = 1e-12;
  std::vector<double> sum(layout.size());
  add_transposed_product(layout.effects, std::vector(layout.effects.rows, 1.0), sum);
  const double size = as_const_vector(layout.effects.values).squaredNorm();
  if (as_const_vector(sum).squaredNorm() < kRoundingOfSquares * size) return true;

  const int last = layout.constraints.rows;
  std::vector<Triplet> triplets = triplets_of(layout.constraints);
  for (int j = 0; j < layout.size(); ++j) triplets.push_back({last, j, sum[j]});
  const SparseMatrix rows = SparseMatrix::from_triplets(last + 1, layout.size(), triplets);
  Matrix gram = Matrix::Zero(last + 1, last + 1);
  for (const auto& [i, j, value] : triplets_of(product(rows, transpose(rows)))) gram(i, j) = value;
  return Orthonormal::from_gram(gram, kRoundingOfSquares).dependent.back();
}

}  // namespace

bool sums_to_zero(const Term& term) {
  const WeightedSum* sum = as_weighted_sum(term);
  return sum != nullptr ? sum->sums_to_zero : constraints_fix_the_sum(term.layout());
}

TermPointer with_average(const TermPointer& term) {
  if (!term) throw InputError("with_average needs a term.");
  return std::make_shared<AveragedTerm>(term);
}

}  // namespace filbert::terms
