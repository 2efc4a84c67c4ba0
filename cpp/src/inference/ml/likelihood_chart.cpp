#include "inference/ml/likelihood_chart.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "latent/priors/correlation.h"
#include "latent/priors/polar.h"

namespace filbert {
namespace {

constexpr double kChartStep = 1e-6;  // for differences of the chart's own maps
constexpr double kLongestStep = 1.2;
constexpr double kLongestTurn = 0.4;
// An estimate is on a fold within this distance, if that is also as many standard errors.
constexpr double kOnFold = 0.01;
// A start keeps this many standard errors from a fold, but need not go farther than the second.
constexpr double kErrorsOffFold = 0.7;
constexpr double kFarthestOffFold = 0.3;

// The angle h at which the correlation of two rows of a factor is 2 sin^2 h - 1. It keeps its
// digits where the correlation rounds to 1 or -1.
double correlation_angle(const Matrix& factor, int i, int j) {
  if (factor.row(i).isZero(0) || factor.row(j).isZero(0)) return std::numbers::pi / 4;
  const Vector a = factor.row(i).normalized();
  const Vector b = factor.row(j).normalized();
  const double angle = std::atan2((a + b).norm(), (a - b).norm());
  // Rows that are parallel but for rounding are on the boundary.
  const double end = nearest_end(Span::kQuarterTurn, angle);
  return std::abs(angle - end) < 1e-14 ? end : angle;
}

}  // namespace

Vector Measure::gradient(const Vector& point) const {
  Vector result = Vector::Zero(point.size());
  Vector moved = point;
  for (int k = first; k < first + count; ++k) {
    for (const double step : {-kChartStep, kChartStep}) {
      moved[k] = point[k] + step;
      result[k] += of(moved) / (2 * step);
    }
    moved[k] = point[k];
  }
  return result;
}

LikelihoodChart::LikelihoodChart(const Problem& problem, std::span<const double> anchor)
    : problem_(&problem), blocks_(CovarianceBlock::all_of(problem)) {
  for (int k = 0; k < problem.hyper.size(); ++k) folds_.emplace_back(problem.hyper, k);
  if (anchor.empty()) return;
  for (CovarianceBlock& block : blocks_) anchor = block.load(anchor);
}

const CovarianceBlock* LikelihoodChart::block_of(int k) const {
  const auto found = std::ranges::find_if(blocks_, [k](const CovarianceBlock& block) {
    return k >= block.first() && k < block.first() + block.count();
  });
  return found == blocks_.end() ? nullptr : &*found;
}

bool LikelihoodChart::has_matrices() const {
  return std::ranges::any_of(blocks_, [](const CovarianceBlock& one) { return one.size() > 1; });
}

Span LikelihoodChart::span(int k) const {
  const CovarianceBlock* block = block_of(k);
  if (block == nullptr) return folds_[k].span();
  return k < block->first() + block->size() ? Span::kHalfLine : Span::kLine;
}

double LikelihoodChart::reach(int k) const {
  return span(k) == Span::kQuarterTurn ? kLongestTurn : kLongestStep;
}

Vector LikelihoodChart::point(const Vector& theta) const {
  Vector t(size());
  for (int k = 0; k < size(); ++k) t[k] = folds_[k].coordinate(theta[k]);
  for (const CovarianceBlock& block : blocks_) block.write_point(theta, t);
  return t;
}

Vector LikelihoodChart::theta(const Vector& t, const Hyperparameters& hyper) const {
  Vector result(size());
  for (int k = 0; k < size(); ++k) result[k] = folds_[k].theta(t[k]);
  for (const CovarianceBlock& block : blocks_)
    block.write_theta(t, !hyper.rebased(hyper.free()[block.first()]), result);
  return result;
}

Matrix LikelihoodChart::jacobian(const Vector& t, const Hyperparameters& hyper) const {
  Matrix result(size(), size());
  for (int k = 0; k < size(); ++k) {
    const Vector step = kChartStep * Vector::Unit(t.size(), k);
    result.col(k) = (theta(t + step, hyper) - theta(t - step, hyper)) / (2 * kChartStep);
  }
  return result;
}

void LikelihoodChart::pullback(const Laplace& laplace, const Vector& t, Vector& gradient) const {
  for (int k = 0; k < size(); ++k) {
    if (block_of(k) == nullptr) gradient[k] *= folds_[k].slope(t[k]);
  }
  for (const CovarianceBlock& block : blocks_) block.write_gradient(laplace, t, gradient);
}

void LikelihoodChart::anchor(const Laplace& laplace, Maximum& at) {
  for (CovarianceBlock& block : blocks_) block.anchor(laplace, at);
}

std::vector<double> LikelihoodChart::saved_anchor() const {
  std::vector<double> values;
  for (const CovarianceBlock& block : blocks_) block.save(values);
  return values;
}

Vector LikelihoodChart::settle(Maximum& at) const {
  Vector& t = at.point;
  Vector signs = Vector::Ones(t.size());
  for (int k = 0; k < size(); ++k) {
    if (block_of(k) != nullptr || span(k) == Span::kLine) continue;
    if (span(k) == Span::kQuarterTurn) t[k] = std::remainder(t[k], std::numbers::pi);
    signs[k] = t[k] < 0 ? -1 : 1;
    const double fold = nearest_end(span(k), signs[k] * t[k]);
    const double gap = std::abs(signs[k] * t[k] - fold);
    if (gap * std::sqrt(std::max(1.0, at.curvature(k, k))) < kOnFold) t[k] = signs[k] * fold;
  }
  for (const CovarianceBlock& block : blocks_) {
    const int rank = block.rank(t);
    for (int j = 0; j < block.size(); ++j) {
      const double sign = t[block.place(j, j)] < 0 ? -1 : 1;
      for (int i = j; i < block.size(); ++i) {
        signs[block.place(i, j)] = sign;
        if (j >= rank && std::abs(t[block.place(i, j)]) < kFarthestOffFold)
          t[block.place(i, j)] = 0;
      }
    }
  }
  t = t.cwiseProduct(signs).array() + 0.0;  // the sum clears the sign of a zero
  at.curvature = signs.asDiagonal() * at.curvature * signs.asDiagonal();
  return signs;
}

Vector LikelihoodChart::off_folds(const Maximum& at) const {
  Vector t = at.point;
  for (int k = 0; k < size(); ++k) {
    const double fold = nearest_end(span(k), t[k]);
    const double away = std::min(kFarthestOffFold, kErrorsOffFold / std::sqrt(at.curvature(k, k)));
    if (std::abs(t[k] - fold) < away) t[k] = fold + (fold > 0 ? -away : away);
  }
  return t;
}

Measure LikelihoodChart::coordinate(int k) const {
  return {span(k), [k](const Vector& t) { return t[k]; }, k, 1};
}

// Outside a block, a correlation among three or more depends on several partial ones.
bool LikelihoodChart::is_mixed_correlation(int k) const {
  return problem_->hyper.all()[problem_->hyper.free()[k]].correlation_size > 2;
}

double LikelihoodChart::constrained(int k, const Vector& theta) const {
  std::vector<double> values(problem_->hyper.all().size());
  problem_->hyper.constrain(as_span(theta), values);
  return values[problem_->hyper.free()[k]];
}

Measure LikelihoodChart::parameter(int k, const Vector& peak) const {
  if (problem_->hyper.starts_polar(k)) {
    return {Span::kHalfLine, [k](const Vector& t) { return std::hypot(t[k], t[k + 1]); }, k, 2};
  }
  if (problem_->hyper.starts_polar(k - 1)) {
    const auto turn = [k, centre = std::atan2(peak[k], peak[k - 1])](const Vector& t) {
      return angle_near(centre, std::atan2(t[k], t[k - 1]), 2 * std::numbers::pi);
    };
    return {Span::kLine, turn, k - 1, 2};
  }
  const CovarianceBlock* block = block_of(k);
  if (block == nullptr && is_mixed_correlation(k)) {
    const auto angle = [this, k](const Vector& t) {
      return std::acos(std::clamp(-constrained(k, theta(t)), -1.0, 1.0)) / 2;
    };
    return {Span::kQuarterTurn, angle, 0, size()};
  }
  if (block == nullptr || block->size() == 1) return coordinate(k);
  if (const int i = k - block->first(); i < block->size()) {
    const auto length = [block, i, unit = block->reported_unit(i)](const Vector& t) {
      return std::asinh(block->reported_factor(t).row(i).norm() / unit);
    };
    return {Span::kHalfLine, length, block->first(), block->count()};
  }
  CorrelationEntry entry;
  while (block->place(entry.row, entry.column) != k) entry.advance();
  const auto angle = [block, entry](const Vector& t) {
    return correlation_angle(block->reported_factor(t), entry.row, entry.column);
  };
  return {Span::kQuarterTurn, angle, block->first(), block->count()};
}

double LikelihoodChart::value(int k, double measured) const {
  const Hyperparameters& hyper = problem_->hyper;
  if (hyper.starts_polar(k)) return std::exp(measured);
  if (hyper.starts_polar(k - 1))
    return hyper.all()[hyper.free()[k]].period * measured / (2 * std::numbers::pi);
  const CovarianceBlock* block = block_of(k);
  if (block != nullptr && k < block->first() + block->size())
    return block->reported_unit(k - block->first()) * std::sinh(measured);
  if (block != nullptr || is_mixed_correlation(k)) return -std::cos(2 * measured);
  Vector theta = Vector::Zero(size());
  theta[k] = folds_[k].theta(measured);
  return constrained(k, theta);
}

}  // namespace filbert
