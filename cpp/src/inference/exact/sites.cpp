#include "inference/exact/sites.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace filbert {
namespace {

// Seven-point Gauss-Hermite quadrature for a standard normal.
constexpr std::array kNodes{-3.750439717725742, -2.366759410734541, -1.154405394739968, 0.0,
                            1.154405394739968,  2.366759410734541,  3.750439717725742};
constexpr std::array kMasses{5.482688559722e-4,  0.03075712396759,   0.2401231786050127,
                             0.4571428571428571, 0.2401231786050127, 0.03075712396759,
                             5.482688559722e-4};

constexpr double kFlattest = -1e-100;  // a curvature that still has a logarithm
// Of its centre: a sigma point of a positive predictor stays above this, where l is still smooth.
constexpr double kNearestToWall = 0.5;
constexpr int kMostRefinements = 40;
constexpr double kSettledSites = 0.02;

}  // namespace

double Sites::value(const RowLayout& layout, const Vector& a) const {
  const auto gap = (a - centre).array();
  double sum = (gap * (slope.array() + 0.5 * curvature.head(layout.rows).array() * gap)).sum();
  for (const auto& [first, second, count, at] : layout.couplings) {
    sum += (curvature.segment(at, count).array() * gap.segment(first, count) *
            gap.segment(second, count))
               .sum();
  }
  if (!layout.strata.empty()) sum += layout.strata.implied_form(curvature, a - centre) / 2;
  return sum;
}

GuideGaussian::GuideGaussian(const Problem& problem, int threads, Progress& progress)
    : prior(problem),
      likelihood(problem, threads),
      summed(problem.summed_rows(threads)),
      hessian(problem, threads),
      mean(problem.structure.size()),
      problem_(problem),
      threads_(threads),
      progress_(progress) {
  hessian.gaussian().watch(&progress);
  if (summed) return;
  for (Vector* by_row : {&sites.centre, &sites.slope, &mean_rows, &by_row_})
    by_row->setZero(problem.layout.rows);
  sites.curvature.setZero(problem.layout.packed);
}

bool GuideGaussian::round_off_saddles() {
  const RowLayout& layout = problem_.layout;
  if (!layout.coupled()) return false;
  sites.curvature.head(layout.rows) =
      (-sites.curvature.head(layout.rows).cwiseAbs()).cwiseMin(kFlattest);
  sites.curvature.tail(layout.packed - layout.rows).setZero();
  return true;
}

bool GuideGaussian::solve() {
  progress_.advance(0);
  const auto factorize = [&] {
    return summed ? hessian.factorize(prior, summed->weight(prior.family_parameters()))
                  : hessian.factorize(prior, as_span(sites.curvature));
  };
  if (!factorize() && !(round_off_saddles() && factorize())) return false;
  mean = right_side();
  hessian.solve_for_mean(prior, mean);
  if (summed) return true;
  mean_rows.setZero();
  prior.row_map().add_product(as_span(mean), as_span(mean_rows), threads_);
  return true;
}

const Vector& GuideGaussian::right_side() {
  if (summed) {
    right_side_ = summed->weight(prior.family_parameters()) * problem_.sums->pull;
  } else {
    by_row_ = sites.slope - sites.curvature.head(by_row_.size()).cwiseProduct(sites.centre);
    problem_.layout.add_coupled(-1, sites.curvature, sites.centre, by_row_);
    right_side_.resize(mean.size());
    prior.row_map().transposed_product(as_span(by_row_), as_span(right_side_));
  }
  prior.add_pull_of_mean(right_side_);
  return right_side_;
}

void GuideGaussian::multiply(const Vector& x, Vector& result) {
  prior.multiply(x, result);
  if (summed) {
    summed->multiply(x, pull_);
    result += summed->weight(prior.family_parameters()) * pull_;
    return;
  }
  by_row_.setZero();
  prior.row_map().add_product(as_span(x), as_span(by_row_), threads_);
  pull_.resize(x.size());
  prior.row_map().transposed_product(as_span(problem_.layout.times(sites.curvature, by_row_)),
                                     as_span(pull_));
  result -= pull_;
}

void GuideGaussian::expand_about(const Vector& a) {
  if (summed) return;
  sites.centre = a;
  by_row_ = a + as_const_vector(problem_.structure.offset);
  likelihood.kernel(as_span(by_row_), prior.family_parameters(),
                    {as_span(sites.slope), as_span(sites.curvature)});
  if (!problem_.concave())
    likelihood.negative_curvature(as_span(by_row_), prior.family_parameters(),
                                  as_span(sites.curvature));
  sites.curvature.head(a.size()) = sites.curvature.head(a.size()).cwiseMin(kFlattest);
}

// The mean of l'' comes from l' by Stein's identity, which is smoother where the guide is wide.
void GuideGaussian::average_alone(const Vector& sds, Sites& averaged) {
  const auto offset = as_const_vector(problem_.structure.offset);
  Vector derivative(sds.size());
  auto curvature = averaged.curvature.head(sds.size());
  for (std::size_t node = 0; node < kNodes.size(); ++node) {
    by_row_ = offset + averaged.centre + kNodes[node] * sds;
    likelihood.kernel(as_span(by_row_), prior.family_parameters(), {as_span(derivative)});
    averaged.slope += kMasses[node] * derivative;
    curvature += (kMasses[node] * kNodes[node]) * derivative.cwiseQuotient(sds);
  }
  if (!problem_.concave()) {
    by_row_ = offset + averaged.centre;
    likelihood.negative_curvature(as_span(by_row_), prior.family_parameters(), as_span(derivative));
    curvature = curvature.cwiseMin(0.05 * derivative);
  }
  curvature = curvature.cwiseMin(kFlattest);
}

// Sigma points: the centre, and one each way along each column of the covariance's root. With one
// predictor they would be those of the three-point Gauss-Hermite rule.
void GuideGaussian::average_coupled(const Vector& variances, Sites& averaged) {
  const RowLayout& layout = problem_.layout;
  const Matrix roots = layout.roots(variances);
  const Vector centre = averaged.centre + as_const_vector(problem_.structure.offset);
  const auto squared_radius = static_cast<double>(roots.cols() + 2);
  Sites node{{}, Vector(layout.rows), Vector(layout.packed)};
  Sites sum{{}, Vector::Zero(layout.rows), Vector::Zero(layout.packed)};
  const auto add = [&](const Vector& move, double mass) {
    by_row_ = centre + move;
    for (const FactorRows& factor : layout.factors) {
      if (factor.traits().positive < 0) continue;
      const auto own =
          Eigen::seqN(factor.first_row + factor.traits().positive * factor.count, factor.count);
      by_row_(own) = by_row_(own).cwiseMax(kNearestToWall * centre(own));
    }
    likelihood.kernel(as_span(by_row_), prior.family_parameters(),
                      {as_span(node.slope), as_span(node.curvature)});
    sum.slope += mass * node.slope;
    sum.curvature += mass * node.curvature;
  };
  add(Vector::Zero(layout.rows), 2 / squared_radius);
  for (Eigen::Index k = 0; k < roots.cols(); ++k) {
    for (const double side : {-1, 1})
      add(side * std::sqrt(squared_radius) * roots.col(k), 0.5 / squared_radius);
  }
  for (const FactorRows& factor : layout.factors) {
    if (factor.traits().predictors < 2) continue;
    const auto own = Eigen::seqN(factor.first_row, factor.rows());
    averaged.slope(own) = sum.slope(own);
    averaged.curvature(own) = sum.curvature(own);
  }
  averaged.curvature.tail(layout.packed - layout.rows) =
      sum.curvature.tail(layout.packed - layout.rows);
}

void GuideGaussian::average_over_rows(const Vector& variances, Sites& averaged) {
  const RowLayout& layout = problem_.layout;
  averaged.slope.setZero(layout.rows);
  averaged.curvature.setZero(layout.packed);
  if (!layout.strata.empty()) {  // no row moves alone there, so the centre stands for the average
    by_row_ = averaged.centre + as_const_vector(problem_.structure.offset);
    likelihood.kernel(as_span(by_row_), {}, {as_span(averaged.slope), as_span(averaged.curvature)});
    averaged.curvature = averaged.curvature.cwiseMin(kFlattest);
    return;
  }
  const auto is_alone = [](const FactorRows& factor) { return factor.traits().predictors == 1; };
  if (std::ranges::any_of(layout.factors, is_alone))
    average_alone(variances.head(layout.rows).cwiseSqrt(), averaged);
  if (layout.coupled()) average_coupled(variances, averaged);
}

bool GuideGaussian::refine() {
  Sites averaged;
  Sites last_solved;
  const Eigen::Index rows = mean_rows.size();
  const Vector scales = problem_.observed.row_scales();
  Vector variances(problem_.layout.packed);
  double pace = 0.8;
  double last_change = std::numeric_limits<double>::infinity();
  for (int count = 0; count < kMostRefinements; ++count) {
    if (!solve() || !mean_rows.allFinite()) {
      sites = std::move(last_solved);
      return count > 0;
    }
    last_solved = sites;
    hessian.invert(Border::kFree);
    hessian.row_variances(as_span(variances));
    variances.head(rows) = variances.head(rows).cwiseMax((1e-14 * scales).cwiseProduct(scales));
    const Vector sds = variances.head(rows).cwiseSqrt();

    // The step to the new mean is Newton's, so far from the answer it is held back.
    const Vector step = mean_rows - sites.centre;
    const double longest = step.cwiseQuotient(scales).lpNorm<Eigen::Infinity>();
    averaged.centre = sites.centre + std::min(pace, 2 / longest) * step;
    average_over_rows(variances, averaged);
    if (!averaged.slope.allFinite() || !averaged.curvature.allFinite()) break;

    // How far each row's marginal is from where it would settle, in its own sds.
    const auto share =
        (averaged.curvature - sites.curvature).head(rows).array() * sds.array().square();
    const double change = std::sqrt(
        (share.abs().min(1).square() + (step.array() / sds.array()).square().min(1)).mean());
    if (change > last_change) pace = std::max(0.2, 0.6 * pace);
    last_change = change;
    sites.centre.swap(averaged.centre);
    sites.slope.swap(averaged.slope);
    // Too little curvature makes the next step overshoot, so it may rise faster than it falls.
    sites.curvature += pace * (averaged.curvature - sites.curvature);
    if (change < kSettledSites && longest < 0.3) break;
  }
  return true;
}

}  // namespace filbert
