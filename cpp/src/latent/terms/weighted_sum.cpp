#include "latent/terms/weighted_sum.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "latent/terms/matrices.h"
#include "sparse/operations.h"
#include "support/dense.h"

namespace filbert::terms {
namespace {

class SumPrecision final : public Precision {
 public:
  SumPrecision(const WeightedSum& sum, const Matrix& full)
      : sum_(sum),
        full_(full),
        parameters_(sum.layout.parameters.size()),
        workspace_(sum.workspace()),
        weights_(sum.pieces.columns),
        weights_adjoint_(sum.pieces.columns) {}

  bool fill(std::span<const double> parameters, std::span<double> values,
            std::span<double> /*mean*/) override {
    std::ranges::copy(parameters, parameters_.begin());
    log_determinant_ = sum_.weigh(parameters_, workspace_).value;
    for (std::size_t k = 0; k < weights_.size(); ++k) {
      weights_[k] = workspace_[k].value;
      if (!std::isfinite(weights_[k])) return false;
    }
    if (full_.size() > 0) {
      as_vector(values) = weights_[0] * full_.col(0);
      for (Eigen::Index k = 1; k < full_.cols(); ++k)
        as_vector(values) += weights_[k] * full_.col(k);
    } else {
      std::ranges::fill(values, 0.0);
      add_product(sum_.pieces, weights_, values);
    }
    return std::isfinite(log_determinant_);
  }

  double log_determinant(std::span<double> gradient) override {
    for (std::size_t p = 0; p < gradient.size(); ++p) gradient[p] += differentiate(p);
    return log_determinant_;
  }

  void pullback(std::span<const double> values_adjoint, std::span<const double> /*mean_adjoint*/,
                std::span<double> gradient) override {
    std::ranges::fill(weights_adjoint_, 0.0);
    add_transposed_product(sum_.pieces, values_adjoint, weights_adjoint_);
    for (std::size_t p = 0; p < gradient.size(); ++p) {
      differentiate(p);
      for (std::size_t k = 0; k < weights_.size(); ++k) {
        gradient[p] += weights_adjoint_[k] * workspace_[k].slope;
      }
    }
  }

 private:
  // Returns the log determinant's slope in one parameter, and leaves the weights' in the workspace.
  double differentiate(std::size_t parameter) {
    parameters_[parameter].slope = 1;
    const double slope = sum_.weigh(parameters_, workspace_).slope;
    parameters_[parameter].slope = 0;
    return slope;
  }

  const WeightedSum& sum_;
  const Matrix& full_;
  std::vector<Dual> parameters_;
  std::vector<Dual> workspace_;
  std::vector<double> weights_;
  std::vector<double> weights_adjoint_;
  double log_determinant_ = 0;
};

class SumTerm final : public Term {
 public:
  explicit SumTerm(WeightedSum sum) : sum_(std::move(sum)) {
    constexpr double kFullShare = 0.25;
    const SparseMatrix& pieces = sum_.pieces;
    if (pieces.entries() < kFullShare * pieces.rows * pieces.columns) return;
    full_.setZero(pieces.rows, pieces.columns);
    for (int entry = 0; entry < pieces.rows; ++entry) {
      for (int at = pieces.starts[entry]; at < pieces.starts[entry + 1]; ++at)
        full_(entry, pieces.indices[at]) = pieces.values[at];
    }
  }

  [[nodiscard]] const WeightedSum& sum() const { return sum_; }
  [[nodiscard]] const TermLayout& layout() const override { return sum_.layout; }
  [[nodiscard]] std::unique_ptr<Precision> precision() const override {
    return std::make_unique<SumPrecision>(sum_, full_);
  }
  [[nodiscard]] std::unique_ptr<Extension> extend(const NewLevels& levels) const override {
    return sum_.extend ? sum_.extend(levels) : nullptr;
  }
  [[nodiscard]] std::optional<std::string> objection(
      std::span<const double> parameters) const override {
    return sum_.objection ? sum_.objection(parameters) : std::nullopt;
  }

 private:
  WeightedSum sum_;
  Matrix full_;  // the pieces as columns, where they are full enough for that to be faster
};

}  // namespace

WeightedSum::WeightedSum(int size, int piece_count, std::span<const Entry> entries) {
  std::vector<Triplet> triplets;
  triplets.reserve(entries.size() + size);
  for (int i = 0; i < size; ++i) triplets.push_back({i, i, 0});
  for (const Entry& entry : entries) triplets.push_back({entry.row, entry.column, 0});
  layout.pattern = SparseMatrix::from_triplets(size, size, triplets);
  layout.constraints = SparseMatrix::zero(0, size);
  layout.effects = SparseMatrix::identity(size);
  layout.lines = SparseMatrix::zero(size, 0);

  triplets.clear();
  for (const auto& [row, column, piece, value] : entries) {
    triplets.push_back({layout.pattern.find(row, column), piece, value});
  }
  pieces = SparseMatrix::from_triplets(layout.pattern.entries(), piece_count, triplets);
}

std::vector<Entry> WeightedSum::entries() const {
  const SparseMatrix& pattern = layout.pattern;
  std::vector<Entry> result;
  result.reserve(pieces.entries());
  for (int row = 0; row < pattern.rows; ++row) {
    for (int entry = pattern.starts[row]; entry < pattern.starts[row + 1]; ++entry) {
      for (int at = pieces.starts[entry]; at < pieces.starts[entry + 1]; ++at) {
        result.push_back({row, pattern.indices[entry], pieces.indices[at], pieces.values[at]});
      }
    }
  }
  return result;
}

TermPointer make_term(WeightedSum sum) { return std::make_shared<SumTerm>(std::move(sum)); }

const WeightedSum* as_weighted_sum(const Term& term) {
  const auto* found = dynamic_cast<const SumTerm*>(&term);
  return found != nullptr ? &found->sum() : nullptr;
}

void append_piece(std::vector<Entry>& entries, int piece, const SparseMatrix& matrix) {
  for (const auto& [row, column, value] : triplets_of(matrix)) {
    if (column <= row && value != 0) entries.push_back({row, column, piece, value});
  }
}

std::vector<Entry> both_triangles(std::vector<Entry> entries) {
  for (std::size_t at = 0, lower = entries.size(); at < lower; ++at) {
    const auto [row, column, piece, value] = entries[at];
    if (row != column) entries.push_back({column, row, piece, value});
  }
  return entries;
}

Parameter sd_parameter(double spread) {
  return {.name = "sd",
          .initial = 0.5 / spread,
          .prior = Prior::half_student_t(3, 1 / spread),
          .unit = Parameter::Unit::kEffect,
          .boundary = Parameter::Boundary::kLower};
}

Parameter mix_parameter() {
  return {.name = "mix",
          .upper = 1,
          .initial = 0.5,
          .prior = Prior::beta(1, 1),
          .boundary = Parameter::Boundary::kBoth};
}

void weigh_by_sd(WeightedSum& sum, double log_determinant, double spread) {
  sum.layout.parameters = {sd_parameter(spread)};
  sum.weigh = [log_determinant, rank = sum.rank()](std::span<const Dual> parameters,
                                                   std::span<Dual> weights) {
    weights[0] = 1 / square(parameters[0]);
    return log_determinant + rank * logarithm(weights[0]);
  };
}

}  // namespace filbert::terms
