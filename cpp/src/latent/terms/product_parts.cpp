#include "latent/terms/product_parts.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sparse/blocks.h"
#include "support/dense.h"

namespace filbert::terms {
namespace {

// Writes the parameters of one part, from those of the sum.
template <typename Number>
void select_parameters(std::span<const Number> all, std::size_t part, std::span<Number> own) {
  std::ranges::copy(all.first(own.size()), own.begin());
  if (part > 0) own[0] = all[own.size() + part - 1];
}

// A line lies in its term's null space, so that term's extension without noise continues it.
class ContinuedLine final : public LinearExtension {
 public:
  explicit ContinuedLine(std::unique_ptr<LinearExtension> curve)
      : curve_(std::move(curve)), no_noise_(curve_->noise_size()) {
    const double any_sd = 1;
    curve_->move_to({&any_sd, 1});
  }

  [[nodiscard]] int size() const override { return curve_->size(); }
  [[nodiscard]] int noise_size() const override { return 0; }
  void move_to(std::span<const double> /*parameters*/) override {}
  void apply(std::span<const double> fitted, std::span<const double> /*noise*/,
             std::span<double> extended) override {
    curve_->apply(fitted, no_noise_, extended);
  }

 private:
  std::unique_ptr<LinearExtension> curve_;
  std::vector<double> no_noise_;
};

// The parts share one conditional mean, which the first applies to their fitted sum. The others
// add only their noise.
class ExtendedParts final : public LinearExtension {
 public:
  ExtendedParts(std::vector<std::unique_ptr<LinearExtension>> parts, const TermLayout& first)
      : parts_(std::move(parts)),
        parameters_(first.parameters.size()),
        zeros_(first.effects.rows),
        addition_(parts_.front()->size()) {}

  [[nodiscard]] int size() const override { return parts_.front()->size(); }
  [[nodiscard]] int noise_size() const override {
    int total = 0;
    for (const auto& part : parts_) total += part->noise_size();
    return total;
  }

  void move_to(std::span<const double> parameters) override {
    for (std::size_t k = 0; k < parts_.size(); ++k) {
      select_parameters<double>(parameters, k, parameters_);
      parts_[k]->move_to(parameters_);
    }
  }

  void apply(std::span<const double> fitted, std::span<const double> noise,
             std::span<double> extended) override {
    std::ranges::fill(extended, 0.0);
    for (const auto& part : parts_) {
      part->apply(std::exchange(fitted, zeros_), noise.first(part->noise_size()), addition_);
      noise = noise.subspan(part->noise_size());
      as_vector(extended) += as_const_vector(addition_);
    }
  }

 private:
  std::vector<std::unique_ptr<LinearExtension>> parts_;
  std::vector<double> parameters_;
  std::vector<double> zeros_;
  std::vector<double> addition_;
};

const WeightedSum& sum_in(const ProductPart& part) { return *as_weighted_sum(*part.term); }

// The parts' latent vectors one after another, without parameters or weights.
WeightedSum stacked(const std::vector<ProductPart>& parts) {
  std::vector<Entry> entries;
  std::vector<int> pins;
  MatrixList constraints;
  MatrixList effects;
  int size = 0;
  int pieces = 0;
  for (const ProductPart& part : parts) {
    const WeightedSum& own = sum_in(part);
    for (const auto& [row, column, piece, value] : own.entries()) {
      entries.push_back({size + row, size + column, pieces + piece, value});
    }
    for (const int pin : own.layout.pins) pins.push_back(size + pin);
    constraints.emplace_back(own.layout.constraints);
    effects.emplace_back(own.layout.effects);
    size += own.layout.size();
    pieces += own.pieces.columns;
  }
  WeightedSum sum(size, pieces, entries);
  sum.layout.pins = std::move(pins);
  sum.layout.constraints = block_diagonal(constraints);
  sum.layout.effects = side_by_side(effects, effects.front().get().rows);
  sum.layout.lines = SparseMatrix::zero(sum.layout.effects.rows, 0);
  return sum;
}

// The workspace holds all the weights, then one part's parameters, and then that part's workspace.
void weigh_parts(WeightedSum& sum) {
  const int shared = static_cast<int>(sum.parts.front().term->layout().parameters.size());
  for (const ProductPart& part : sum.parts) {
    sum.scratch = std::max(sum.scratch, shared + sum_in(part).workspace());
  }
  sum.weigh = [parts = sum.parts, pieces = sum.pieces.columns, shared](
                  std::span<const Dual> parameters, std::span<Dual> weights) {
    const auto own_parameters = weights.subspan(pieces, shared);
    auto next = weights.begin();
    Dual log_determinant = 0;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const WeightedSum& own = sum_in(parts[k]);
      const auto own_weights = weights.subspan(pieces + shared, own.workspace());
      select_parameters(parameters, k, own_parameters);
      log_determinant = log_determinant + own.weigh(own_parameters, own_weights);
      next = std::ranges::copy(own_weights.first(own.pieces.columns), next).out;
    }
    return log_determinant;
  };
}

}  // namespace

std::vector<ProductPart> parts_of(const TermPointer& term) {
  const std::vector<ProductPart>& parts = as_weighted_sum(*term)->parts;
  return parts.empty() ? std::vector<ProductPart>{{term, ""}} : parts;
}

// The line is scaled to a mean square of 1, so that the precision is free of the unit of time.
TermPointer line_as_term(const TermPointer& term) {
  SparseMatrix line = term->layout().lines;
  const double spread = as_const_vector(line.values).stableNorm() / std::sqrt(line.rows);
  as_vector(line.values) /= spread;
  const Entry one{0, 0, 0, 1 / (spread * spread)};
  WeightedSum sum(1, 1, {&one, 1});
  sum.layout.lines = SparseMatrix::zero(line.rows, 0);
  sum.layout.effects = std::move(line);
  weigh_by_sd(sum, std::log(one.value), spread);
  sum.extend = [curve = parts_of(term).front()](const NewLevels& levels) {
    return std::make_unique<ContinuedLine>(sum_in(curve).extend(levels));
  };
  return make_term(std::move(sum));
}

WeightedSum sum_of_parts(std::vector<ProductPart> parts) {
  WeightedSum sum = stacked(parts);
  const TermPointer first = parts.front().term;
  sum.layout.parameters = first->layout().parameters;
  for (const ProductPart& part : std::span(parts).subspan(1)) {
    Parameter& sd = sum.layout.parameters.emplace_back(part.term->layout().parameters.front());
    sd.name = parts.size() > 2 ? part.linear_in + ".slope.sd" : "slope.sd";
  }
  sum.sums_to_zero = sum_in(parts.front()).sums_to_zero;
  sum.objection = [first](std::span<const double> parameters) {
    return first->objection(parameters.first(first->layout().parameters.size()));
  };
  sum.extend = [parts](const NewLevels& levels) -> std::unique_ptr<LinearExtension> {
    std::vector<std::unique_ptr<LinearExtension>> extended;
    for (const ProductPart& part : parts) {
      if (!extended.emplace_back(sum_in(part).extend(levels))) return nullptr;
    }
    return std::make_unique<ExtendedParts>(std::move(extended), parts.front().term->layout());
  };
  sum.parts = std::move(parts);
  weigh_parts(sum);
  return sum;
}

}  // namespace filbert::terms
