#include "inference/search/maximise.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"

namespace filbert {
namespace {

constexpr int kMostSteps = 200;
constexpr int kMostRounds = 8;
constexpr int kMostBacktracks = 25;
// So many impossible points mean a search that is creeping along their edge. Each can be slow.
constexpr int kMostImpossible = 60;
// Curvature below this, over the square of the reach, is flat.
constexpr double kFlat = 1e-3;
// The rounding that a stiff precision, such as a long smooth curve's, can leave in a value.
constexpr double kValueNoise = 1e-4;
// A central difference is best at a few times the cube root of the noise, but no wider than this
// many standard deviations.
constexpr double kProbePerNoise = 3;
constexpr double kWidestProbe = 0.3;

class Search {
 public:
  Search(const Objective& objective, Maximum start, const SearchOptions& options)
      : objective_(objective), options_(options), at_(std::move(start)) {
    at_.gradient.resize(at_.point.size());
    trial_ = at_;
    evaluated_at_best_ = options.start_is_evaluated;
    return_to_best();
    if (!std::isfinite(at_.value)) {
      throw FitError(
          "The likelihood cannot be evaluated at the starting values. Check the scale of the data, "
          "of any fixed values, and of a term's init.");
    }
  }

  void climb() {
    at_.converged = false;
    for (int count = 0; count < kMostSteps; ++count) {
      const Vector step = newton_step();
      at_.converged = step.dot(at_.gradient) <= options_.tolerance * options_.tolerance;
      if (at_.converged || !line_search(step)) break;
      learn_curvature(at_.point - trial_.point, trial_.gradient - at_.gradient);
      if (options_.enough && options_.enough(at_, count + 1)) break;
    }
  }

  // True if the point is a maximum by its measured curvature. From a saddle it moves off.
  bool confirm() {
    const Vector rising = measure_curvature();
    if (rising.size() > 0 && (line_search(rising) || line_search(-rising))) return false;
    // A single Newton step from this close squares the error.
    const Vector step = newton_step();
    const double distance = std::sqrt(step.dot(at_.gradient));
    if (distance > 4 * options_.tolerance) return false;
    evaluate_trial(within_reach(step));
    if (trial_.value >= at_.value - rounding()) accept_trial();
    return true;
  }

  [[nodiscard]] double distance() const { return std::sqrt(newton_step().dot(at_.gradient)); }
  [[nodiscard]] double value() const { return at_.value; }
  void set_converged(bool converged) { at_.converged = converged; }

  Maximum finish() {
    return_to_best();
    return std::move(at_);
  }

 private:
  [[nodiscard]] double rounding() const { return 1e-12 * std::abs(at_.value) + 1e-9; }

  void return_to_best() {
    if (!std::exchange(evaluated_at_best_, true)) at_.value = objective_(at_.point, at_.gradient);
  }

  void evaluate_trial(const Vector& step) {
    trial_.point = at_.point + step;
    trial_.value = objective_(trial_.point, trial_.gradient);
    impossible_ += std::isfinite(trial_.value) ? 0 : 1;
    evaluated_at_best_ = false;
  }

  // Leaves the old point in `trial_`.
  void accept_trial() {
    std::swap(at_.point, trial_.point);
    std::swap(at_.gradient, trial_.gradient);
    std::swap(at_.value, trial_.value);
    evaluated_at_best_ = true;
  }

  [[nodiscard]] Vector newton_step() const {
    Vector step = at_.gradient;
    DenseCholesky factor;
    if (!factor.factorize(at_.curvature))
      return step.cwiseQuotient(at_.curvature.diagonal().cwiseAbs());
    factor.solve(step);
    return step;
  }

  [[nodiscard]] Vector within_reach(const Vector& step) const {
    return step / std::max(1.0, step.cwiseQuotient(options_.reach).lpNorm<Eigen::Infinity>());
  }

  bool line_search(const Vector& direction) {
    Vector step = within_reach(direction);
    for (int count = 0; count < kMostBacktracks && impossible_ < kMostImpossible; ++count) {
      const double slope = step.dot(at_.gradient);
      evaluate_trial(step);
      const double rise = trial_.value - at_.value;
      // Where rounding hides the rise in the values, the slopes still show it.
      const bool hidden =
          std::abs(rise) <= std::max({100 * rounding(), kValueNoise, options_.noise}) &&
          std::abs(step.dot(trial_.gradient)) < 0.9 * slope;
      if (rise > 1e-4 * std::abs(slope) + rounding() || hidden) {
        accept_trial();
        return true;
      }
      if (std::abs(rise) <= rounding()) break;
      step *= std::isfinite(rise) ? std::clamp(0.5 * slope / (slope - rise), 0.1, 0.5) : 0.25;
    }
    return false;
  }

  // Powell's damping keeps the update positive definite where the objective is not concave.
  void learn_curvature(const Vector& step, Vector fall) {
    const Vector expected = times(at_.curvature, step);
    const double guessed = step.dot(expected);
    if (!(guessed > 1e-12)) return;  // so short a step shows only rounding
    if (const double seen = step.dot(fall); seen < 0.1 * guessed) {
      fall = expected + (0.9 * guessed / (guessed - seen)) * (fall - expected);
    }
    add_combinations(1 / step.dot(fall), fall, Matrix(fall.transpose()), at_.curvature);
    add_combinations(-1 / guessed, expected, Matrix(expected.transpose()), at_.curvature);
  }

  bool measure_centrally(int axis, Matrix& measured) {
    const double step = std::min(kProbePerNoise * std::cbrt(options_.noise), kWidestProbe) *
                        std::min(1 / std::sqrt(at_.curvature(axis, axis)), options_.reach[axis]);
    measured.col(axis).setZero();
    for (const double signed_step : {-step, step}) {
      evaluate_trial(signed_step * Vector::Unit(at_.point.size(), axis));
      if (!std::isfinite(trial_.value)) return false;
      measured.col(axis) -= trial_.gradient / (2 * signed_step);
      if (options_.observe) options_.observe(axis, signed_step);
    }
    return true;
  }

  // Returns a direction in which the objective curves upward, or nothing.
  Vector measure_curvature() {
    return_to_best();
    if (options_.observe) options_.observe(-1, 0);
    const Eigen::Index size = at_.point.size();
    Matrix measured = at_.curvature;
    for (int axis = 0; axis < size; ++axis) {
      if (options_.noise > 0 && measure_centrally(axis, measured)) continue;
      double step = options_.probe *
                    std::min(1 / std::sqrt(at_.curvature(axis, axis)), 0.1 * options_.reach[axis]);
      for (int side = 0; side < 2; ++side, step = -step) {
        evaluate_trial(step * Vector::Unit(size, axis));
        if (!std::isfinite(trial_.value)) continue;
        measured.col(axis) = (at_.gradient - trial_.gradient) / step;
        if (options_.observe) options_.observe(axis, step);
        break;
      }
    }
    at_.curvature = 0.5 * (measured + measured.transpose());
    Matrix in_reach = options_.reach.asDiagonal() * at_.curvature * options_.reach.asDiagonal();
    if (DenseCholesky().factorize(in_reach - kFlat * Matrix::Identity(size, size))) return {};

    Spectrum spectrum(in_reach);
    const bool saddle = spectrum.values[0] < -100 * kFlat;
    spectrum.values = spectrum.values.cwiseAbs().cwiseMax(kFlat);
    const Vector inverse_reach = options_.reach.cwiseInverse();
    at_.curvature = inverse_reach.asDiagonal() * spectrum.power(1) * inverse_reach.asDiagonal();
    return saddle ? Vector(0.25 * options_.reach.cwiseProduct(spectrum.vectors.col(0))) : Vector();
  }

  const Objective& objective_;
  const SearchOptions& options_;
  Maximum at_;
  Maximum trial_;
  bool evaluated_at_best_ = false;
  int impossible_ = 0;
};

}  // namespace

Matrix Maximum::covariance() const {
  DenseCholesky factor;
  return factor.factorize(curvature)
             ? factor.inverse()
             : Matrix(curvature.diagonal().cwiseAbs().cwiseInverse().asDiagonal());
}

Maximum climb(const Objective& objective, const Maximum& start, const SearchOptions& options) {
  Search search(objective, start, options);
  search.climb();
  return search.finish();
}

Maximum maximise(const Objective& objective, const Maximum& start, const SearchOptions& options) {
  // Rounding error can stop the search short of its tolerance; this close, that does no harm.
  constexpr double kCloseEnough = 0.05;
  Search search(objective, start, options);
  bool converged = false;
  for (int round = 0; round < kMostRounds && !converged; ++round) {
    const double before = search.value();
    search.climb();
    converged = search.confirm();
    if (round > 0 && search.value() < before + 1e-5) break;
  }
  search.set_converged(converged || search.distance() < kCloseEnough);
  return search.finish();
}

}  // namespace filbert
