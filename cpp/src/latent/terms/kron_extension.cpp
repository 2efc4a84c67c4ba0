#include "latent/terms/kron_extension.h"

#include <optional>
#include <utility>

#include "latent/terms/matrices.h"
#include "latent/terms/weighted_sum.h"

// The effects are a table, with the first factor down it and the second across. Each column is
// extended down, with noise that has the second factor's prior across. Then each row is extended
// across, with noise that has the extended first factor's prior down.

namespace filbert::terms {
namespace {

std::unique_ptr<LinearExtension> extend_factor(const Term& term, const NewLevels& levels) {
  if (!has_new(levels)) return keep_fitted(term.layout().effects.rows);
  const auto& extend = as_weighted_sum(term)->extend;
  return extend ? extend(levels) : nullptr;
}

template <typename Value>
std::span<Value> table_row(std::span<Value> table, std::size_t row, std::size_t width) {
  return table.subspan(row * width, width);
}

void copy_column(std::span<const double> table, std::size_t column, std::span<double> result) {
  for (std::size_t i = 0; i < result.size(); ++i) {
    result[i] = table[i * (table.size() / result.size()) + column];
  }
}

// Removes the first `count` numbers from `noise`, and returns them.
std::span<const double> take(std::span<const double>& noise, int count) {
  return std::exchange(noise, noise.subspan(count)).first(count);
}

class ProductExtension final : public LinearExtension {
 public:
  ProductExtension(const TermPointer& first, const TermPointer& second,
                   std::unique_ptr<LinearExtension> down, std::unique_ptr<LinearExtension> across)
      : first_(first),
        down_(std::move(down)),
        across_(std::move(across)),
        width_(second->layout().effects.rows),
        size_(checked_product(down_->size(), across_->size(), "The extended product of terms")),
        fitted_column_(first->layout().effects.rows),
        noise_column_(down_->noise_size()),
        extended_column_(down_->size()),
        noise_row_(across_->noise_size()),
        down_noise_(noise_column_.size() * width_),
        across_noise_(noise_row_.size() * extended_column_.size()),
        taller_(extended_column_.size() * width_) {
    if (!noise_column_.empty()) second_prior_.emplace(second);
    if (!noise_row_.empty()) first_prior_.emplace(first);
  }

  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int noise_size() const override {
    const int down = down_->noise_size();
    return (second_prior_ ? down * second_prior_->noise_size() : 0) +
           (first_prior_ ? across_->noise_size() * (first_prior_->noise_size() + down) : 0);
  }

  void move_to(std::span<const double> parameters) override {
    const auto first = parameters.first(first_->layout().parameters.size());
    const std::vector<double> second = second_parameters(*first_, parameters);
    down_->move_to(first);
    across_->move_to(second);
    if (first_prior_) first_prior_->move_to(first);
    if (second_prior_) second_prior_->move_to(second);
  }

  void apply(std::span<const double> fitted, std::span<const double> noise,
             std::span<double> extended) override {
    const std::size_t height = extended_column_.size();
    for (std::size_t k = 0; second_prior_ && k < noise_column_.size(); ++k) {
      second_prior_->draw(take(noise, second_prior_->noise_size()),
                          table_row<double>(down_noise_, k, width_));
    }
    for (std::size_t j = 0; j < width_; ++j) {
      copy_column(fitted, j, fitted_column_);
      copy_column(down_noise_, j, noise_column_);
      down_->apply(fitted_column_, noise_column_, extended_column_);
      for (std::size_t i = 0; i < height; ++i) taller_[i * width_ + j] = extended_column_[i];
    }
    for (std::size_t k = 0; first_prior_ && k < noise_row_.size(); ++k) {
      first_prior_->draw(take(noise, first_prior_->noise_size()), fitted_column_);
      down_->apply(fitted_column_, take(noise, down_->noise_size()),
                   table_row<double>(across_noise_, k, height));
    }
    for (std::size_t i = 0; i < height; ++i) {
      copy_column(across_noise_, i, noise_row_);
      across_->apply(table_row<double>(taller_, i, width_), noise_row_,
                     table_row(extended, i, across_->size()));
    }
  }

 private:
  TermPointer first_;
  std::unique_ptr<LinearExtension> down_;
  std::unique_ptr<LinearExtension> across_;
  std::optional<PriorDraw> first_prior_;
  std::optional<PriorDraw> second_prior_;
  std::size_t width_;
  int size_;
  std::vector<double> fitted_column_;
  std::vector<double> noise_column_;
  std::vector<double> extended_column_;
  std::vector<double> noise_row_;
  std::vector<double> down_noise_;
  std::vector<double> across_noise_;
  std::vector<double> taller_;
};

}  // namespace

std::vector<double> second_parameters(const Term& first, std::span<const double> parameters) {
  std::vector<double> result(parameters.begin() + std::ssize(first.layout().parameters) - 1,
                             parameters.end());
  result.front() = 1;
  return result;
}

std::unique_ptr<LinearExtension> extend_product(const TermPointer& first, const TermPointer& second,
                                                const NewLevels& levels) {
  check_two_factors(levels);
  auto down = extend_factor(*first, levels.factors[0]);
  auto across = extend_factor(*second, levels.factors[1]);
  if (!down || !across) return nullptr;
  return std::make_unique<ProductExtension>(first, second, std::move(down), std::move(across));
}

}  // namespace filbert::terms
