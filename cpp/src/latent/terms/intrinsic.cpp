#include "latent/terms/intrinsic.h"

#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "sparse/conditional_gaussian.h"
#include "support/parallel.h"
#include "support/progress.h"

namespace filbert::terms {
namespace {

// Calls visit(row, column, product) for the lower triangle of the outer product of one effect.
template <typename Visit>
void for_pairs_in_effect(const SparseMatrix& effects, int effect, const Visit& visit) {
  for (int a = effects.starts[effect]; a < effects.starts[effect + 1]; ++a) {
    for (int b = effects.starts[effect]; b <= a; ++b) {
      visit(effects.indices[a], effects.indices[b], effects.values[a] * effects.values[b]);
    }
  }
}

// The one piece, on a pattern that also holds the covariances that the effects' variances need.
SparseMatrix widened_piece(const WeightedSum& sum) {
  std::vector<Triplet> triplets;
  for (const Entry& entry : sum.entries()) {
    triplets.push_back({entry.row, entry.column, entry.value});
  }
  for (int effect = 0; effect < sum.layout.effects.rows; ++effect) {
    for_pairs_in_effect(sum.layout.effects, effect, [&](int row, int column, double /*product*/) {
      triplets.push_back({row, column, 0});
    });
  }
  return SparseMatrix::from_triplets(sum.layout.size(), sum.layout.size(), triplets);
}

// On a map, a better ordering costs more than it saves in a single factorisation.
GaussianStructure structure_for_one_use(const WeightedSum& sum, const Ordering& ordering) {
  constexpr double kHeavyFlopsForEach = 1e5;
  const TermLayout& layout = sum.layout;
  GaussianStructure structure(widened_piece(sum), layout.constraints, layout.pins);
  if (ordering && structure.symbolic.flops() > kHeavyFlopsForEach * layout.size()) {
    structure.symbolic = SymbolicFactor(structure.pattern, ordering);
  }
  return structure;
}

}  // namespace

std::vector<double> scale_to_unit_variance(WeightedSum& sum, std::span<const int> blocks,
                                           const Ordering& ordering, const RunOptions& run) {
  const TermLayout& layout = sum.layout;
  const GaussianStructure structure = structure_for_one_use(sum, ordering);
  Progress progress(run.progress);
  ConditionalGaussian gaussian(structure, 0, resolve_threads(run.threads));
  gaussian.watch(&progress);
  if (!gaussian.factorize(structure.pattern.values)) {
    throw FitError("The structure matrix of an intrinsic term is singular on its constraints.");
  }
  std::vector<double> covariance(structure.pattern.entries());
  gaussian.selected_covariance(covariance);

  std::vector<double> scales(std::ranges::max(blocks) + 1);
  std::vector<int> sizes(scales.size());
  std::vector<int> block_of(layout.size());
  for (int effect = 0; effect < layout.effects.rows; ++effect) {
    double variance = 0;
    for_pairs_in_effect(layout.effects, effect, [&](int row, int column, double product) {
      variance +=
          (row == column ? 1 : 2) * product * covariance[structure.pattern.find(row, column)];
      block_of[row] = blocks[effect];
    });
    // Two tight clusters of times leave some effects of rw2 with no variance but rounding.
    if (!(variance > 0)) continue;
    scales[blocks[effect]] += std::log(variance);
    ++sizes[blocks[effect]];
  }

  std::vector<int> ranks(scales.size());
  for (const int block : block_of) ++ranks[block];
  for (int row = 0; row < layout.constraints.rows; ++row) {
    --ranks[block_of[layout.constraints.indices[layout.constraints.starts[row]]]];
  }
  double log_determinant = gaussian.log_determinant();
  for (std::size_t block = 0; block < scales.size(); ++block) {
    log_determinant += ranks[block] * scales[block] / sizes[block];
    scales[block] = std::exp(scales[block] / sizes[block]);
  }
  for (int row = 0, at = 0; row < layout.size(); ++row) {
    for (; at < sum.pieces.starts[layout.pattern.starts[row + 1]]; ++at) {
      sum.pieces.values[at] *= scales[block_of[row]];
    }
  }
  weigh_by_sd(sum, log_determinant);
  return scales;
}

}  // namespace filbert::terms
