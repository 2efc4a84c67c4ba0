#include "latent/terms/sum_determinant.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sparse/operations.h"
#include "support/progress.h"

namespace filbert::terms {
namespace {

WeightedSum sum_of_matrices(std::span<const SparseMatrix> matrices) {
  std::vector<Entry> entries;
  for (int k = 0; k < std::ssize(matrices); ++k) append_piece(entries, k, matrices[k]);
  return {matrices[0].rows, static_cast<int>(matrices.size()), entries};
}

}  // namespace

SumDeterminant::SumDeterminant(std::span<const SparseMatrix> matrices, const Ordering& ordering)
    : sum_(sum_of_matrices(matrices)), symbolic_(sum_.layout.pattern, ordering) {}

Dual SumDeterminant::operator()(std::span<const Dual> weights) const {
  Last& last = of_this_thread();
  last.factor.watch(Progress::of_this_thread());
  if (!std::ranges::equal(weights, last.weights, {}, &Dual::value)) factorize(weights, last);
  Dual result = last.log_determinant;
  for (std::size_t k = 0; k < weights.size() && std::isfinite(result.value); ++k) {
    if (weights[k].slope == 0) continue;
    if (last.slopes.empty()) differentiate(last);
    result.slope += last.slopes[k] * weights[k].slope;
  }
  return result;
}

SumDeterminant::Last& SumDeterminant::of_this_thread() const {
  const std::scoped_lock lock(mutex_);
  return lasts_.try_emplace(std::this_thread::get_id(), symbolic_).first->second;
}

void SumDeterminant::factorize(std::span<const Dual> weights, Last& last) const {
  // A factorisation that is cancelled must not pass for a finished one.
  last.weights.clear();
  last.slopes.clear();
  std::vector<double> plain;
  for (const Dual weight : weights) plain.push_back(weight.value);
  last.values.assign(sum_.pieces.rows, 0);
  add_product(sum_.pieces, plain, last.values);
  last.log_determinant = last.factor.factorize(last.values)
                             ? last.factor.log_determinant()
                             : std::numeric_limits<double>::quiet_NaN();
  last.weights = std::move(plain);
}

// The slope in w_k is the trace of M_k times the inverse, in which each entry below the diagonal
// counts twice.
void SumDeterminant::differentiate(Last& last) const {
  last.factor.selected_inverse(last.values);
  const SparseMatrix& pattern = sum_.layout.pattern;
  for (double& value : last.values) value *= 2;
  for (int row = 0; row < pattern.rows; ++row) last.values[pattern.starts[row + 1] - 1] /= 2;
  last.slopes.assign(last.weights.size(), 0);
  add_transposed_product(sum_.pieces, last.values, last.slopes);
}

}  // namespace filbert::terms
