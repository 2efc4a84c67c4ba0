#include "tree/tile_likelihood.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "support/vector_math.h"
#include "tree/lane_sums.h"

namespace filbert::tree {
namespace {

void exponentiate(double* values, int size) {
  const std::span<double> all(values, size);
  vector_exp(all, all);
}

// The sum over a tile's sets of the logarithm of `factors`, once for each case. It destroys them.
double sum_of_logs(const Tile& tile, double* factors) {
  const std::span<double> all(factors, tile.values.columns);
  vector_log(all, all);
  return sum_of_products(tile.totals(), factors, tile.values.columns);
}

}  // namespace

TileLikelihood::TileLikelihood(Shape shape, bool uncertain)
    : mean(1, shape.columns()),
      covariance(shape.columns(), shape.columns()),
      shape_(shape),
      uncertain_(uncertain),
      weighted_(shape.columns(), Tile::kMostSets),
      expected_(shape.columns(), Tile::kMostSets),
      several_cases_(shape.columns()) {}

double TileLikelihood::add_tile(const Tile& tile, const Sums& sums) {
  if (tile.others == 1) return add_pairs(tile, sums);
  if (tile.cases == 1) return add_sets(tile, sums);
  return add_set_bound(tile, sums.bound) +
         several_cases_.add_tile(tile, predict_others(tile), sums.gradient, sums.curvature);
}

Block TileLikelihood::fitted(const Block& workspace, const Tile& tile) {
  return workspace.part(0, 0, workspace.rows, tile.values.columns);
}

void TileLikelihood::predict(const Block& z, double* out) const {
  multiply({out, 1, z.columns, 0}, mean, z);
}

// A row for each member but the first: how far its log odds are below the first's.
Block TileLikelihood::predict_others(const Tile& tile) {
  const int width = tile.values.columns;
  scores_.resize(std::max(scores_.size(), static_cast<std::size_t>(tile.others) * width));
  const Block scores{scores_.data(), tile.others, width, width};
  for (int c = 0; c < tile.others; ++c) predict(tile.other(c), scores.row(c));
  return scores;
}

void TileLikelihood::predict_variance(const Block& z, Values& out) const {
  for (int j = 0; j < z.columns; j += kLanes) {
    LaneSum sum{};
    for (int i = 0; i < z.rows; ++i) {
      LaneSum half = 0.5 * covariance(i, i) * lanes(&z(i, j)).all;
      for (int k = i < shape_.exposures ? 0 : shape_.exposures; k < i; ++k) {
        half += covariance(i, k) * lanes(&z(k, j)).all;
      }
      sum += half * lanes(&z(i, j)).all;
    }
    lanes(&out[j]).all = 2 * sum;
  }
}

// With its eta at the optimum, a pair's bound is (mean - eta) / 2 - log(1 + exp(-eta)), where
// eta^2 = mean^2 + variance. That is the log likelihood itself when the variance is zero. A case in
// the second member has the same bound, less the mean.
double TileLikelihood::add_pairs(const Tile& tile, const Sums& sums) {
  const Block& z = tile.values;
  const int width = z.columns;
  Values linear;
  Values eta{};
  Values decay;
  predict(z, linear.data());
  if (uncertain_) predict_variance(z, eta);
  for (int j = 0; j < width; ++j) {
    eta[j] = std::sqrt(std::abs(linear[j] * linear[j] + eta[j]));
    decay[j] = -eta[j];
  }
  exponentiate(decay.data(), width);

  Values weight;
  Values slope;
  Values curvature;
  for (int j = 0; j < width; ++j) {
    weight[j] = bound_weight(eta[j], decay[j]);
    slope[j] = 0.5 - weight[j] * linear[j];
    const double known = linear[j] * linear[j] / (eta[j] * eta[j] + 1e-300);
    const double logistic_weight = decay[j] / ((1 + decay[j]) * (1 + decay[j]));
    curvature[j] = (1 - known) * weight[j] + known * logistic_weight;
  }
  for (int j = 0; j < width && tile.has_counts(); ++j) {
    slope[j] = tile.totals()[j] * slope[j] - tile.counts(1, j);
    weight[j] *= tile.totals()[j];
    curvature[j] *= tile.totals()[j];
  }
  for (int i = 0; i < z.rows; ++i) {
    sums.gradient[i] += sum_of_products(z.row(i), slope.data(), width);
  }
  add_outer(sums.curvature, z, curvature.data(), fitted(weighted_, tile));
  if (uncertain_) add_outer(sums.bound, z, weight.data(), fitted(weighted_, tile));

  double gap = 0;
  if (tile.has_counts()) {
    for (int j = 0; j < width; ++j) {
      gap += tile.counts(0, j) * (linear[j] - eta[j]) - tile.counts(1, j) * (linear[j] + eta[j]);
      decay[j] += 1;
    }
    return gap / 2 - sum_of_logs(tile, decay.data());
  }
  double product = 1;  // at most 2^kMostSets
  for (int j = 0; j < tile.sets; ++j) {
    gap += linear[j] - eta[j];
    product *= 1 + decay[j];
  }
  return gap / 2 - std::log(product);
}

// A set's log likelihood is -log(1 + sum of exp(-score)) over its controls. Its curvature is the
// covariance of the differences under the probabilities that each member is the case. Counts have
// both once for each case, and a case in a later member loses that member's score.
double TileLikelihood::add_sets(const Tile& tile, const Sums& sums) {
  const int width = tile.values.columns;
  const Block odds = predict_others(tile);
  double value = add_set_bound(tile, sums.bound);
  Values lowest{};
  for (int c = 0; c < tile.others; ++c) {
    for (int j = 0; j < width; ++j) lowest[j] = std::min(lowest[j], odds(c, j));
    if (tile.has_counts()) value -= sum_of_products(tile.counts.row(c + 1), odds.row(c), width);
  }
  Values total = lowest;
  exponentiate(total.data(), width);
  for (int c = 0; c < tile.others; ++c) {
    for (int j = 0; j < width; ++j) odds(c, j) = lowest[j] - odds(c, j);
    exponentiate(odds.row(c), width);
    for (int j = 0; j < width; ++j) total[j] += odds(c, j);
  }

  Values inverse_cases;
  inverse_cases.fill(1);
  for (int j = 0; j < tile.sets && tile.has_counts(); ++j) inverse_cases[j] /= tile.totals()[j];
  const Block weighted = fitted(weighted_, tile);
  const Block expected = fitted(expected_, tile);
  set_zero(expected);
  for (int c = 0; c < tile.others; ++c) {
    for (int j = 0; j < width; ++j) odds(c, j) /= total[j] * inverse_cases[j];
    add_outer(sums.curvature, tile.other(c), odds.row(c), weighted);
    add(expected, weighted);
  }
  for (int j = 0; j < width; ++j) inverse_cases[j] = -inverse_cases[j];
  add_outer(sums.curvature, expected, inverse_cases.data(), weighted);
  for (int c = 0; c < tile.others && tile.has_counts(); ++c) {
    const Block z = tile.other(c);
    for_each_vector(expected, [z, counts = tile.counts.row(c + 1)](Lanes& sum, int i, int j) {
      sum.all -= lanes(counts + j).all * lanes(&z(i, j)).all;
    });
  }
  for (int i = 0; i < expected.rows; ++i) sums.gradient[i] += sum_of_row(expected.row(i), width);

  if (tile.has_counts()) {
    return value + sum_of_products(tile.totals(), lowest.data(), width) -
           sum_of_logs(tile, total.data());
  }
  LogProduct totals;
  for (int j = 0; j < tile.sets; ++j) {
    value += lowest[j];
    totals.times(total[j]);
  }
  return value - totals.log();
}

// Boehning's bound: the curvature of a set, with any number of cases, never exceeds half the
// scatter of its members about their average. Returns what the covariance costs under it.
double TileLikelihood::add_set_bound(const Tile& tile, const Block& bound) const {
  if (!uncertain_) return 0;
  add(bound, tile.scatter, 0.5);
  double half_trace = 0;
  for (int i = 0; i < covariance.rows; ++i) {
    half_trace += dot(tile.scatter.row(i), covariance.row(i), i);
    half_trace += tile.scatter(i, i) * covariance(i, i) / 2;
  }
  return -half_trace / 2;
}

}  // namespace filbert::tree
