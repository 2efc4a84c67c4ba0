#include "tree/tile_likelihood.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "support/vector_math.h"

namespace filbert::tree {
namespace {

double lane_total(const LaneSum& value) { return (value[0] + value[1]) + (value[2] + value[3]); }

double sum_of_products(double* x, double* y, int size) {
  LaneSum sum{};
  for (int j = 0; j < size; j += kLanes) sum += lanes(x + j).all * lanes(y + j).all;
  return lane_total(sum);
}

// out += a b', at least on and below the diagonal. Four sums at once hide each other's latency.
void add_lower_gram(const Block& out, const Block& a, const Block& b) {
  for (int i = 0; i < a.rows; ++i) {
    for (int k = 0; k <= i; k += kLanes) {
      const auto row = [&](int offset) { return b.row(std::min(k + offset, i)); };
      const std::array<double*, kLanes> rows{row(0), row(1), row(2), row(3)};
      std::array<LaneSum, kLanes> sums{};
      for (int j = 0; j < a.columns; j += kLanes) {
        for (int r = 0; r < kLanes; ++r) sums[r] += lanes(&a(i, j)).all * lanes(rows[r] + j).all;
      }
      for (int r = 0; r < kLanes; ++r) out(i, k + r) += lane_total(sums[r]);
    }
  }
}

void exponentiate(std::span<double> values, int size) {
  vector_exp(values.first(size), values.first(size));
}

}  // namespace

TileLikelihood::TileLikelihood(Shape shape, bool uncertain)
    : mean(1, shape.columns()),
      covariance(shape.columns(), shape.columns()),
      shape_(shape),
      uncertain_(uncertain),
      weighted_(shape.columns(), Tile::kMostSets),
      average_(shape.columns(), Tile::kMostSets),
      set_bound_(shape.columns(), shape.columns()) {}

double TileLikelihood::add_tile(const Tile& tile, const Sums& sums) {
  return tile.controls == 1 ? add_pairs(tile, sums) : add_sets(tile, sums);
}

Block TileLikelihood::fitted(const Block& workspace, const Tile& tile) {
  return workspace.part(0, 0, workspace.rows, tile.values.columns);
}

void TileLikelihood::predict(const Block& z, Values& out) const {
  multiply({out.data(), 1, z.columns, 0}, mean, z);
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

// out += z diag(weights) z'
void TileLikelihood::add_outer(const Block& out, const Block& z, Values& weights) const {
  const Block weighted = weighted_.part(0, 0, z.rows, z.columns);
  for_each_vector(weighted, [z, &weights](Lanes& value, int i, int j) {
    value.all = lanes(&weights[j]).all * lanes(&z(i, j)).all;
  });
  add_lower_gram(out, weighted, z);
}

// With its eta at the optimum, a pair's bound is (mean - eta) / 2 - log(1 + exp(-eta)), where
// eta^2 = mean^2 + variance. That is the log likelihood itself when the variance is zero.
double TileLikelihood::add_pairs(const Tile& tile, const Sums& sums) {
  const Block& z = tile.values;
  const int width = z.columns;
  Values linear;
  Values eta{};
  Values decay;
  predict(z, linear);
  if (uncertain_) predict_variance(z, eta);
  for (int j = 0; j < width; ++j) {
    eta[j] = std::sqrt(std::abs(linear[j] * linear[j] + eta[j]));
    decay[j] = -eta[j];
  }
  exponentiate(decay, width);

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
  for (int i = 0; i < z.rows; ++i) {
    sums.gradient[i] += sum_of_products(z.row(i), slope.data(), width);
  }
  add_outer(sums.curvature, z, curvature);
  if (uncertain_) add_outer(sums.bound, z, weight);

  double gap = 0;
  double product = 1;  // at most 2^kMostSets
  for (int j = 0; j < tile.sets; ++j) {
    gap += linear[j] - eta[j];
    product *= 1 + decay[j];
  }
  return gap / 2 - std::log(product);
}

// A set's log likelihood is -log(1 + sum of exp(-score)) over its controls. Its curvature is the
// covariance of the differences under the probabilities that each member is the case.
double TileLikelihood::add_sets(const Tile& tile, const Sums& sums) {
  const int width = tile.values.columns;
  Values lowest{};
  Values share;
  for (int c = 0; c < tile.controls; ++c) {
    predict(tile.control(c), share);
    for (int j = 0; j < width; ++j) lowest[j] = std::min(lowest[j], share[j]);
  }
  const auto find_odds = [&](const Block& z) {
    predict(z, share);
    for (int j = 0; j < width; ++j) share[j] = lowest[j] - share[j];
    exponentiate(share, width);
  };
  Values total = lowest;
  exponentiate(total, width);
  for (int c = 0; c < tile.controls; ++c) {
    find_odds(tile.control(c));
    for (int j = 0; j < width; ++j) total[j] += share[j];
  }

  const Block average = fitted(average_, tile);
  set_zero(average);
  for (int c = 0; c < tile.controls; ++c) {
    const Block z = tile.control(c);
    find_odds(z);
    for (int j = 0; j < width; ++j) share[j] /= total[j];
    add_outer(sums.curvature, z, share);
    add(average, weighted_);
  }
  share.fill(-1);
  add_outer(sums.curvature, average, share);
  for (int i = 0; i < average.rows; ++i) {
    sums.gradient[i] -= sum_of_products(average.row(i), share.data(), width);
  }

  double value = uncertain_ ? add_set_bound(tile, sums.bound) : 0;
  LogProduct totals;
  for (int j = 0; j < tile.sets; ++j) {
    value += lowest[j];
    totals.times(total[j]);
  }
  return value - totals.log();
}

// Boehning's bound: the curvature of a set never exceeds half the scatter of its members about
// their average. Returns what the covariance costs under it.
double TileLikelihood::add_set_bound(const Tile& tile, const Block& bound) {
  const Block total = fitted(average_, tile);
  set_zero(total);
  set_zero(set_bound_);
  for (int c = 0; c < tile.controls; ++c) {
    add(total, tile.control(c));
    add_lower_gram(set_bound_, tile.control(c), tile.control(c));
  }
  Values weight;
  weight.fill(-1.0 / (tile.controls + 1));
  add_outer(set_bound_, total, weight);
  add(bound, set_bound_, 0.5);

  double half_trace = 0;
  for (int i = 0; i < covariance.rows; ++i) {
    half_trace += dot(set_bound_.row(i), covariance.row(i), i);
    half_trace += set_bound_(i, i) * covariance(i, i) / 2;
  }
  return -half_trace / 2;
}

}  // namespace filbert::tree
