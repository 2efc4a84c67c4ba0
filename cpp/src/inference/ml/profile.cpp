#include "inference/ml/profile.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "filbert/errors.h"
#include "inference/ml/tether.h"
#include "support/parallel.h"

namespace filbert {
namespace {

// An interval whose half is under this share of the measure's natural size, and of its distance
// from a fold, differs from the profile's by under 3% of its width.
constexpr double kNarrowInterval = 0.1;
// A coordinate within this many standard errors of a fold bends the profiles of the others.
constexpr double kClearOfFold = 3;
constexpr double kFirstReach = 1.5;
// The profile is followed this far, a factor of millions, before a limit counts as infinite.
constexpr double kFarthestLimit = 15;
// A point whose root is within this share of the limit's is near enough to extrapolate from.
constexpr double kNearLimit = 0.2;
constexpr double kMostGrowth = 4;
constexpr double kLeastPower = 0.5;
// A point this share of the way from a fold to the estimate is on the fold.
constexpr double kAtEnd = 1e-3;
constexpr int kMostProfilePoints = 25;

// A profile is even about a fold. It is smooth and monotone in the variance or the proportion.
double unfolded(Span span, double h) {
  if (span == Span::kLine) return h;
  return span == Span::kHalfLine ? std::log(std::cosh(h)) : std::sin(h) * std::sin(h);
}

double unfolded_slope(Span span, double h) {
  if (span == Span::kLine) return 1;
  return span == Span::kHalfLine ? std::tanh(h) : std::sin(2 * h);
}

double folded(Span span, double x) {
  if (span == Span::kLine) return x;
  return span == Span::kHalfLine ? std::acosh(std::exp(std::max(x, 0.0)))
                                 : std::asin(std::sqrt(std::clamp(x, 0.0, 1.0)));
}

// The search for one limit. Distances are from the estimate, on the unfolded scale, where the fall
// of the likelihood is taken to be a power of the distance.
class LimitSearch {
 public:
  LimitSearch(Span span, double estimate, int side, double root)
      : span_(span),
        estimate_(estimate),
        side_(side),
        end_(end_of(span, side)),
        root_(root),
        fall_(root * root / 2) {}

  Limit run(Tether& tether, double aim) {
    Limit last{end_, estimate_, 0, 0};
    for (int count = 0; count < kMostProfilePoints; ++count) {
      const bool at_end = side_ * (aim - end_) >= 0;
      if (at_end) aim = end_;
      // The likelihood pulls back with about this force.
      const double pull = at_end ? 0 : 2 * fall_ / (aim - estimate_);
      const Tether::Point found = tether.move(aim, pull, std::abs(aim - estimate_));
      const double distance = distance_of(found.place);
      const double root = std::sqrt(2 * std::max(found.fall, 0.0));
      if (root < root_) {
        inside_ = std::max(inside_, distance);
        last = {end_, found.place, root, 0};
        if (std::isfinite(end_) && distance >= (1 - kAtEnd) * distance_of(end_))
          return {end_, end_, root, 0};
        if (std::abs(found.place - estimate_) > kFarthestLimit) return last;
      } else {
        outside_ = std::min(outside_, distance);
      }

      const double next = extrapolate(found, distance);
      aim = place_of(next);
      const bool bracketed = outside_ - inside_ < kAtEnd * inside_;
      if ((std::abs(root / root_ - 1) < kNearLimit && smooth_ && aim != end_) || bracketed)
        return limit_at(aim, found, root);
      if (at_end && aim == end_) tether.tighten();
    }
    if (std::isinf(outside_)) return last;
    const double place = place_of((inside_ + outside_) / 2);
    return {place, place, root_, std::abs(place - estimate_) / root_};
  }

 private:
  [[nodiscard]] double distance_of(double place) const {
    return side_ * (unfolded(span_, place) - unfolded(span_, estimate_));
  }
  [[nodiscard]] double place_of(double distance) const {
    return folded(span_, unfolded(span_, estimate_) + side_ * distance);
  }

  double extrapolate(const Tether::Point& found, double distance) {
    const double slope = side_ * found.slope / unfolded_slope(span_, std::abs(found.place));
    const double power = slope * distance / found.fall;
    smooth_ = found.fall > 0 && power > kLeastPower && std::isfinite(power);
    double growth = kMostGrowth;
    if (found.fall > 0) growth = std::pow(fall_ / found.fall, 1 / (smooth_ ? power : 1));
    const double next = distance * std::clamp(growth, 1 / kMostGrowth, kMostGrowth);
    if (next >= inside_ && next <= outside_ && next > 0) return next;
    smooth_ = false;
    if (std::isfinite(outside_)) return (inside_ + outside_) / 2;
    return std::max(kMostGrowth * inside_, kNarrowInterval);
  }

  [[nodiscard]] Limit limit_at(double place, const Tether::Point& found, double root) const {
    const double average = std::abs(place - estimate_) / root_;
    return {place, place, root_, std::min(root / std::abs(found.slope), 2 * average)};
  }

  Span span_;
  double estimate_;
  int side_;
  double end_;
  double root_;  // at the limit
  double fall_;
  double inside_ = 0;  // the limit lies between these distances
  double outside_ = std::numeric_limits<double>::infinity();
  bool smooth_ = false;  // the last point gave a usable power
};

}  // namespace

Maximum peak_of(const Fit& fit, const LikelihoodChart& chart, const Problem& problem) {
  const bool held = !fit.reml && !problem.quadratic();
  const int size = chart.size() + (held ? problem.structure.fixed.size() : 0);
  if (std::ssize(fit.peak.point) != size || std::ssize(fit.peak.curvature) != size * size)
    throw InputError("The fit is not of this model.");
  Maximum peak;
  peak.point = as_const_vector(fit.peak.point);
  peak.curvature = Eigen::Map<const Matrix>(fit.peak.curvature.data(), size, size);
  peak.value = fit.peak.height;
  return peak;
}

double standard_error(const LikelihoodChart& chart, const Maximum& peak, const Matrix& covariance,
                      const Measure& measure) {
  const double estimate = measure.of(peak.point);
  const bool on_end = estimate == nearest_end(measure.span, estimate);
  const Vector gradient = measure.gradient(on_end ? chart.off_folds(peak) : peak.point);
  return std::sqrt(gradient.dot(times(covariance, gradient).col(0)));
}

Profiler::Profiler(const Problem& problem, const Fit& fit, const Vector& latent,
                   const FitOptions& options, Progress& progress, const Interval& interval)
    : chart(problem, fit.peak.anchor),
      peak(peak_of(fit, chart, problem)),
      covariance(peak.covariance()),
      problem_(problem),
      options_(options),
      progress_(progress),
      root_(interval.z),
      reml_(fit.reml),
      mode_(problem.structure.joint_vector(as_span(latent), fit.approximation.coefficients)) {}

bool Profiler::is_quadratic(const Measure& measure, double half_width) const {
  const auto gap = [](Span span, double place) {
    return std::abs(place - nearest_end(span, place));
  };
  for (int k = 0; k < chart.size(); ++k) {
    if (gap(chart.span(k), peak.point[k]) < kClearOfFold * std::sqrt(covariance(k, k)))
      return false;
  }
  return half_width < kNarrowInterval * std::min(1.0, gap(measure.span, measure.of(peak.point)));
}

LikelihoodSurface& Profiler::surface_at_peak() {
  if (!laplace_ || !surface_) {
    laplace_.emplace(problem_, options_.newton, resolve_threads(options_.run.threads), &progress_);
    laplace_->finder.loosen(kLooseNewtonTolerance);
    surface_.emplace(*laplace_, progress_, chart);
  }
  laplace_->treat_coefficients(likelihood_treatment(problem_, reml_));
  laplace_->finder.start_from(mode_);
  return *surface_;
}

Limit Profiler::limit(const Measure& measure, int side) {
  const double estimate = measure.of(peak.point);
  if (estimate == end_of(measure.span, side)) return {estimate, estimate, 0, 0};
  const double error = standard_error(chart, peak, covariance, measure);
  const double half_width = root_ * error;
  if (is_quadratic(measure, half_width))
    return {estimate + side * half_width, estimate + side * half_width, root_, error};

  Maximum start = peak;
  start.point = chart.off_folds(peak);
  const double first = half_width > 0 ? std::min(half_width, kFirstReach) : kFirstReach;
  const auto follow = [&](bool reflected) {
    Tether tether(surface_at_peak(), measure, start);
    if (reflected) tether.reflect();
    return LimitSearch(measure.span, estimate, side, root_).run(tether, estimate + side * first);
  };
  const Limit direct = follow(false);
  // An sd of a matrix that is near 0 can grow with correlations of either sign.
  if (side < 0 || measure.span != Span::kHalfLine || measure.count == 1 || estimate > error)
    return direct;
  const Limit mirrored = follow(true);
  return mirrored.place > direct.place ? mirrored : direct;
}

}  // namespace filbert
