#include "latent/terms/extension.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "filbert/errors.h"
#include "latent/terms/matrices.h"
#include "sparse/operations.h"

namespace filbert::terms {
namespace {

void require_proper(bool proper) {
  if (!proper) throw FitError("New levels have no proper prior at a draw of the hyperparameters.");
}

class KeptLevels final : public LinearExtension {
 public:
  explicit KeptLevels(int size) : size_(size) {}

  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int noise_size() const override { return 0; }
  void move_to(std::span<const double> /*parameters*/) override {}
  void apply(std::span<const double> fitted, std::span<const double> /*noise*/,
             std::span<double> extended) override {
    std::ranges::copy(fitted, extended.begin());
  }

 private:
  int size_;
};

// With n the new knots and f the fitted ones, x_n is Normal(-Q_nn^-1 Q_nf x_f, Q_nn^-1).
class MarkovExtension final : public LinearExtension {
 public:
  MarkovExtension(int fitted_size, TermPointer grid, std::vector<int> sources, SparseMatrix reach)
      : fitted_size_(fitted_size),
        grid_(std::move(grid)),
        precision_(grid_->precision()),
        sources_(std::move(sources)),
        reach_(std::move(reach)),
        values_(grid_->layout().pattern.entries()),
        knots_(sources_.size()),
        pull_(sources_.size()) {
    std::vector<int> place(sources_.size(), -1);
    for (int knot = 0; knot < std::ssize(sources_); ++knot) {
      if (sources_[knot] >= 0) continue;
      place[knot] = static_cast<int>(new_knots_.size());
      new_knots_.push_back(knot);
    }
    std::vector<Triplet> block;
    const std::vector<Triplet> entries = triplets_of(grid_->layout().pattern);
    for (int at = 0; at < std::ssize(entries); ++at) {
      const int row = place[entries[at].row];
      const int column = place[entries[at].column];
      if (row < 0 || column < 0) continue;
      block.push_back({row, column, 0});
      block_entries_.push_back(at);
    }
    const int count = noise_size();
    if (count > 0)
      factor_.emplace(SymbolicFactor(SparseMatrix::from_triplets(count, count, block)));
    block_values_.resize(block.size());
    drawn_.resize(count);
  }

  [[nodiscard]] int size() const override { return fitted_size_ + reach_.rows; }
  [[nodiscard]] int noise_size() const override { return static_cast<int>(new_knots_.size()); }

  void move_to(std::span<const double> parameters) override {
    if (!factor_) return;
    require_proper(precision_->fill(parameters, values_, {}));
    std::ranges::transform(block_entries_, block_values_.begin(),
                           [&](int at) { return values_[at]; });
    require_proper(factor_->factorize(block_values_));
  }

  void apply(std::span<const double> fitted, std::span<const double> noise,
             std::span<double> extended) override {
    std::ranges::transform(sources_, knots_.begin(),
                           [&](int source) { return source < 0 ? 0 : fitted[source]; });
    if (factor_) {
      std::ranges::fill(pull_, 0.0);
      add_symmetric_product(grid_->layout().pattern, values_, knots_, pull_);
      for (std::size_t i = 0; i < drawn_.size(); ++i) drawn_[i] = -pull_[new_knots_[i]];
      factor_->forward(drawn_);
      for (std::size_t i = 0; i < drawn_.size(); ++i) drawn_[i] += noise[i];
      factor_->backward(drawn_);
      for (std::size_t i = 0; i < drawn_.size(); ++i) knots_[new_knots_[i]] = drawn_[i];
    }
    std::fill(std::ranges::copy(fitted, extended.begin()).out, extended.end(), 0.0);
    add_product(reach_, knots_, extended.subspan(fitted_size_));
  }

 private:
  int fitted_size_;
  TermPointer grid_;
  std::unique_ptr<Precision> precision_;
  std::vector<int> sources_;
  SparseMatrix reach_;
  std::vector<int> new_knots_;
  std::vector<int> block_entries_;  // where Q_nn lies in the grid's pattern
  std::optional<Cholesky> factor_;
  std::vector<double> values_;
  std::vector<double> block_values_;
  std::vector<double> knots_;
  std::vector<double> pull_;
  std::vector<double> drawn_;
};

}  // namespace

void LinearExtension::draw(std::span<const double> parameters, std::span<const double> /*lines*/,
                           std::span<const double> fitted, Random& random,
                           std::span<double> extended) {
  noise_.resize(noise_size());
  random.fill_normal(noise_);
  move_to(parameters);
  apply(fitted, noise_, extended);
}

bool has_new(const NewLevels& levels) {
  if (levels.count < 0) throw InputError("The number of new levels must not be negative.");
  return levels.count > 0 || std::ranges::any_of(levels.factors, has_new);
}

void check_two_factors(const NewLevels& levels) {
  if (levels.factors.size() != 2) {
    throw InputError("The new levels of a product of terms need those of both factors.");
  }
}

std::unique_ptr<LinearExtension> keep_fitted(int size) {
  return std::make_unique<KeptLevels>(size);
}

std::unique_ptr<LinearExtension> condition_on_fitted(int fitted_size, TermPointer grid,
                                                     std::vector<int> sources, SparseMatrix reach) {
  return std::make_unique<MarkovExtension>(fitted_size, std::move(grid), std::move(sources),
                                           std::move(reach));
}

PriorDraw::PriorDraw(TermPointer term)
    : term_(std::move(term)),
      precision_(term_->precision()),
      structure_(term_->layout().pattern, term_->layout().constraints, term_->layout().pins),
      gaussian_(structure_),
      values_(structure_.pattern.entries()),
      mean_(structure_.pattern.rows),
      latent_(structure_.pattern.rows) {}

void PriorDraw::move_to(std::span<const double> parameters) {
  std::ranges::fill(mean_, 0.0);
  require_proper(precision_->fill(parameters, values_, mean_) && gaussian_.factorize(values_));
}

void PriorDraw::draw(std::span<const double> noise, std::span<double> effects) {
  std::ranges::fill(latent_, 0.0);
  add_symmetric_product(structure_.pattern, values_, mean_, latent_);
  gaussian_.solve_and_draw(noise, latent_);
  std::ranges::fill(effects, 0.0);
  add_product(term_->layout().effects, latent_, effects);
}

}  // namespace filbert::terms
