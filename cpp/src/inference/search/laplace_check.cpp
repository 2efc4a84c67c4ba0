#include "inference/search/laplace_check.h"

#include <algorithm>
#include <cmath>

#include "support/text.h"

// With c the covariance of eta and v its diagonal, the next term of log p(y | theta) is
//
//     sum(l'''' v^2) / 8 + sum_ij(l'''_i v_i c_ij l'''_j v_j) / 8 + sum_ij(l'''_i l'''_j c_ij^3) /
//     12
//
// In the last sum, two different rows count only through an effect that they share. Where an
// observation has several predictors, the first two sums have all their mixed derivatives, and the
// last has none.

namespace filbert {
namespace {

// A bias is reported if it is this many standard deviations, and is serious if it is also this
// share of the hyperparameter's value, or of its range if it has one.
constexpr double kVisibleBias = 0.6;
constexpr double kMaterialBias = 0.05;

double relative_change(const Parameter& parameter, double from, double to) {
  if (std::isfinite(parameter.upper - parameter.lower))
    return std::abs(to - from) / (parameter.upper - parameter.lower);
  return std::abs(to - from) / (parameter.lower == 0 ? from : 1);
}

}  // namespace

double laplace_error(Laplace& laplace, const EffectCumulants& effects) {
  if (const auto& means = laplace.problem.structure.stratum_means) {
    Vector expected = -laplace.mode().second;
    if (const auto& totals = laplace.problem.observed.totals)
      totals->clear(StratumTotals::Law::kSeveralCases, as_span(expected));
    return means->next_laplace_term(as_span(expected), laplace.finder.hessian.covariance()) +
           laplace.tilts().dot(laplace.row_shifts()) / 4;
  }
  const Vector& third = laplace.mode().third;
  const auto variances = laplace.row_variances().head(third.size());
  // The fourth derivatives come from the change in the tilts along each column of V's root.
  constexpr double kStep = 1e-4;  // in standard deviations, or else in the predictor's scale
  const Matrix roots = laplace.problem.layout.roots(laplace.row_variances());
  const Vector scales = laplace.problem.observed.row_scales();
  Vector moved_tilts(third.size());
  Vector moved_third(third.size());
  double fourth = 0;
  for (Eigen::Index k = 0; k < roots.cols(); ++k) {
    const double step =
        kStep / std::max(1.0, roots.col(k).cwiseQuotient(scales).lpNorm<Eigen::Infinity>());
    const Vector moved = laplace.mode().eta + step * roots.col(k);
    laplace.finder.likelihood.contract_third(
        as_span(moved), laplace.finder.prior.family_parameters(), as_span(laplace.row_variances()),
        as_span(moved_tilts), as_span(moved_third));
    fourth += (moved_tilts - laplace.tilts()).dot(roots.col(k)) / step;
  }
  const double own_rows = (third.array().square() * variances.array().cube()).sum();
  const double shared = ((effects.third.array().square() - effects.squares.array()) /
                         effects.variance.array().cube().max(1e-290))
                            .sum();
  return fourth / 8 + laplace.tilts().dot(laplace.row_shifts()) / 4 + (own_rows + shared) / 12;
}

void note_shoulders(Job& job) {
  // This far out a normal has fallen by 12.5, and even a t with 2 degrees of freedom by 3.3.
  constexpr double kFarSds = 5;
  constexpr double kLeastFall = 3.2;
  // The shoulder of a family's parameter bends away from this line, so it shows less on it.
  constexpr double kLeastFallOfParameter = 7;
  if (job.problem.concave()) return;
  const Design::Structure& structure = job.problem.structure;
  ModeFinder& finder = job.laplace.finder;
  const JointPoint& mode = finder.point();
  std::vector<std::string> names;
  Vector pull;
  for (int column = 0; const int j : structure.estimated) {
    const int segment = job.problem.segment_of_coefficient(structure.fixed.working_index(column++));
    const double least =
        job.problem.layout.parameter_of(segment) == nullptr ? kLeastFall : kLeastFallOfParameter;
    job.progress.advance(0);
    Vector step = Vector::Zero(structure.size());
    step.tail(structure.fixed.size()) = structure.to_coefficients.row(j);
    const Vector loading = step;
    finder.hessian.gaussian().solve(as_span(step));
    step *= kFarSds / std::sqrt(step.dot(loading));
    Vector move = Vector::Zero(structure.rows());
    finder.prior.row_map().add_product(as_span(step), as_span(move), job.threads);
    const auto fall = [&](double side) {
      const Vector eta = mode.eta + side * move;
      return mode.value + finder.prior.energy(mode.x + side * step, pull) -
             finder.likelihood.kernel(as_span(eta), finder.prior.family_parameters());
    };
    if (fall(-1) < least || fall(1) < least)
      names.push_back(text("'", structure.coefficient_names[j], "'"));
  }
  if (names.empty()) return;
  job.note(text("The Laplace approximation is poor for these data: the posterior of ",
                listed(names),
                " reaches far beyond its interval. The default, method=\"nuts\" with exact=True, "
                "follows it."));
}

void LaplaceCheck::observe(int axis, double step) {
  const bool integrates =
      job_.problem.structure.latent_size() > 0 || job_.options.method != Method::kMl;
  if (job_.problem.quadratic() || !integrates) return;
  const double error = laplace_error(job_.laplace, EffectCumulants(job_.laplace));
  if (axis < 0) {
    at_maximum_ = error;
    slopes_.clear();
  } else {
    slopes_.resize(axis);
    slopes_.push_back((error - at_maximum_) / step);
  }
}

void LaplaceCheck::report(const Maximum& maximum,
                          const std::function<Vector(const Vector&)>& theta_of) {
  if (std::ssize(slopes_) != maximum.point.size()) return;
  const Matrix covariance = maximum.covariance();
  const Vector bias = times(covariance, as_const_vector(slopes_));
  const std::vector<double> found = job_.parameters_at(theta_of(maximum.point));
  const std::vector<double> corrected = job_.parameters_at(theta_of(maximum.point + bias));
  const Hyperparameters& hyper = job_.problem.hyper;
  std::vector<std::string> biased;

  for (int k = 0; k < hyper.size(); ++k) {
    const int index = hyper.free()[k];
    if (std::abs(bias[k]) < kVisibleBias * std::sqrt(covariance(k, k))) continue;
    biased.push_back(text("'", hyper.all()[index].name, "'"));
    poor_ = poor_ ||
            relative_change(hyper.all()[index], found[index], corrected[index]) > kMaterialBias;
  }
  if (poor_) {
    job_.note(text("The Laplace approximation is poor for these data, so ", listed(biased),
                   " may be biased by more than half a standard deviation. "
                   "The default, method=\"nuts\" with exact=True, has no such bias."));
  } else if (!biased.empty() && job_.options.method != Method::kNested) {
    job_.note(
        text("The Laplace approximation shifts ", listed(biased),
             " by under 5%, which with this much data is more than half a standard deviation. "
             "The default, method=\"nuts\" with exact=True, has no such bias."),
        false);
  }
}

}  // namespace filbert
