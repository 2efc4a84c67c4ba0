#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "filbert/errors.h"
#include "inference/job.h"
#include "inference/ml/estimates.h"
#include "inference/ml/small_sample.h"
#include "inference/ml/surface.h"
#include "inference/nested/conditional_marginals.h"
#include "inference/search/laplace_check.h"
#include "inference/search/modes.h"

namespace filbert {
namespace {

// In standard errors. The first search only chooses a maximum and a place to anchor the chart. It
// can be looser where it is not yet of the likelihood itself.
constexpr double kRoughTolerance = 0.1;
constexpr double kJointModeTolerance = 0.5;
// From this relative error on, degrees of freedom can be off by a tenth or more.
constexpr double kRuinousNoise = 0.03;

class LikelihoodFit {
 public:
  explicit LikelihoodFit(Job& job)
      : job_(job),
        structure_(job.problem.structure),
        surface_(job.laplace, job.progress, LikelihoodChart(job.problem)),
        hypers_(job.problem.hyper.size()),
        reml_(job.options.reml),
        held_(!reml_ && !job.problem.quadratic()),
        check_(job),
        probe_(surface_) {}

  void run() {
    job_.progress.begin("Maximising the likelihood");
    const bool plain = held_ && job_.problem.plain.estimates.size() > 0 &&
                       !job_.laplace.finder.likelihood.misses_curvature();
    const auto observe = [this](int axis, double step) {
      check_.observe(axis, step);
      if (reml_) probe_.observe(axis, step);
    };
    const Maximum found = plain ? plain_maximum() : surface_.summit(rough_maximum(), observe);
    record_likelihood(found);
    Maximum peak = found;
    surface_.chart.settle(peak);
    const Matrix theta_known = record_estimates(peak);

    SmallSample& small = job_.fit.small_sample;
    if (plain) probe_.observe(-1, 0);
    small = reml_ || plain ? probe_.finish(plain ? Maximum() : found)
                           : small_sample_near(surface_, peak);
    // Maximum likelihood underestimates variances when the coefficients use up a good part of the
    // groups. Tests therefore add the growth in covariance from there to the restricted maximum.
    as_vector(small.covariance) +=
        as_const_vector(job_.fit.covariance) - as_const_vector(as_span(theta_known));
    record_tests();
    job_.fit.pilot.evaluations = job_.laplace.evaluations;
  }

 private:
  // With only coefficients, Newton's method gives their maximum and its exact curvature.
  Maximum plain_maximum() {
    Laplace& laplace = job_.laplace;
    laplace.treat_coefficients(Treatment::kProfiled);
    laplace.finder.start_from(job_.problem.plain.estimates);
    Maximum found;
    found.value = surface_.evaluate(found.point, found.gradient);
    found.converged = std::isfinite(found.value);
    if (found.converged) surface_.append_coefficients(laplace.mode().x + laplace.shift(), found);
    return found;
  }

  // Coefficients at the joint mode are nearly right, and leave far fewer dimensions to search.
  Maximum rough_maximum() {
    Laplace& laplace = job_.laplace;
    laplace.treat_coefficients(reml_ ? Treatment::kRestricted : Treatment::kProfiled);
    const Chart chart{surface_.objective,
                      [this](const Vector& theta) { return surface_.chart.point(theta); },
                      [this](const Vector& point) { return surface_.chart.theta(point); }};
    Maximum rough =
        climb_to_highest(job_, chart, surface_.first_guess(),
                         surface_.options(hypers_, held_ ? kJointModeTolerance : kRoughTolerance));
    surface_.anchor(rough);
    if (held_) {
      surface_.append_coefficients(
          (laplace.mode().x + laplace.shift()).tail(structure_.fixed.size()), rough);
      laplace.treat_coefficients(Treatment::kHeld);
    }
    return rough;
  }

  void record_likelihood(const Maximum& found) {
    if (!std::isfinite(found.value)) {
      throw FitError(
          "The likelihood cannot be evaluated at its maximum, as when the model fits the response "
          "exactly. Drop a term, or fix the noise with priors=.");
    }
    if (surface_.noise() > kRuinousNoise) {
      job_.note(
          "The noise is so far below the effects that rounding spoils the tests. Average "
          "the rows of each group, and fit those.");
    } else if (!found.converged) {
      job_.note(
          "The search for the maximum likelihood did not converge. Simplify the model, or fit it "
          "with priors.");
    }
    check_.report(found, [this](const Vector& point) { return surface_.chart.theta(point); });

    Fit& fit = job_.fit;
    fit.reml = reml_;
    fit.log_likelihood = found.value;
    for (const CovarianceBlock& block : surface_.chart.blocks())
      fit.log_likelihood += block.floor_cost(job_.laplace, found.point);
    const double estimated = hypers_ + structure_.fixed.size();
    fit.aic = 2 * estimated - 2 * fit.log_likelihood;
    fit.bic = estimated * std::log(job_.problem.observed.total_weight) - 2 * fit.log_likelihood;
  }

  // Effects are reported with the uncertainty of the coefficients in them.
  void let_coefficients_vary(const Maximum& peak) {
    if (!held_) {
      if (!reml_) job_.laplace.finder.hessian.invert(Border::kFree);
      return;
    }
    job_.laplace.treat_coefficients(Treatment::kAdjusted);
    Vector gradient(hypers_);
    if (!std::isfinite(surface_.evaluate(peak.point.head(hypers_), gradient))) {
      throw FitError(
          "The likelihood is flat in the coefficients at its maximum, so they have no standard "
          "errors. Simplify the model, or fit it with priors.");
    }
  }

  // Returns the covariance that the coefficients would have with theta known.
  Matrix record_estimates(const Maximum& peak) {
    Fit& fit = job_.fit;
    const LikelihoodChart& chart = surface_.chart;
    let_coefficients_vary(peak);
    ConditionalMarginals marginals = marginals_here(job_, reml_);
    Matrix theta_known = marginals.covariance;
    if (const int count = structure_.fixed.size(); held_) {
      marginals.covariance =
          sandwich(structure_.to_coefficients, peak.covariance().bottomRightCorner(count, count));
    }
    const Vector theta = chart.theta(peak.point);
    record_mixture(job_, std::array{&std::as_const(marginals)}, std::array{theta}, std::array{1.0});
    fit.approximation.latent = to_std(marginals.latent);  // profiles start there
    fit.approximation.parameters = job_.parameters_at(theta);
    fit.peak = {chart.saved_anchor(), to_std(peak.point), to_std(peak.curvature), peak.value,
                hypers_ > 0};
    record_hyperparameters(chart, peak, job_);
    record_pilot(chart, peak, job_.problem.hyper, fit);
    return theta_known;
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
  LikelihoodSurface surface_;
  int hypers_;
  bool reml_;
  bool held_;  // the coefficients are searched together with theta
  LaplaceCheck check_;
  SmallSampleProbe probe_;
};

}  // namespace

void fit_ml(Job& job) { LikelihoodFit(job).run(); }

}  // namespace filbert
