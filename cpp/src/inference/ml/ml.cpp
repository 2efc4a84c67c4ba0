#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "inference/job.h"
#include "inference/ml/folded_scale.h"
#include "inference/nested/conditional_marginals.h"
#include "inference/results/wald.h"
#include "inference/search/laplace_check.h"
#include "inference/search/modes.h"
#include "inference/search/pilot.h"
#include "support/text.h"

// The search runs over t (see FoldedScale) and, where they are held, the working coefficients.

namespace filbert {
namespace {

// An estimate this many standard errors from a fold is on it.
constexpr double kOnBoundary = 0.01;

class LikelihoodFit {
 public:
  explicit LikelihoodFit(Job& job)
      : job_(job),
        structure_(job.problem.structure),
        scale_(job.problem.hyper),
        hypers_(job.problem.hyper.size()),
        quadratic_(job.problem.family().traits().quadratic),
        check_(job) {}

  void run() {
    job_.progress.begin("Maximising the likelihood");
    Maximum best = job_.options.reml
                       ? maximise_restricted(first_guess(), Treatment::kRestricted, true)
                       : maximise_full();
    record_estimates(best);
    if (!job_.options.reml) correct_for_few_groups(best);
    record_tests();
    job_.fit.pilot.evaluations = job_.laplace.evaluations;
  }

 private:
  double evaluate(const Vector& point, Vector& gradient) {
    job_.progress.advance();
    const Eigen::Index held = point.size() - hypers_;
    if (held > 0) job_.laplace.finder.hold_coefficients(point.tail(held));
    const double value =
        job_.laplace.log_marginal(as_span(scale_.theta(point)), as_span(gradient).first(hypers_));
    gradient.head(hypers_).array() *= scale_.slopes(point).array();
    if (held > 0 && std::isfinite(value))
      job_.laplace.coefficient_gradient(as_span(gradient).subspan(hypers_));
    return value;
  }

  [[nodiscard]] SearchOptions search_options(Eigen::Index size) {
    SearchOptions options;
    options.tolerance = job_.heavy() ? 0.02 : 2e-3;
    options.reach = Vector::Constant(size, 3 * job_.problem.observed.scale);
    options.reach.head(hypers_) = scale_.reach();
    // With no mode to find, the gradient is exact to rounding and shorter differences are better.
    if (structure_.latent_size() == 0) options.probe = 1e-5;
    return options;
  }

  Maximum climb_roughly(double tolerance) {
    const Chart chart{objective_,
                      [this](const Vector& theta) { return scale_.coordinates(as_span(theta)); },
                      [this](const Vector& point) { return scale_.theta(point); }};
    SearchOptions options = search_options(hypers_);
    options.tolerance = std::max(options.tolerance, tolerance);
    return climb_to_highest(job_, chart, first_guess(), options);
  }

  [[nodiscard]] Maximum first_guess() const {
    Maximum start;
    start.point = scale_.coordinates(job_.problem.hyper.initial());
    start.curvature = guess_information(job_.problem)
                          .cwiseProduct(scale_.slopes(start.point).cwiseAbs2())
                          .asDiagonal();
    return start;
  }

  // The covariance of the working coefficients with theta known.
  Matrix conditional_covariance() {
    Matrix covariance(structure_.fixed.size(), structure_.fixed.size());
    job_.laplace.finder.hessian.gaussian().border_covariance({}, as_span(covariance));
    return covariance;
  }

  [[nodiscard]] Matrix reported(const Matrix& working) const {
    return sandwich(structure_.to_coefficients, working);
  }

  Maximum maximise_full() {
    job_.laplace.treat_coefficients(Treatment::kProfiled);
    SearchOptions options = search_options(hypers_);
    if (quadratic_) return maximise(objective_, climb_roughly(0), options);

    // Coefficients at the joint mode are nearly right, and leave far fewer dimensions to search.
    const Maximum rough = climb_roughly(0.5);
    const int coefficients = structure_.fixed.size();
    Maximum start;
    start.point.resize(hypers_ + coefficients);
    start.point << rough.point, (job_.laplace.mode().x + job_.laplace.shift()).tail(coefficients);
    start.curvature.setZero(start.point.size(), start.point.size());
    start.curvature.topLeftCorner(hypers_, hypers_) = rough.curvature;
    DenseCholesky factor;
    factor.factorize(conditional_covariance());
    start.curvature.bottomRightCorner(coefficients, coefficients) = factor.inverse();

    job_.laplace.treat_coefficients(Treatment::kHeld);
    options = search_options(start.point.size());
    options.observe = [&](int axis, double step) { check_.observe(axis, step); };
    return maximise(objective_, start, options);
  }

  // Also records how the coefficients' covariance depends on t, for Satterthwaite's degrees of
  // freedom.
  Maximum maximise_restricted(const Maximum& start, Treatment treatment, bool is_result) {
    job_.laplace.treat_coefficients(treatment);
    SearchOptions options = search_options(hypers_);

    Matrix centre;
    std::vector<Matrix> slopes(hypers_,
                               Matrix::Zero(structure_.fixed.size(), structure_.fixed.size()));
    options.observe = [&](int axis, double step) {
      if (is_result) check_.observe(axis, step);
      if (axis < 0) {
        centre = conditional_covariance();
      } else {
        slopes[axis] = (conditional_covariance() - centre) / step;
      }
    };
    Maximum best = maximise(objective_, is_result ? climb_roughly(0) : start, options);

    SmallSample& small = job_.fit.small_sample;
    small.covariance = to_std(reported(conditional_covariance()));
    small.theta_covariance = to_std(best.covariance());
    for (const Matrix& slope : slopes) {
      const Matrix in_units = reported(slope);
      small.covariance_slopes.insert(small.covariance_slopes.end(), in_units.data(),
                                     in_units.data() + in_units.size());
    }
    return best;
  }

  // Maximum likelihood underestimates variances when the coefficients use up a good part of the
  // groups. Tests therefore add the growth in covariance from there to the restricted maximum.
  void correct_for_few_groups(const Maximum& best) {
    Maximum start;
    start.point = best.point.head(hypers_);
    start.curvature = best.curvature.topLeftCorner(hypers_, hypers_);
    // The slope on a fold is zero, so a search that started there would never leave.
    for (int k = 0; k < hypers_; ++k) {
      const double fold = scale_.nearest_fold(k, start.point[k]);
      const double away = std::min(0.3, 0.7 / std::sqrt(start.curvature(k, k)));
      if (std::abs(start.point[k] - fold) < away) start.point[k] = fold + (fold > 0 ? -away : away);
    }
    const Treatment treatment = quadratic_ ? Treatment::kRestricted : Treatment::kAdjusted;
    maximise_restricted(start, treatment, false);
    as_vector(job_.fit.small_sample.covariance) +=
        as_const_vector(job_.fit.covariance) - as_const_vector(as_span(known_theta_covariance_));
  }

  // Puts estimates that are on a boundary exactly there, and names them.
  void settle_boundaries(Maximum& best) {
    const Vector signs = scale_.unfold(best.point);
    best.curvature = signs.asDiagonal() * best.curvature * signs.asDiagonal();
    const Hyperparameters& hyper = job_.problem.hyper;
    for (int k = 0; k < hypers_; ++k) {
      const double fold = scale_.nearest_fold(k, best.point[k]);
      const double gap = std::abs(best.point[k] - fold);
      if (gap > 0.01 || gap * std::sqrt(best.curvature(k, k)) > kOnBoundary) continue;
      best.point[k] = fold;
      const Parameter& parameter = hyper.all()[hyper.free()[k]];
      const bool at_upper = scale_.theta(best.point)[k] > hyper.initial()[k];
      const double bound = at_upper ? parameter.upper : parameter.lower;
      job_.note(
          text("The estimate of '", parameter.name, "' is on its boundary, ",
               std::isinf(bound) ? "infinity" : text(bound), ": a simpler model fits as well."),
          false);
    }
  }

  void record_estimates(Maximum& best) {
    Fit& fit = job_.fit;
    if (!best.converged)
      job_.note(
          "The search for the maximum likelihood did not converge. Simplify the model, or fit it "
          "with priors.");
    settle_boundaries(best);
    const auto theta_of = [&](const Vector& point) { return scale_.clamped_theta(point); };
    check_.report(best, theta_of);

    // Effects are reported with the uncertainty of the coefficients in them.
    Vector gradient(hypers_);
    if (!job_.options.reml && !quadratic_) {
      job_.laplace.treat_coefficients(Treatment::kAdjusted);
      if (!std::isfinite(evaluate(best.point.head(hypers_), gradient))) {
        throw FitError(
            "The likelihood is flat in the coefficients at its maximum, so they have no standard "
            "errors. Simplify the model, or fit it with priors.");
      }
    } else if (!job_.options.reml) {
      job_.laplace.finder.hessian.invert(Border::kFree);
    }
    ConditionalMarginals marginals = marginals_here(job_, job_.options.reml);
    known_theta_covariance_ = marginals.covariance;
    const Matrix covariance = best.covariance();
    if (const Eigen::Index held = best.point.size() - hypers_; held > 0) {
      marginals.covariance = reported(covariance.bottomRightCorner(held, held));
    }
    const Vector theta = scale_.theta(best.point);
    record_mixture(job_, std::array{&std::as_const(marginals)}, std::array{theta}, std::array{1.0});
    record_wald_hyperparameters(job_, best, theta_of);

    fit.reml = job_.options.reml;
    fit.approximation.parameters = job_.parameters_at(theta);
    fit.pilot.mode = to_std(theta);
    const Vector slopes = scale_.slopes(best.point);
    fit.pilot.inverse_metric = fit.pilot.covariance = to_std(Matrix(
        slopes.asDiagonal() * covariance.topLeftCorner(hypers_, hypers_) * slopes.asDiagonal()));
    const double estimated = hypers_ + structure_.fixed.size();
    fit.log_likelihood = best.value;
    fit.aic = 2 * estimated - 2 * best.value;
    fit.bic = estimated * std::log(job_.problem.observed.total_weight) - 2 * best.value;
  }

  void record_tests() {
    std::vector<double> weights(structure_.coefficient_names.size());
    for (std::size_t j = 0; j < weights.size(); ++j) {
      weights[j] = 1;
      job_.fit.summary[j] = contrast(job_.fit, weights);
      weights[j] = 0;
    }
  }

  Job& job_;
  const Design::Structure& structure_;
  FoldedScale scale_;
  int hypers_;
  bool quadratic_;
  LaplaceCheck check_;
  Matrix known_theta_covariance_;
  const Objective objective_ = [this](const Vector& point, Vector& gradient) {
    return evaluate(point, gradient);
  };
};

}  // namespace

void fit_ml(Job& job) { LikelihoodFit(job).run(); }

}  // namespace filbert
