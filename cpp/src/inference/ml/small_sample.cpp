#include "inference/ml/small_sample.h"

#include <algorithm>
#include <cmath>

#include "inference/ml/absent_variances.h"

namespace filbert {
namespace {

// A direction with less curvature than this is one that the data do not inform, and along which the
// coefficients' covariance does not change either. The coordinates' natural size is 1.
constexpr double kNullCurvature = 0.01;

// The inverse of the curvature among the coordinates that are off the folds, less null directions.
Matrix covariance_within_boundary(const LikelihoodChart& chart, const Maximum& at) {
  Vector inside(chart.size());
  for (int k = 0; k < chart.size(); ++k) {
    const bool folded = chart.span(k) != Span::kLine || chart.block_of(k) != nullptr;
    const double t = at.point[k];
    inside[k] = folded && (t == 0 || t == nearest_end(chart.span(k), t)) ? 0 : 1;
  }
  // An entry below the diagonal can be 0 without being on the boundary.
  for (const CovarianceBlock& block : chart.blocks()) {
    for (int j = 0; j < block.rank(at.point); ++j) {
      for (int i = j; i < block.size(); ++i) inside[block.place(i, j)] = 1;
    }
  }
  Spectrum spectrum(inside.asDiagonal() * at.curvature * inside.asDiagonal());
  for (double& value : spectrum.values) value = value > kNullCurvature ? 1 / value : 0;
  return inside.asDiagonal() * spectrum.power(1) * inside.asDiagonal();
}

}  // namespace

void SmallSampleProbe::observe(int axis, double step) {
  if (axis < 0) {
    centre_ = surface_.conditional_moments();
    slopes_.assign(surface_.chart.size(), Matrix::Zero(centre_.rows(), centre_.cols()));
    probes_.assign(surface_.chart.size(), 0);
    return;
  }
  const Matrix slope = (surface_.conditional_moments() - centre_) / step;
  slopes_[axis] += (slope - slopes_[axis]) / ++probes_[axis];
}

SmallSample SmallSampleProbe::finish(Maximum restricted) {
  const Matrix& to_coefficients = surface_.laplace.problem.structure.to_coefficients;
  SmallSample small;
  small.covariance = to_std(sandwich(to_coefficients, surface_.conditional_covariance()));

  const Vector signs = surface_.chart.settle(restricted);
  for (int k = 0; k < signs.size(); ++k) slopes_[k] *= signs[k];
  Matrix covariance = covariance_within_boundary(surface_.chart, restricted);
  small.step = to_std(release_absent_variances(surface_, restricted.point, covariance, slopes_));
  small.theta_covariance = to_std(covariance);
  Matrix moves(to_coefficients.rows(), covariance.rows());
  for (int k = 0; const Matrix& slope : slopes_) {
    moves.col(k++) = times(to_coefficients, slope.rightCols(1));
    const Matrix reported = sandwich(to_coefficients, slope.leftCols(slope.rows()));
    small.covariance_slopes.insert(small.covariance_slopes.end(), reported.data(),
                                   reported.data() + reported.size());
  }
  // Coefficients that move with theta take on its error. With Gaussian noise their covariance at an
  // estimated theta is also too low, by as much again, as in Kenward and Roger's adjustment.
  const bool quadratic = surface_.laplace.problem.quadratic();
  small.inflation = to_std(Matrix((quadratic ? 2 : 1) * sandwich(moves, covariance)));
  return small;
}

SmallSample small_sample_near(LikelihoodSurface& surface, const Maximum& full) {
  const int size = surface.chart.size();
  const bool quadratic = surface.laplace.problem.quadratic();
  surface.laplace.treat_coefficients(quadratic ? Treatment::kRestricted : Treatment::kAdjusted);
  Maximum start;
  start.point = surface.chart.off_folds(full).head(size);
  start.curvature = full.curvature.topLeftCorner(size, size);
  SmallSampleProbe probe(surface);
  return probe.finish(
      surface.summit(start, [&](int axis, double step) { probe.observe(axis, step); }));
}

}  // namespace filbert
