#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "filbert/terms.h"
#include "latent/terms/margin.h"
#include "latent/terms/matrices.h"
#include "sparse/operations.h"
#include "support/text.h"

// An effect changes quickly over the first few lags and slowly later, so its spline runs along
// log(1 + lag).

namespace filbert::terms {
namespace {

// Neighbouring values of an exposure are alike, so data resolve few features along the lags.
constexpr int kDefaultLagSize = 6;

std::vector<double> lag_positions(int lags) {
  if (lags < 2) throw InputError(text("A distributed lag needs 2 lags or more, not ", lags, "."));
  std::vector<double> positions;
  for (int lag = 0; lag <= lags; ++lag) positions.push_back(std::log1p(lag));
  return positions;
}

// Its effects are at the lags themselves.
Margin lag_margin(const LagSpec& spec) {
  const std::vector<double> positions = lag_positions(spec.lags);
  Margin margin({"lag", spec.lag_spline, positions});
  const SparseMatrix at_lags = spec.lag_spline.design(positions);
  margin.effects = product(at_lags, margin.effects);
  margin.free = product(at_lags, margin.free);
  return margin;
}

TermPointer lag_term(const LagSpec& spec, std::span<const Margin> margins) {
  WeightedSum sum = tensor_smooth(margins);
  if (spec.left_out > 0) {
    sum.layout.notes.push_back(text(spec.left_out, spec.left_out == 1 ? " row was" : " rows were",
                                    " left out for an incomplete history over lags 0 to ",
                                    spec.lags, "."));
  }
  return make_term(std::move(sum));
}

// The histories as a matrix of rows by lags, without their NaN.
SparseMatrix known_histories(std::span<const double> histories, int lags) {
  if (lags < 0 || histories.size() % (lags + 1) != 0)
    throw InputError(text("Each history needs a value for lags 0 to ", lags, "."));
  SparseMatrix result =
      SparseMatrix::zero(static_cast<int>(histories.size() / (lags + 1)), lags + 1);
  checked_product(result.rows, 4 * result.columns, "The design of a distributed lag");
  auto next = histories.begin();
  for (int row = 0; row < result.rows; ++row) {
    for (int lag = 0; lag <= lags; ++lag, ++next) {
      if (std::isnan(*next)) continue;
      result.indices.push_back(lag);
      result.values.push_back(*next);
    }
    result.starts[row + 1] = static_cast<int>(result.indices.size());
  }
  return result;
}

}  // namespace

Spline lag_spline(int lags, int size) {
  return Spline::for_values(lag_positions(lags), {.size = size == 0 ? kDefaultLagSize : size});
}

TermPointer lagged(const LagSpec& spec, const Spline& spline, std::span<const double> values) {
  std::array margins{Margin({"value", spline, values}), lag_margin(spec)};
  // A function of the lag alone would add the same to every row.
  margins[0].centred = true;
  return lag_term(spec, margins);
}

SparseMatrix lagged_design(std::span<const double> histories, int lags, const Spline& spline) {
  const SparseMatrix known = known_histories(histories, lags);
  const SparseMatrix each = spline.design(known.values);
  std::vector<Triplet> entries;
  entries.reserve(each.entries());
  for (int row = 0; row < known.rows; ++row) {
    for (int at = known.starts[row]; at < known.starts[row + 1]; ++at) {
      for (int k = each.starts[at]; k < each.starts[at + 1]; ++k)
        entries.push_back({row, each.indices[k] * (lags + 1) + known.indices[at], each.values[k]});
    }
  }
  return SparseMatrix::from_triplets(
      known.rows, checked_product(each.columns, lags + 1, "The effects of a distributed lag"),
      entries);
}

TermPointer linear_lagged(const LagSpec& spec) {
  return with_average(lag_term(spec, std::array{lag_margin(spec)}));
}

SparseMatrix linear_lagged_design(std::span<const double> histories, int lags, double origin) {
  SparseMatrix result = known_histories(histories, lags);
  for (double& value : result.values) value -= origin;
  return result;
}

}  // namespace filbert::terms
