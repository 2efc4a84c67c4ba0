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
constexpr int kMostRefinements = 40;
constexpr double kSettledSites = 0.02;

}  // namespace

double Sites::value(const Vector& a) const {
  const auto gap = (a - centre).array();
  return (gap * (slope.array() + 0.5 * curvature.array() * gap)).sum();
}

GuideGaussian::GuideGaussian(const Problem& problem, int threads, Progress& progress)
    : prior(problem),
      likelihood(problem, threads),
      hessian(problem, threads),
      mean(problem.structure.size()),
      problem_(problem),
      threads_(threads),
      progress_(progress) {
  hessian.gaussian().watch(&progress);
  for (Vector* by_row : {&sites.centre, &sites.slope, &sites.curvature, &mean_rows, &by_row_})
    by_row->setZero(problem.structure.rows());
}

bool GuideGaussian::solve() {
  progress_.advance(0);
  if (!hessian.factorize(prior, as_span(sites.curvature))) return false;
  by_row_ = sites.slope - sites.curvature.cwiseProduct(sites.centre);
  problem_.structure.transposed_product(as_span(by_row_), as_span(mean));
  prior.multiply(prior.mean(), pull_);
  mean += pull_;
  hessian.gaussian().solve(as_span(mean));
  mean_rows.setZero();
  problem_.structure.add_product(as_span(mean), as_span(mean_rows), threads_);
  return true;
}

void GuideGaussian::expand_about(const Vector& a) {
  sites.centre = a;
  by_row_ = a + as_const_vector(problem_.structure.offset);
  likelihood.kernel(as_span(by_row_), prior.family_parameters(),
                    {{}, as_span(sites.slope), as_span(sites.curvature), {}});
  if (!problem_.family().traits().concave)
    likelihood.negative_curvature(as_span(by_row_), prior.family_parameters(),
                                  as_span(sites.curvature));
  sites.curvature = sites.curvature.cwiseMin(kFlattest);
}

// The mean of l'' comes from l' by Stein's identity, which is smoother where the guide is wide.
void GuideGaussian::average_over_rows(const Vector& sds, Sites& averaged) {
  const auto offset = as_const_vector(problem_.structure.offset);
  Vector derivative(sds.size());
  averaged.slope.setZero(sds.size());
  averaged.curvature.setZero(sds.size());
  for (std::size_t node = 0; node < kNodes.size(); ++node) {
    by_row_ = offset + averaged.centre + kNodes[node] * sds;
    likelihood.kernel(as_span(by_row_), prior.family_parameters(),
                      {{}, as_span(derivative), {}, {}});
    averaged.slope += kMasses[node] * derivative;
    averaged.curvature += (kMasses[node] * kNodes[node]) * derivative.cwiseQuotient(sds);
  }
  if (!problem_.family().traits().concave) {
    by_row_ = offset + averaged.centre;
    likelihood.negative_curvature(as_span(by_row_), prior.family_parameters(), as_span(derivative));
    averaged.curvature = averaged.curvature.cwiseMin(0.05 * derivative);
  }
  averaged.curvature = averaged.curvature.cwiseMin(kFlattest);
}

bool GuideGaussian::refine() {
  Sites averaged;
  Sites last_solved;
  Vector sds(mean_rows.size());
  double pace = 0.8;
  double last_change = std::numeric_limits<double>::infinity();
  for (int count = 0; count < kMostRefinements; ++count) {
    if (!solve() || !mean_rows.allFinite()) {
      sites = std::move(last_solved);
      return count > 0;
    }
    last_solved = sites;
    hessian.invert(Border::kFree);
    hessian.row_variances(as_span(sds));
    sds = sds.cwiseMax(1e-14 * problem_.observed.scale * problem_.observed.scale).cwiseSqrt();

    // The step to the new mean is Newton's, so far from the answer it is held back.
    const Vector step = mean_rows - sites.centre;
    const double longest = step.lpNorm<Eigen::Infinity>() / problem_.observed.scale;
    averaged.centre = sites.centre + std::min(pace, 2 / longest) * step;
    average_over_rows(sds, averaged);
    if (!averaged.slope.allFinite() || !averaged.curvature.allFinite()) break;

    // How far each row's marginal is from where it would settle, in its own sds.
    const auto share = (averaged.curvature - sites.curvature).array() * sds.array().square();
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
