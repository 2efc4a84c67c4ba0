#include <algorithm>
#include <optional>
#include <utility>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/terms/basis.h"
#include "latent/terms/matrices.h"
#include "support/text.h"

namespace filbert::terms {
namespace {

class CopiedPrecision final : public Precision {
 public:
  CopiedPrecision(const Term& term, int copies)
      : one_(term.precision()),
        copies_(copies),
        values_(term.layout().pattern.entries()),
        mean_(term.layout().size()),
        gradient_(term.layout().parameters.size()) {}

  bool fill(std::span<const double> parameters, std::span<double> values,
            std::span<double> mean) override {
    std::ranges::fill(mean_, 0.0);
    if (!one_->fill(parameters, values_, mean_)) return false;
    repeat(values_, values);
    repeat(mean_, mean);
    return true;
  }

  double log_determinant(std::span<double> gradient) override {
    std::ranges::fill(gradient_, 0.0);
    const double one = one_->log_determinant(std::span(gradient_).first(gradient.size()));
    for (std::size_t p = 0; p < gradient.size(); ++p) gradient[p] += copies_ * gradient_[p];
    return copies_ * one;
  }

  void pullback(std::span<const double> values_adjoint, std::span<const double> mean_adjoint,
                std::span<double> gradient) override {
    fold(values_adjoint, values_);
    fold(mean_adjoint, mean_);
    one_->pullback(values_, mean_, gradient);
  }

  double log_prior(std::span<double> gradient) override { return one_->log_prior(gradient); }

 private:
  static void repeat(std::span<const double> one, std::span<double> all) {
    for (auto next = all.begin(); next != all.end();) next = std::ranges::copy(one, next).out;
  }

  static void fold(std::span<const double> all, std::span<double> one) {
    std::ranges::fill(one, 0.0);
    for (std::size_t first = 0; first < all.size(); first += one.size()) {
      for (std::size_t i = 0; i < one.size(); ++i) one[i] += all[first + i];
    }
  }

  std::unique_ptr<Precision> one_;
  int copies_;
  std::vector<double> values_;
  std::vector<double> mean_;
  std::vector<double> gradient_;
};

// Extends each fitted copy, and each new one after drawing it from the prior.
class CopiedExtension final : public Extension {
 public:
  CopiedExtension(const TermPointer& term, int fitted, int added, std::unique_ptr<Extension> one)
      : one_(std::move(one)),
        fitted_(fitted),
        size_(checked_product(fitted + added, one_->size(), "The extended copies of a term")),
        fresh_(term->layout().effects.rows) {
    if (added > 0) noise_.resize(prior_.emplace(term).noise_size());
  }

  [[nodiscard]] int size() const override { return size_; }

  void draw(std::span<const double> parameters, std::span<const double> lines,
            std::span<const double> fitted, Random& random, std::span<double> extended) override {
    const std::size_t line_count = lines.size() / fitted_;
    const std::size_t width = one_->size();
    for (std::size_t copy = 0; copy < fitted_; ++copy) {
      one_->draw(parameters, lines.subspan(copy * line_count, line_count),
                 fitted.subspan(copy * fresh_.size(), fresh_.size()), random,
                 extended.subspan(copy * width, width));
    }
    if (!prior_) return;
    prior_->move_to(parameters);
    for (std::size_t first = fitted_ * width; first < extended.size(); first += width) {
      random.fill_normal(noise_);
      prior_->draw(noise_, fresh_);
      one_->draw(parameters, {}, fresh_, random, extended.subspan(first, width));
    }
  }

 private:
  std::unique_ptr<Extension> one_;
  std::size_t fitted_;
  int size_;
  std::optional<PriorDraw> prior_;
  std::vector<double> fresh_;
  std::vector<double> noise_;
};

class CopiedTerm final : public Term {
 public:
  CopiedTerm(TermPointer term, const std::vector<std::string>& labels)
      : one_(std::move(term)), copies_(static_cast<int>(labels.size())), layout_(one_->layout()) {
    const TermLayout& one = one_->layout();
    const SparseMatrix identity = SparseMatrix::identity(copies_);
    for (SparseMatrix* matrix : {&layout_.pattern, &layout_.constraints, &layout_.effects}) {
      *matrix = kronecker(identity, *matrix);
    }
    layout_.lines = one.line_names.empty() ? SparseMatrix::zero(layout_.effects.rows, 0)
                                           : kronecker(identity, one.lines);
    layout_.pins.clear();
    layout_.line_names.clear();
    for (int copy = 0; copy < copies_; ++copy) {
      for (const int pin : one.pins) layout_.pins.push_back(copy * one.size() + pin);
      for (const std::string& name : one.line_names) {
        layout_.line_names.push_back(text(name, "[", labels[copy], "]"));
      }
    }
  }

  [[nodiscard]] const TermLayout& layout() const override { return layout_; }
  [[nodiscard]] std::unique_ptr<Precision> precision() const override {
    return std::make_unique<CopiedPrecision>(*one_, copies_);
  }
  [[nodiscard]] std::optional<std::string> objection(
      std::span<const double> parameters) const override {
    return one_->objection(parameters);
  }

  [[nodiscard]] std::unique_ptr<Extension> extend(const NewLevels& levels) const override {
    check_two_factors(levels);
    const NewLevels& copies = levels.factors[0];
    const NewLevels& own = levels.factors[1];
    // A copy's lines are coefficients, which an unseen copy does not have.
    if (has_new(copies) && !layout_.line_names.empty()) return nullptr;
    auto one = has_new(own) ? one_->extend(own) : keep_fitted(one_->layout().effects.rows);
    if (!one) return nullptr;
    return std::make_unique<CopiedExtension>(one_, copies_, copies.count, std::move(one));
  }

 private:
  TermPointer one_;
  int copies_;
  TermLayout layout_;
};

}  // namespace

TermPointer replicate(const TermPointer& term, const std::vector<std::string>& labels) {
  if (!term || labels.empty()) throw InputError("replicate needs a term and at least one copy.");
  const WeightedSum* sum = as_weighted_sum(*term);
  const bool absorb =
      sum != nullptr && pays_to_absorb(sum->layout, static_cast<int>(labels.size()), true);
  return std::make_shared<CopiedTerm>(absorb ? make_term(absorb_constraints(*sum)) : term, labels);
}

}  // namespace filbert::terms
