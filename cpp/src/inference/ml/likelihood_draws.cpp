#include "inference/ml/likelihood_draws.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "inference/ml/likelihood_model.h"
#include "inference/ml/profile.h"
#include "inference/results/draws.h"
#include "inference/results/student.h"

namespace filbert {
namespace {

// A coordinate whose limit is infinite is drawn no farther than this, a factor of 50 or so.
constexpr double kFarthestDraw = 4;
// Draws share a factorisation once they spread less than this in every coordinate, or once they
// have been halved this often.
constexpr double kNarrowCell = 0.05;
constexpr int kMostSplits = 5;
constexpr double kNearlyNormalDf = 1000;
// With fewer degrees of freedom, the average of the draws has more error than it would remove.
constexpr double kLeastDfToCentre = 2.5;

// A coordinate as a function of a standard normal, through its estimate and the limits.
double at_normal(double normal, double estimate, const Limit& limit) {
  const double root = std::abs(normal);
  const double side = normal < 0 ? -1 : 1;
  double distance = std::abs(limit.seen - estimate);
  distance = root < limit.root ? distance * root / limit.root
                               : distance + (root - limit.root) * limit.pace;
  return estimate + side * (std::isinf(limit.place) ? std::min(distance, kFarthestDraw) : distance);
}

// Chi-squares over their degrees of freedom, which fall as the scores rise.
Vector chi_squares_against(const Vector& scores, double df, Random& random) {
  std::vector<double> values(scores.size());
  for (double& value : values) value = 2 * random.gamma(df / 2) / df;
  std::ranges::sort(values, std::greater());
  std::vector<int> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int draw) { return scores[draw]; });
  Vector result(scores.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) result[order[rank]] = values[rank];
  return result;
}

// Halves a set of draws along its widest coordinate, and so on.
void split_into_cells(const Matrix& points, std::vector<int> cell, int splits,
                      std::vector<std::vector<int>>& cells) {
  const Matrix own = points(Eigen::placeholders::all, cell);
  const Vector spreads =
      (own.colwise() - own.rowwise().mean()).rowwise().squaredNorm() / own.cols();
  Eigen::Index widest = 0;
  if (splits == kMostSplits || spreads.size() == 0 ||
      spreads.maxCoeff(&widest) < kNarrowCell * kNarrowCell) {
    std::ranges::sort(cell);
    cells.push_back(std::move(cell));
    return;
  }
  std::ranges::stable_sort(cell, {}, [&](int draw) { return points(widest, draw); });
  const auto middle = cell.begin() + std::ssize(cell) / 2;
  split_into_cells(points, {cell.begin(), middle}, splits + 1, cells);
  split_into_cells(points, {middle, cell.end()}, splits + 1, cells);
}

class Planner {
 public:
  Planner(const Problem& problem, const Fit& fit, const Vector& latent, const FitOptions& options,
          Progress& progress)
      : problem_(problem),
        fit_(fit),
        hypers_(problem.hyper.size()),
        profiler_(problem, fit, latent, options, progress),
        random_(options.run.seed, kFirstDrawStream),
        normals_(hypers_, options.draws) {
    plan_.treatment = Treatment::kAdjusted;
    plan_.centre = DrawPlan::Centre::kMeans;
    plan_.latent = latent;
    plan_.fallback = profiler_.chart.theta(profiler_.peak.point);
  }

  DrawPlan plan() {
    draw_normals();
    Matrix points(hypers_, normals_.cols());
    for (int k = 0; k < hypers_; ++k) points.row(k) = follow_profile(k);
    const Vector chi_squares = spread_coefficients(place_points(points));
    // In a linear model the noise's exact distribution is known, and makes predictions Student's.
    if (problem_.quadratic() && problem_.layout.factors.size() == 1 &&
        problem_.structure.latent_size() == 0 && hypers_ == 1 && chi_squares.size() > 0) {
      const double rows = problem_.observed.total_weight;
      const double bias = fit_.reml ? 1 : 1 - problem_.structure.fixed.size() / rows;
      plan_.thetas.row(0) = profiler_.peak.point[0] - (bias * chi_squares.array()).log() / 2;
    }
    return std::move(plan_);
  }

 private:
  // Standard normals with the correlations of the coordinates.
  void draw_normals() {
    const Matrix covariance = profiler_.covariance.topLeftCorner(hypers_, hypers_);
    Spectrum spectrum(covariance);
    spectrum.values = spectrum.values.cwiseMax(0);
    random_.fill_normal(as_span(normals_));
    normals_ = covariance.diagonal().cwiseSqrt().cwiseInverse().asDiagonal() *
               times(spectrum.power(0.5), normals_);
  }

  Vector follow_profile(int k) {
    const LikelihoodChart& chart = profiler_.chart;
    const double estimate = profiler_.peak.point[k];
    // Below the diagonal of a factor the likelihood is near enough to a regression's.
    if (chart.block_of(k) != nullptr && chart.span(k) == Span::kLine) {
      const double error = std::min(std::sqrt(profiler_.covariance(k, k)), chart.reach(k));
      return estimate + error * normals_.row(k).array();
    }
    const Measure measure = chart.coordinate(k);
    const Limit lower = profiler_.limit(measure, -1);
    const Limit upper = profiler_.limit(measure, 1);
    return normals_.row(k).unaryExpr([&](double normal) {
      return std::clamp(at_normal(normal, estimate, normal < 0 ? lower : upper),
                        end_of(measure.span, -1), end_of(measure.span, 1));
    });
  }

  // Returns the covariance that the working coefficients get from moving with the points.
  Matrix place_points(const Matrix& points) {
    const LikelihoodChart& chart = profiler_.chart;
    std::vector<int> all(points.cols());
    std::iota(all.begin(), all.end(), 0);
    split_into_cells(points, std::move(all), 0, plan_.shares);
    plan_.thetas.resize(hypers_, points.cols());
    for (Eigen::Index draw = 0; draw < points.cols(); ++draw)
      plan_.thetas.col(draw) = chart.theta(points.col(draw));

    const Design::Structure& structure = problem_.structure;
    const Matrix estimates = structure.to_working(as_const_vector(fit_.approximation.coefficients));
    const Matrix follow = coefficient_slopes();
    const Vector average = points.rowwise().mean();
    Matrix between = Matrix::Zero(follow.rows(), follow.rows());
    plan_.points.resize(hypers_, std::ssize(plan_.shares));
    plan_.coefficients.resize(follow.rows(), plan_.points.cols());
    for (int point = 0; const std::vector<int>& cell : plan_.shares) {
      const Vector centre = points(Eigen::placeholders::all, cell).rowwise().mean();
      const Matrix move = times(follow, Vector(centre - average));
      plan_.points.col(point) = chart.theta(centre);
      plan_.coefficients.col(point++) = estimates + move;
      add_combinations(static_cast<double>(cell.size()) / static_cast<double>(points.cols()), move,
                       Matrix(move.transpose()), between);
    }
    return between;
  }

  // How the best coefficients change with the coordinates, where the search has measured that.
  [[nodiscard]] Matrix coefficient_slopes() const {
    const int size = problem_.structure.fixed.size();
    const Matrix& curvature = profiler_.peak.curvature;
    if (curvature.rows() == hypers_) return Matrix::Zero(size, hypers_);
    DenseCholesky own;
    own.factorize(curvature.bottomRightCorner(size, size));
    return -times(own.inverse(), curvature.bottomLeftCorner(size, hypers_));
  }

  // The coefficients split into independent directions, such as contrasts between and within
  // groups, each with degrees of freedom of its own. Returns the last direction's chi-squares.
  Vector spread_coefficients(const Matrix& between) {
    const Design::Structure& structure = problem_.structure;
    const SmallSample& small = fit_.small_sample;
    const Matrix whole = working_covariance(structure, small.covariance);
    Matrix wanted = whole - between;
    if (!small.inflation.empty()) wanted += working_covariance(structure, small.inflation);
    DenseCholesky root;
    if (whole.size() == 0 || (!root.factorize(wanted) && !root.factorize(whole))) return {};
    DenseCholesky whitening;
    whitening.factorize(whole);
    Matrix inverse_root = Matrix::Identity(whole.rows(), whole.rows());
    whitening.whiten_columns(inverse_root);

    std::vector<Matrix> slopes;
    for (std::size_t k = 0, cells = small.covariance.size(); std::cmp_less(k, hypers_); ++k) {
      const auto slope = std::span(small.covariance_slopes).subspan(k * cells, cells);
      slopes.push_back(sandwich(inverse_root.transpose(), working_covariance(structure, slope)));
    }
    const Eigen::Map<const Matrix> covariance(small.theta_covariance.data(), hypers_, hypers_);
    Matrix spread = Matrix::Zero(whole.rows(), whole.rows());
    for (int k = 0; k < hypers_; ++k) {
      Matrix sum = Matrix::Zero(whole.rows(), whole.rows());
      for (int l = 0; l < hypers_; ++l) sum += covariance(k, l) * slopes[l];
      add_combinations(1, slopes[k], sum, spread);
    }
    const Matrix directions = Spectrum(spread).vectors;

    plan_.root = times(root.lower(), directions);
    plan_.multipliers.setOnes(whole.rows(), normals_.cols());
    Vector chi_squares;
    Vector own(hypers_);
    for (Eigen::Index j = 0; j < directions.cols(); ++j) {
      for (int k = 0; k < hypers_; ++k)
        own[k] = directions.col(j).dot(times(slopes[k], directions.col(j)).col(0));
      const Student student(small, as_span(own));
      plan_.root.col(j) *= std::sqrt(student.factor);
      if (student.df > kNearlyNormalDf) continue;
      if (student.df < kLeastDfToCentre) plan_.centre = DrawPlan::Centre::kNone;
      // A direction is widest in the draws whose hyperparameters make it so.
      Vector scores = Vector::Zero(normals_.cols());
      add_inner_products(1, normals_, Vector(own.cwiseProduct(covariance.diagonal().cwiseSqrt())),
                         scores);
      chi_squares = chi_squares_against(scores, student.df, random_);
      plan_.multipliers.row(j) = chi_squares.cwiseSqrt().cwiseInverse();
    }
    return chi_squares;
  }

  const Problem& problem_;
  const Fit& fit_;
  int hypers_;
  Profiler profiler_;
  Random random_;
  Matrix normals_;
  DrawPlan plan_;
};

// A fit that was stored in format 1 has no peak. Its draws take theta as known.
DrawPlan plan_at_estimates(const Problem& problem, const Fit& fit, const FitOptions& options) {
  DrawPlan plan = plan_from_design(problem, fit, options);
  plan.treatment = fit.reml ? Treatment::kRestricted : Treatment::kAdjusted;
  plan.at_modes = !fit.reml;
  DenseCholesky root;
  if (!fit.reml && root.factorize(working_covariance(problem.structure, fit.covariance)))
    plan.root = root.lower();
  return plan;
}

}  // namespace

Draws likelihood_draws(const Model& model, const Fit& fit, const FitOptions& options,
                       Progress& progress) {
  if (std::isnan(fit.peak.height)) {
    return draw_by_plan(model.problem(), fit, plan_at_estimates(model.problem(), fit, options),
                        options, progress);
  }
  const LikelihoodModel own(model);
  const Problem& problem = own.model().problem();
  progress.begin("Profiling the likelihood");
  const DrawPlan plan = Planner(problem, fit, own.latent_of(fit), options, progress).plan();
  Draws draws = draw_by_plan(problem, fit, plan, options, progress);
  own.restore(draws);
  return draws;
}

}  // namespace filbert
