#include "inference/ml/separated.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "filbert/errors.h"
#include "inference/hypotheses/contrasts.h"
#include "inference/ml/likelihood_model.h"
#include "inference/ml/small_sample.h"
#include "inference/ml/tether.h"
#include "inference/results/student.h"
#include "latent/normal_equations.h"
#include "latent/terms/matrices.h"
#include "latent/undetermined.h"
#include "sparse/operations.h"
#include "support/interval.h"
#include "support/parallel.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A row or a contrast that moves less than this share of the most along a direction stands still.
constexpr double kStandingStill = 1e-4;
// The spring that holds a contrast is as stiff as if the likelihood fell over this much of eta.
constexpr double kHoldingDistance = 0.05;
constexpr double kLongestStride = 2;  // of eta, or else as far again as the search has come
constexpr double kFarthestStride = 200;
constexpr double kSettledFall = 0.05;  // as a share of the limit's
constexpr int kMostStrides = 30;

// Leaves out the rows that a direction moves, and returns it scaled to move none by more than 1.
Vector leave_out_separated(const Problem& problem, const Vector& direction, Response& response) {
  const Vector moves = (as_const_vector(problem.observed.weights).array() > 0)
                           .select(NormalEquations(problem.structure).rows_of(direction), 0);
  const double longest = moves.lpNorm<Eigen::Infinity>();
  for (Eigen::Index row = 0; row < moves.size(); ++row) {
    if (std::abs(moves[row]) > kStandingStill * longest)
      response.values[row] = std::numeric_limits<double>::quiet_NaN();
  }
  return direction / longest;
}

// With few groups the likelihood ratio is too large for a chi-square. In a linear model on `units`
// values it is units log(1 + t^2 / df), and here it is referred to Student's t in the same way.
struct RatioScale {
  double df = kInfinity;
  double inflation = 1;  // units / df, the restricted variance over the full one

  [[nodiscard]] double squares(double fall) const {
    const double ratio = 2 * std::max(fall, 0.0) / inflation;
    return std::isinf(df) ? ratio : df * std::expm1(ratio / df);
  }
  [[nodiscard]] double p_value(double fall) const {
    return 2 * student_t_cdf(-std::sqrt(squares(fall)), df);
  }
  // For several contrasts at once, the ratio is units log(1 + count F / df).
  [[nodiscard]] Test test(double fall, double count) const {
    return f_test(squares(fall) / count, count, df);
  }
  [[nodiscard]] double fall_at_limit(double level) const {
    const double t = student_t_quantile(Interval(level).upper, df);
    return inflation * (std::isinf(df) ? t * t : df * std::log1p(t * t / df)) / 2;
  }
};

// The profile likelihood of one contrast, `along` times the working coefficients plus a constant.
class ContrastProfile {
 public:
  ContrastProfile(const Problem& problem, std::span<const double> weights,
                  const FitOptions& options)
      : problem_(problem),
        weights_(as_const_vector(weights)),
        along_(times(Matrix(problem.structure.to_coefficients.transpose()), weights_)),
        progress_(options.run.progress),
        laplace_(problem, options.newton, resolve_threads(options.run.threads), &progress_),
        surface_(laplace_, progress_, LikelihoodChart(problem)),
        measure_{Span::kLine,
                 [this](const Vector& point) { return value_at(point.tail(along_.size())); },
                 problem.hyper.size(), static_cast<int>(along_.size())} {}

  [[nodiscard]] const Vector& along() const { return along_; }

  // The best point at which the contrast is 0, with its curvature. `unit` is the contrast's change
  // for a unit of eta.
  Maximum under_null(double supremum, double unit, Tether::Point& found) {
    Maximum start = surface_.first_guess();
    const Vector level = problem_.coefficients.mean;
    guess_curvature(level - along_ * (value_at(level) / along_.squaredNorm()), start);
    start.value = supremum;
    Tether tether(surface_, measure_, start);
    // The second move starts from a fresh guess of the curvature, which has changed on the way.
    tether.move(0, 0, kHoldingDistance * unit);
    return refit(tether.at(), supremum, 0, unit, found);
  }

  Maximum refit(const Maximum& from, double supremum, double place, double unit,
                Tether::Point& found) {
    Maximum start = surface_.first_guess();
    start.point = from.point.head(start.point.size());
    surface_.chart.settle(start);
    start.point = surface_.chart.off_folds(start);
    start.curvature.setIdentity();
    guess_curvature(from.point.tail(along_.size()), start);
    start.value = supremum;
    Tether tether(surface_, measure_, start);
    found = tether.move(place, 0, kHoldingDistance * unit);
    found.fall += found.slope * (place - found.place);
    return tether.at();
  }

  // From the null hypothesis's fit. It spoils the chart for further fits.
  RatioScale ratio_scale(const Maximum& null) {
    const int hypers = surface_.chart.size();
    if (hypers == 0) return {};
    Maximum full = surface_.first_guess();
    full.point = null.point.head(hypers);
    guess_curvature(null.point.tail(along_.size()), full);
    const double variance = along_.dot(times(surface_.conditional_covariance(), along_).col(0));
    surface_.chart.settle(full);
    const SmallSample small = small_sample_near(surface_, full);
    const auto of_contrast = [&](const double* matrix) {
      const Eigen::Map<const Matrix> map(matrix, weights_.size(), weights_.size());
      return weights_.dot(times(map, weights_).col(0));
    };
    const double restricted = of_contrast(small.covariance.data());
    std::vector<double> slopes(hypers);
    for (std::size_t k = 0; k < slopes.size(); ++k)
      slopes[k] = of_contrast(&small.covariance_slopes[k * small.covariance.size()]) / restricted;
    return {Student(small, slopes).df, std::max(1.0, restricted / variance)};
  }

 private:
  [[nodiscard]] double value_at(const Vector& working) const {
    return along_.dot(working) + weights_.dot(problem_.structure.fixed_values);
  }

  // Extends a point of the chart to these coefficients.
  void guess_curvature(const Vector& working, Maximum& at) {
    laplace_.treat_coefficients(Treatment::kAdjusted);
    laplace_.finder.hold_coefficients(working);
    Vector gradient(at.point.size());
    if (!std::isfinite(surface_.evaluate(at.point, gradient)))
      throw FitError("The likelihood cannot be evaluated under the null hypothesis.");
    surface_.append_coefficients(working, at);
    laplace_.treat_coefficients(Treatment::kHeld);
  }

  const Problem& problem_;
  Vector weights_;
  Vector along_;
  Progress progress_;
  Laplace laplace_;
  LikelihoodSurface surface_;
  Measure measure_;
};

// Newton's method on the logarithm of the fall, which decays towards the infinite estimate.
// `direction` raises the contrast by `rate`, which has that estimate's sign.
double finite_limit(ContrastProfile& profile, Maximum at, Tether::Point found, double supremum,
                    double goal, const Vector& direction, double rate) {
  double strides = 0;  // along the direction, from the null hypothesis
  double outside = -kInfinity;
  double inside = kInfinity;
  for (int count = 0; count < kMostStrides && std::abs(strides) < kFarthestStride; ++count) {
    (found.fall > goal ? outside : inside) = strides;
    const double decay = -found.slope * rate / found.fall;
    const double longest = std::max(kLongestStride, std::abs(strides));
    double step = found.fall > goal ? longest : -longest;
    if (found.fall > 0 && decay > 0)
      step = std::clamp(std::log(found.fall / goal) / decay, -longest, longest);
    if (!(strides + step >= outside && strides + step <= inside))
      step = (outside + inside) / 2 - strides;
    strides += step;
    if (std::abs(found.fall / goal - 1) < kSettledFall || inside - outside < kSettledFall)
      return strides * rate;
    at.point.tail(direction.size()) += step * direction;
    try {
      at = profile.refit(at, supremum, strides * rate, std::abs(rate), found);
    } catch (const FitError&) {  // so far out that some rows' weights underflow
      break;
    }
  }
  return std::isfinite(outside) ? outside * rate : std::copysign(kInfinity, -rate);
}

}  // namespace

SeparatedFit::SeparatedFit(const Model& model, const FitOptions& options, double level)
    : options_(options),
      level_(level),
      model_(LikelihoodModel(model).model()),
      rest_(model_),
      aliased_(undetermined_directions(model.problem())),
      direction_(Vector::Zero(model_.problem().structure.fixed.size())) {
  Response response = model_.response();
  // Rows that a first direction leaves in may be separated by another.
  double share = 1;
  while (const auto& separating = rest_.problem().plain.separating) {
    direction_ += share * leave_out_separated(rest_.problem(), *separating, response);
    share /= 2;
    const auto weights = as_const_vector(rest_.problem().observed.weights).array();
    if (!(weights > 0 && !as_const_vector(response.values).array().isNaN()).any())
      throw FitError("The model fits every row perfectly.");
    rest_ = Model(model_.design(), response);
  }
  fit_ = filbert::fit(rest_, options);
  fit_.summary = summarise(rest_, fit_, level, options);
  supremum_ = fit_.log_likelihood;
  if (options.reml) {
    FitOptions full = options;
    full.reml = full.intervals = false;
    supremum_ = filbert::fit(rest_, full).log_likelihood;
  }

  std::vector<double> weights(model.design().coefficient_names().size());
  const Undetermined unbounded(fit_.approximation.undetermined, weights.size());
  const Undetermined aliased(aliased_, weights.size());
  std::vector<std::string> names;
  for (std::size_t j = 0; j < weights.size(); ++j) {
    weights[j] = 1;
    if (unbounded.needed_by(weights) >= 0) {
      fit_.summary[j] = unbounded_contrast(weights);
      names.push_back(text("'", fit_.names[j], "'"));
    }
    weights[j] = 0;
  }
  for (int k = 0; k < aliased.size(); ++k) fit_.summary[aliased.dropped(k)] = {};
  // The last finding is of the columns that the rows left out have made aliased.
  if (unbounded.size() > 0) fit_.findings.pop_back();
  fit_.findings.push_back(
      {text("The likelihood rises for ever along ", listed(names, 8),
            " (separation, as when a level has only zeros). These have likelihood-ratio tests and "
            "one-sided intervals."),
       false});
}

Summary SeparatedFit::contrast(std::span<const double> weights) const {
  const Undetermined aliased(aliased_, weights.size());
  if (const int needed = aliased.needed_by(weights); needed >= 0)
    throw InputError(undetermined_message("The contrast", fit_.names[needed]));
  if (Undetermined(fit_.approximation.undetermined, weights.size()).needed_by(weights) < 0)
    return filbert::contrast(fit_, weights, level_);
  return unbounded_contrast(weights);
}

double SeparatedFit::supremum_under_null(const Matrix& contrasts) const {
  // Each contrast gives one coefficient in terms of the others, whose columns then take its part.
  ModelSpec spec = model_.design().spec();
  const Design::Structure& structure = model_.problem().structure;
  Matrix rest = Matrix::Zero(spec.fixed.columns, contrasts.cols());
  for (const int j : structure.estimated) {
    if (j < rest.rows()) rest.row(j) = contrasts.row(j);
  }
  std::vector<Triplet> change = terms::triplets_of(SparseMatrix::identity(spec.fixed.columns));
  const std::vector<int> pivots = eliminate(rest);
  for (int k = 0; const int pivot : pivots) {
    spec.priors[structure.coefficient_names[pivot]] = Prior::fixed(0);
    for (int j = 0; j < rest.rows(); ++j) {
      if (j != pivot && rest(j, k) != 0) change.push_back({pivot, j, -rest(j, k)});
    }
    ++k;
  }
  spec.fixed = product(spec.fixed,
                       SparseMatrix::from_triplets(spec.fixed.columns, spec.fixed.columns, change));
  spec.ordering = structure.same_ordering();
  FitOptions full = options_;
  full.reml = full.intervals = false;
  Model null(Design(std::move(spec)), model_.response());
  Response response = null.response();
  while (const auto& separating = null.problem().plain.separating) {
    leave_out_separated(null.problem(), *separating, response);
    null = Model(null.design(), response);
  }
  return filbert::fit(null, full).log_likelihood;
}

Test SeparatedFit::test(const Hypothesis& hypothesis) const {
  if (hypothesis.smooth >= 0) return filbert::test(rest_, fit_, hypothesis, options_);
  const Matrix contrasts = determined_contrasts(as_columns(hypothesis.contrasts), aliased_);
  const Undetermined unbounded(fit_.approximation.undetermined, contrasts.rows());
  Eigen::Index moving = 0;
  while (moving < contrasts.cols() && unbounded.needed_by(as_span(contrasts.col(moving))) < 0)
    ++moving;
  if (moving == contrasts.cols()) return test_contrasts(fit_, contrasts);

  // A contrast that grows without limit lends its degrees of freedom to them all.
  const auto weights = as_span(contrasts.col(moving));
  ContrastProfile profile(model_.problem(), weights, options_);
  Tether::Point found{};
  const Maximum null =
      profile.under_null(supremum_, profile.along().norm() * direction_.norm(), found);
  return ContrastProfile(model_.problem(), weights, options_)
      .ratio_scale(null)
      .test(supremum_ - supremum_under_null(contrasts), static_cast<double>(contrasts.cols()));
}

Summary SeparatedFit::unbounded_contrast(std::span<const double> weights) const {
  const Problem& problem = model_.problem();
  ContrastProfile profile(problem, weights, options_);
  const double rate = profile.along().dot(direction_);
  Summary summary{.lower = -kInfinity, .upper = kInfinity, .p_value = 1};
  // As between two levels that both have only zeros.
  if (std::abs(rate) <= kStandingStill * profile.along().norm() * direction_.norm()) return summary;

  Tether::Point found{};
  const Maximum null = profile.under_null(supremum_, std::abs(rate), found);
  const RatioScale scale = ContrastProfile(problem, weights, options_).ratio_scale(null);
  summary.df = scale.df;
  summary.p_value = scale.p_value(found.fall);
  const double limit =
      finite_limit(profile, null, found, supremum_, scale.fall_at_limit(level_), direction_, rate);
  // Other coefficients may separate the rows without this one, which then has no sign.
  if (std::isinf(limit) && found.fall < kSettledFall) return summary;
  summary.mean = summary.median = std::copysign(kInfinity, rate);
  summary.sd = kInfinity;
  (rate > 0 ? summary.lower : summary.upper) = limit;
  return summary;
}

}  // namespace filbert
