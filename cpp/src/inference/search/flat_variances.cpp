#include "inference/search/flat_variances.h"

#include <algorithm>
#include <cmath>

#include "filbert/cancellation.h"
#include "filbert/random.h"
#include "latent/row_chunks.h"
#include "latent/row_precisions.h"
#include "sparse/operations.h"

// Take the linear mixed model with the design's terms at a generic theta, and fit it to random
// numbers. Where Fisher's information is flat, the weighted residuals do not change either, and for
// random numbers the converse holds. So their slopes in theta have the information's null space,
// and cost one factorisation and a solve each. With f the residuals and n the slope of log sigma,
//
//     slope = A S (dQ x - Q dmu + 2 A' W n f) - 2 n f
//
// Without noise there are no residuals, and the prior's pull Q x takes their place.

namespace filbert {
namespace {

// Initial values can be special, such as a correlation of 0.
constexpr double kGenericOffset = 0.3;
constexpr double kThetaStep = 2e-6;
// The squared sine of the angle between slopes that are parallel but for the error of that step.
constexpr double kParallel = 1e-10;
// A slope is judged against this share of its term's largest square, or else against the second,
// so that one which is all rounding error counts as zero.
constexpr double kShareOfTerm = 1e-6;
constexpr double kLeastSquare = 1e-12;
constexpr double kNamedChange = 1e-3;

class ResidualSlopes {
 public:
  ResidualSlopes(Laplace& laplace, Vector theta)
      : problem_(laplace.problem),
        structure_(problem_.structure),
        prior_(laplace.finder.prior),
        hessian_(laplace.finder.hessian),
        theta_(std::move(theta)) {}

  // False if the generic point is an impossible one.
  bool factorize() {
    if (!prior_.move_to(as_span(theta_))) return false;
    values_ = as_const_vector(prior_.values());
    mean_ = prior_.mean();
    segment_noise_ = noise_by_segment();
    noise_ = by_row(segment_noise_);
    weights_ = as_const_vector(row_precisions(problem_.layout, problem_.observed))
                   .cwiseQuotient(noise_.cwiseAbs2());
    if (problem_.exact_rows) weights_.setZero();
    return hessian_.factorize(prior_, as_span(Vector(-weights_)));
  }

  // Adds the inner products of the slopes for one set of random numbers.
  bool add_gram(const std::vector<int>& axes, Random& random, Matrix& gram) {
    if (!prior_.move_to(as_span(theta_))) return false;
    const std::vector<double> parameters = to_std(prior_.parameters());
    const RowMap map(structure_, parameters);
    Vector residuals(structure_.rows());
    for (double& value : residuals) value = random.uniform() - 0.5;
    if (problem_.exact_rows) return add_gram_of_pulls(axes, residuals.cwiseProduct(noise_), gram);
    residuals.array() *=
        (weights_.array() > 0)
            .select((as_const_vector(problem_.observed.weights).array() / weights_.array()).sqrt(),
                    noise_.array());
    Vector x(structure_.size());
    map.transposed_product(as_span(weighted(residuals)), as_span(x));
    hessian_.gaussian().solve(as_span(x));
    map.add_product(as_span(Vector(-x)), as_span(residuals), 1);

    Matrix moves = Matrix::Zero(x.size(), std::ssize(axes));
    Matrix noise_slopes(problem_.layout.segments.size(), moves.cols());
    for (Eigen::Index k = 0; k < moves.cols(); ++k) {
      stop_if_cancelled();
      const Vector moved = theta_ + kThetaStep * Vector::Unit(theta_.size(), axes[k]);
      if (!prior_.move_to(as_span(moved))) return false;
      noise_slopes.col(k) =
          noise_by_segment().cwiseQuotient(segment_noise_).array().log() / kThetaStep;
      if (!noise_slopes.col(k).isZero(0)) {
        const Vector pull =
            2 * weights_.cwiseProduct(residuals).cwiseProduct(by_row(noise_slopes.col(k)));
        map.transposed_product(as_span(pull), as_span(moves.col(k)));
      }
      add_change_of_pull(x, as_span(moves.col(k)));
      hessian_.gaussian().solve(as_span(moves.col(k)));
    }

    if (!problem_.layout.strata.empty()) return add_gram_within_strata(map, moves, gram);
    Matrix slopes;
    for (int index = 0; const Segment& segment : problem_.layout.segments) {
      for_row_chunks(segment.count, 1, [&](int from, int count) {
        const int first = segment.first + from;
        slopes.resize(count, moves.cols());
        for (Eigen::Index k = 0; k < moves.cols(); ++k) {
          slopes.col(k) = -2 * noise_slopes(index, k) * residuals.segment(first, count);
          map.add_product(first, as_span(moves.col(k)), as_span(slopes.col(k)));
        }
        add_inner_products(1, slopes, Matrix(weights_.segment(first, count).asDiagonal() * slopes),
                           gram);
      });
      ++index;
    }
    return gram.allFinite();
  }

 private:
  [[nodiscard]] Vector weighted(const Vector& by_row) const {
    return problem_.layout.times(weights_, by_row);
  }

  // result += dQ x - Q dmu, once the prior has made its step.
  void add_change_of_pull(const Vector& x, std::span<double> result) const {
    const Vector change = (as_const_vector(prior_.values()) - values_) / kThetaStep;
    const Vector drift = (mean_ - prior_.mean()) / kThetaStep;
    add_symmetric_product(structure_.prior_pattern, as_span(change), as_span(x), result);
    add_symmetric_product(structure_.prior_pattern, as_span(values_), as_span(drift), result);
  }

  bool add_gram_within_strata(const RowMap& map, const Matrix& moves, Matrix& gram) const {
    Matrix slopes = Matrix::Zero(structure_.rows(), moves.cols());
    Matrix pulls(slopes.rows(), slopes.cols());
    for (Eigen::Index k = 0; k < moves.cols(); ++k) {
      map.add_product(as_span(moves.col(k)), as_span(slopes.col(k)), 1);
      // Centring both sides keeps the digits of a slope that the strata absorb.
      pulls.col(k) = weighted(slopes.col(k));
      slopes.col(k) = (weights_.array() > 0).select(pulls.col(k).cwiseQuotient(weights_), 0);
    }
    add_inner_products(1, slopes, pulls, gram);
    return gram.allFinite();
  }

  bool add_gram_of_pulls(const std::vector<int>& axes, const Vector& responses, Matrix& gram) {
    const SparseMatrix& pattern = structure_.prior_pattern;
    Vector x = Vector::Zero(structure_.size());
    add_transposed_product(problem_.exact_rows->directions, as_span(responses),
                           as_span(x).first(pattern.rows));
    Vector move;
    prior_.multiply(x, move);
    hessian_.gaussian().solve(as_span(move));
    x -= move;

    Matrix slopes = Matrix::Zero(x.size(), std::ssize(axes));
    for (Eigen::Index k = 0; k < slopes.cols(); ++k) {
      stop_if_cancelled();
      const Vector moved = theta_ + kThetaStep * Vector::Unit(theta_.size(), axes[k]);
      if (!prior_.move_to(as_span(moved))) return false;
      add_change_of_pull(x, as_span(slopes.col(k)));
      move = -slopes.col(k);
      hessian_.gaussian().solve(as_span(move));
      add_symmetric_product(pattern, as_span(values_), as_span(move), as_span(slopes.col(k)));
    }
    for (int i = 0; i < pattern.rows; ++i) {
      const double precision = values_[pattern.starts[i + 1] - 1];
      slopes.row(i) *= precision > 0 ? 1 / std::sqrt(precision) : 0;
    }
    add_inner_products(1, slopes, slopes, gram);
    return gram.allFinite();
  }

  [[nodiscard]] Vector noise_by_segment() const {
    Vector result = as_const_vector(problem_.observed.scales);
    for (const FactorRows& factor : problem_.layout.factors) {
      const auto own = factor.parameters(prior_.family_parameters());
      if (factor.traits().quadratic && !problem_.exact_rows)
        result[factor.first_segment] = own.empty() ? 1 : own[0];
    }
    return result;
  }

  [[nodiscard]] Vector by_row(const Vector& by_segment) const {
    return problem_.layout.by_row(as_span(by_segment));
  }

  const Problem& problem_;
  const Design::Structure& structure_;
  LatentPrior& prior_;
  Hessian& hessian_;
  Vector theta_;
  Vector values_;
  Vector mean_;
  Vector weights_;
  Vector segment_noise_;
  Vector noise_;  // by row
};

// Each column is a flat direction among the axes.
Matrix flat_directions(const Problem& problem, const std::vector<int>& axes, const Matrix& gram) {
  const auto term_of = [&](Eigen::Index k) {
    return problem.structure.term_of(problem.hyper.free()[axes[k]]);
  };
  Vector largest = Vector::Zero(problem.structure.term_count() + 1);
  for (Eigen::Index k = 0; k < gram.rows(); ++k)
    largest[term_of(k)] = std::max(largest[term_of(k)], gram(k, k));
  Vector scales(gram.rows());
  for (Eigen::Index k = 0; k < gram.rows(); ++k) {
    scales[k] =
        1 / std::sqrt(std::max({gram(k, k), kShareOfTerm * largest[term_of(k)], kLeastSquare}));
  }
  const Spectrum spectrum(scales.asDiagonal() * gram * scales.asDiagonal());
  return scales.asDiagonal() *
         spectrum.vectors.leftCols((spectrum.values.array() < kParallel).count());
}

// The parameters, as they are reported, that change along any of the directions.
std::vector<int> changed_along(const Hyperparameters& hyper, const Vector& theta,
                               const std::vector<int>& axes, const Matrix& directions) {
  std::vector<double> before(hyper.all().size());
  std::vector<double> after(before.size());
  hyper.constrain(as_span(theta), before);
  std::vector<int> changed;
  for (Eigen::Index j = 0; j < directions.cols(); ++j) {
    Vector moved = theta;
    moved(axes) += kThetaStep * directions.col(j) / directions.col(j).lpNorm<Eigen::Infinity>();
    hyper.constrain(as_span(moved), after);
    for (const int index : hyper.free()) {
      const Parameter& parameter = hyper.all()[index];
      const double room =
          std::min(before[index] - parameter.lower, parameter.upper - before[index]);
      if (std::abs(after[index] - before[index]) >
          kNamedChange * kThetaStep * (std::isinf(room) ? 1 : room))
        changed.push_back(index);
    }
  }
  std::ranges::sort(changed);
  changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
  return changed;
}

std::vector<int> find_inseparable(Laplace& laplace, const std::vector<int>& axes) {
  const Problem& problem = laplace.problem;
  Vector theta = as_const_vector(problem.hyper.initial());
  for (int k = 0; k < theta.size(); ++k) theta[k] += kGenericOffset * std::sin(k + 1);
  ResidualSlopes slopes(laplace, theta);
  if (!slopes.factorize()) return {};

  // Where few levels inform a matrix, one set of numbers spans too few directions to show them all.
  int sets = 2;
  for (int term = 0; term < problem.structure.term_count(); ++term)
    sets += problem.structure.layout(term).components;
  Random random(0);
  Matrix gram = Matrix::Zero(std::ssize(axes), std::ssize(axes));
  Matrix directions;
  for (int count = 0; count < sets; ++count) {
    if (!slopes.add_gram(axes, random, gram)) return {};
    directions = flat_directions(problem, axes, gram);
    if (directions.cols() == 0) return {};
  }
  return changed_along(problem.hyper, theta, axes, directions);
}

}  // namespace

std::vector<int> inseparable_parameters(Laplace& laplace) {
  const Problem& problem = laplace.problem;
  const Hyperparameters& hyper = problem.hyper;
  const int of_terms = problem.structure.offsets.back().parameters;
  if (hyper.size() == 0 || hyper.free().front() >= of_terms) return {};
  // Other families than the Gaussian show their parameters in the shape of the noise.
  std::vector<int> axes;
  for (int k = 0; k < hyper.size(); ++k) {
    const auto is_its_noise = [&](const FactorRows& factor) {
      return factor.traits().quadratic && !factor.traits().parameters.empty() &&
             hyper.free()[k] == of_terms + factor.first_parameter;
    };
    if (hyper.free()[k] < of_terms || std::ranges::any_of(problem.layout.factors, is_its_noise))
      axes.push_back(k);
  }
  // Without their prior, aliased coefficients would leave nothing to factorise.
  laplace.finder.prior.use_coefficient_prior(!problem.coefficients.aliased.empty());
  std::vector<int> found = find_inseparable(laplace, axes);
  laplace.treat_coefficients(laplace.treatment());
  return found;
}

}  // namespace filbert
