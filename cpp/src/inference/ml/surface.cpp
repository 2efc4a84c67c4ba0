#include "inference/ml/surface.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "inference/search/pilot.h"

namespace filbert {
namespace {

// In standard errors. The last Newton step then squares the distance to the maximum.
constexpr double kFinalTolerance = 2e-3;
// Near enough to tell which directions of a matrix are absent.
constexpr double kAnchorTolerance = 0.03;
// The curvature changes quickly beside a fold. So a maximum that is off one by this distance or
// more, but by under this many standard errors, is found to the finer tolerance.
constexpr double kOffFold = 3e-3;
constexpr double kBesideFold = 0.3;
constexpr double kFineTolerance = 5e-5;
constexpr int kMostAnchors = 6;
// Above this noise, short one-sided differences of the slopes lose the curvature's third digit.
constexpr double kLoudNoise = 1e-6;
// With no mode to find, the gradient is exact to rounding and shorter differences are better.
constexpr double kExactProbe = 1e-5;
constexpr double kCoefficientReach = 3;  // in the scale of the linear predictor

bool is_beside_fold(const LikelihoodChart& chart, const Maximum& at) {
  for (int k = 0; k < chart.size(); ++k) {
    const Span span = chart.span(k);
    const double t = std::abs(
        span == Span::kQuarterTurn ? std::remainder(at.point[k], std::numbers::pi) : at.point[k]);
    const double gap = std::abs(t - nearest_end(span, t));
    if (gap > kOffFold && gap * std::sqrt(at.curvature(k, k)) < kBesideFold) return true;
  }
  return false;
}

// The factor gives the coefficients' precision as a difference. But it is also H's quadratic form
// in the directions along which the effects answer them, and that is a sum of squares.
Matrix without_cancellation(const Laplace& laplace, const Matrix& cross, const Matrix& covariance) {
  const Design::Structure& structure = laplace.problem.structure;
  Matrix directions(structure.size(), covariance.cols());
  directions << cross, covariance;
  Matrix rows = Matrix::Zero(structure.rows(), directions.cols());
  Matrix weighted(rows.rows(), rows.cols());
  Matrix pulls(directions.rows(), directions.cols());
  Vector pull;
  const Vector curvature = laplace.finder.curvature();
  for (Eigen::Index j = 0; j < directions.cols(); ++j) {
    laplace.finder.prior.row_map().add_product(as_span(directions.col(j)), as_span(rows.col(j)), 1);
    weighted.col(j) = structure.row_layout.times(curvature, rows.col(j));
    laplace.finder.prior.multiply(directions.col(j), pull);
    pulls.col(j) = pull;
  }
  Matrix form = Matrix::Zero(covariance.rows(), covariance.cols());
  add_inner_products(-1, rows, weighted, form);
  add_inner_products(1, directions, pulls, form);
  DenseCholesky factor;
  return factor.factorize(form) ? sandwich(covariance, factor.inverse()) : covariance;
}

}  // namespace

Treatment likelihood_treatment(const Problem& problem, bool reml) {
  if (reml) return Treatment::kRestricted;
  return problem.quadratic() ? Treatment::kProfiled : Treatment::kHeld;
}

LikelihoodSurface::LikelihoodSurface(Laplace& laplace, Progress& progress, LikelihoodChart chart)
    : laplace(laplace),
      chart(std::move(chart)),
      objective(
          [this](const Vector& point, Vector& gradient) { return evaluate(point, gradient); }),
      progress_(progress) {}

double LikelihoodSurface::evaluate(const Vector& point, Vector& gradient) {
  progress_.advance();
  const Eigen::Index held = point.size() - chart.size();
  if (held > 0) laplace.finder.hold_coefficients(point.tail(held));
  const double value =
      laplace.log_marginal(as_span(chart.theta(point)), as_span(gradient).first(chart.size()));
  if (!std::isfinite(value)) return value;
  chart.pullback(laplace, point, gradient);
  if (held > 0) laplace.coefficient_gradient(as_span(gradient).last(held));
  return gradient.allFinite() ? value : -std::numeric_limits<double>::infinity();
}

SearchOptions LikelihoodSurface::options(Eigen::Index size, double tolerance) const {
  SearchOptions options;
  options.tolerance = std::max(tolerance, std::min(noise_, kAnchorTolerance));
  const Problem& problem = laplace.problem;
  options.reach.resize(size);
  for (int k = 0; k < size; ++k) {
    options.reach[k] =
        k < chart.size()
            ? chart.reach(k)
            : kCoefficientReach *
                  problem.observed.scales[problem.segment_of_coefficient(k - chart.size())];
  }
  if (problem.structure.latent_size() == 0) options.probe = kExactProbe;
  if (noise_ > kLoudNoise) options.noise = noise_;
  return options;
}

Maximum LikelihoodSurface::first_guess() const {
  const Problem& problem = laplace.problem;
  Maximum start;
  start.point = chart.point(as_const_vector(problem.hyper.initial()));
  const Vector slopes = chart.jacobian(start.point, problem.hyper).diagonal();
  start.curvature = guess_information(problem).cwiseProduct(slopes.cwiseAbs2()).asDiagonal();
  return start;
}

Matrix LikelihoodSurface::conditional_covariance() const {
  const int size = laplace.problem.structure.fixed.size();
  Matrix covariance(size, size);
  Matrix cross(noise_ > kLoudNoise ? laplace.problem.structure.latent_size() : 0, size);
  laplace.finder.hessian.gaussian().border_covariance(as_span(cross), as_span(covariance));
  return cross.size() > 0 ? without_cancellation(laplace, cross, covariance) : covariance;
}

Matrix LikelihoodSurface::conditional_moments() const {
  const int size = laplace.problem.structure.fixed.size();
  Matrix moments(size, size + 1);
  moments.leftCols(size) = conditional_covariance();
  moments.col(size) = laplace.mode().x.tail(size) + laplace.shift().tail(size);
  return moments;
}

void LikelihoodSurface::append_coefficients(const Vector& working, Maximum& at) const {
  const Eigen::Index size = chart.size() + working.size();
  DenseCholesky factor;
  factor.factorize(conditional_covariance());
  at.point.conservativeResize(size);
  at.point.tail(working.size()) = working;
  at.curvature.conservativeResizeLike(Matrix::Zero(size, size));
  at.curvature.bottomRightCorner(working.size(), working.size()) = factor.inverse();
}

// A coefficient's precision is what the effects leave of the rows' total weight. Where the noise is
// far below the effects, that difference has few digits.
void LikelihoodSurface::anchor(Maximum& at) {
  chart.anchor(laplace, at);
  if (laplace.problem.structure.fixed.size() == 0) return;
  const Problem& problem = laplace.problem;
  std::vector<double> totals;
  const Vector curvature = laplace.finder.curvature();
  for (const auto& [first, count, factor] : problem.layout.segments)
    totals.push_back(curvature.segment(first, count).cwiseAbs().sum());
  Vector shares = conditional_covariance().diagonal();
  for (int j = 0; j < shares.size(); ++j) shares[j] *= totals[problem.segment_of_coefficient(j)];
  noise_ = std::numeric_limits<double>::epsilon() * shares.maxCoeff();
  // Sums of rows would then lose further digits.
  if (noise_ > kLoudNoise && laplace.finder.summed) laplace.keep_rows();
}

Maximum LikelihoodSurface::summit(Maximum start, const Observer& observe) {
  const Eigen::Index size = start.point.size();
  const auto anchor_again = [&](Maximum& at) {
    size > chart.size() ? chart.anchor(laplace, at) : anchor(at);
  };
  for (int count = 1;; ++count) {
    if (chart.has_matrices()) {
      start = climb(objective, start, options(size, kAnchorTolerance));
      anchor_again(start);
    }
    // Only the differences that confirm a maximum need the effects' mode exactly.
    if (size > chart.size() && laplace.problem.concave()) {
      laplace.finder.loosen(kFinalTolerance / 2);
      start = climb(objective, start, options(size, kFinalTolerance));
      laplace.finder.loosen(0);
    }
    SearchOptions final = options(size, kFinalTolerance);
    final.observe = observe;
    start = maximise(objective, start, final);
    if (start.converged && is_beside_fold(chart, start)) {
      final.tolerance = options(size, kFineTolerance).tolerance;
      start = maximise(objective, start, final);
    }
    const auto suits = [&](const CovarianceBlock& one) { return one.suits(laplace, start.point); };
    if (count == kMostAnchors || std::ranges::all_of(chart.blocks(), suits)) return start;
    anchor_again(start);
  }
}

}  // namespace filbert
