#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "filbert/errors.h"
#include "filbert/memory.h"
#include "filbert/terms.h"
#include "latent/terms/matrices.h"
#include "latent/terms/pivoted_cholesky.h"
#include "latent/terms/rounded_covariance.h"
#include "latent/terms/weighted_sum.h"
#include "sparse/cholesky.h"
#include "support/text.h"

namespace filbert::terms {
namespace {

// The standard deviations on a covariance's diagonal.
std::vector<double> spreads_of(int size, std::span<const double> covariance) {
  if (size < 1 || covariance.size() != static_cast<std::size_t>(size) * size) {
    throw InputError("The covariance must be square and not empty.");
  }
  if (!std::ranges::all_of(covariance, [](double value) { return std::isfinite(value); })) {
    throw InputError("The covariance has a missing or infinite entry.");
  }
  std::vector<double> spreads;
  for (std::size_t at = 0; at < covariance.size(); at += size + 1) {
    if (covariance[at] < 0) {
      throw InputError(text("The covariance has a negative variance in row ", spreads.size(), "."));
    }
    spreads.push_back(std::sqrt(covariance[at]));
  }
  if (std::ranges::max(spreads) == 0) throw InputError("The covariance is zero on its diagonal.");
  return spreads;
}

Matrix correlation_of(std::span<const double> covariance, const std::vector<double>& spreads) {
  const int size = static_cast<int>(spreads.size());
  require_memory(64.0 * size * size, "Inverting the covariance");
  const Eigen::Map<const Matrix> given(covariance.data(), size, size);
  Matrix result = Matrix::Zero(size, size);
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i) {
      const double scale = spreads[i] * spreads[j];
      check_mirrored(given(j, i), given(i, j), scale, i, j, "covariance");
      // A covariance with a constant is left large, to be refused with the other impossible ones.
      result(i, j) = scale > 0 ? given(i, j) / scale : static_cast<double>(given(i, j) != 0);
    }
  }
  return result;
}

std::unique_ptr<PivotedCholesky> factor_covariance(std::span<const double> covariance,
                                                   const std::vector<double>& spreads,
                                                   const RunOptions& run) {
  auto factor = std::make_unique<PivotedCholesky>(correlation_of(covariance, spreads), run);
  if (factor->semidefinite()) return factor;
  factor.reset();
  return std::make_unique<PivotedCholesky>(
      without_rounding(correlation_of(covariance, spreads), covariance), run);
}

}  // namespace

TermPointer known_precision(const SparseMatrix& precision, const Ordering& ordering) {
  check_symmetric(precision, "precision");
  const SparseMatrix lower = lower_triangle(precision);
  Cholesky factor{SymbolicFactor(lower, ordering)};
  const bool positive = factor.factorize(lower.values);
  std::vector<double> covariance(lower.entries());
  if (positive) factor.selected_inverse(covariance);
  if (!positive || is_singular(lower, lower.values, covariance)) {
    throw InputError(
        "The precision is not positive definite. For a singular one, use gmrf with constraints.");
  }
  double variance = 0;
  for (int i = 0; i < lower.rows; ++i) variance += covariance[lower.starts[i + 1] - 1] / lower.rows;
  std::vector<Entry> entries;
  append_piece(entries, 0, lower);
  WeightedSum sum(lower.rows, 1, entries);
  weigh_by_sd(sum, factor.log_determinant(), std::sqrt(variance));
  return make_term(std::move(sum));
}

// u is a largest independent set of the standardised effects, whose precision is sparse for a
// pedigree. Where rounding would spoil that inverse, u is white instead, and the effects are L u.
TermPointer known_covariance(int size, std::span<const double> covariance, const RunOptions& run) {
  constexpr double kLeastInvertedPivot = 1e-4;
  const std::vector<double> spreads = spreads_of(size, covariance);
  const auto factored = factor_covariance(covariance, spreads, run);
  PivotedCholesky& factor = *factored;
  const int rank = factor.rank();
  bool white = false;
  for (int k = 0; k < rank; ++k) white = white || factor(k, k) < kLeastInvertedPivot;

  std::vector<Entry> entries;
  std::vector<Triplet> effects;
  double log_determinant = 0;
  if (white) {
    append_piece(entries, 0, SparseMatrix::identity(rank));
    for (int k = 0; k < rank; ++k) {
      for (int i = k; i < size; ++i) {
        if (factor(i, k) != 0) effects.push_back({i, k, factor(i, k)});
      }
    }
  } else {
    for (const auto& [i, j, value] : factor.inverse()) entries.push_back({i, j, 0, value});
    effects = factor.dependence();
    for (int k = 0; k < rank; ++k) {
      effects.push_back({k, k, 1});
      log_determinant -= 2 * std::log(factor(k, k));
    }
  }
  for (Triplet& effect : effects) {
    effect.row = factor.order()[effect.row];
    effect.value *= spreads[effect.row];
  }

  WeightedSum sum(rank, 1, entries);
  sum.layout.effects = SparseMatrix::from_triplets(size, rank, effects);
  sum.layout.lines = SparseMatrix::zero(size, 0);
  // As with centred markers: the sum has next to none of the variance that independence would give.
  constexpr double kVanishedShare = 0.01;
  const double total_spread = as_const_vector(spreads).norm();
  sum.sums_to_zero =
      as_const_vector(covariance).sum() < kVanishedShare * total_spread * total_spread;
  weigh_by_sd(sum, log_determinant, total_spread / std::sqrt(size));
  return make_term(std::move(sum));
}

}  // namespace filbert::terms
