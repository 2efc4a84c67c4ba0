#include "latent/plain_regression.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "latent/likelihood.h"
#include "latent/normal_equations.h"
#include "latent/trimmed_regression.h"

namespace filbert {
namespace {

constexpr int kMostPlainSteps = 200;
constexpr double kSettledMove = 0.02;  // of any row's eta
constexpr double kShortestMove = 1e-3;
// Separation: steps gain next to nothing, yet do not shrink as they do near a maximum, and the
// likelihood is no lower many steps further on.
constexpr double kVanishingGain = 1e-7;
constexpr double kVanishingGainOfRow = 1e-11;
constexpr double kShrinkingStep = 0.2;
constexpr double kFarSteps = 1000;
constexpr double kVisibleFall = 0.01;

constexpr double kFallAtReach = 2;
// The curvature alone gives a reach this short. A longer one may be far longer on one side.
constexpr double kShortReach = 0.5;
constexpr int kPowerIterations = 3;
constexpr int kMostDoublings = 40;

// Moves the separable predictors of one factor. The others stay at their levels, as the
// hyperparameters stay at their initial values.
class PlainAscent {
 public:
  PlainAscent(const Problem& problem, int factor)
      : problem_(problem),
        rows_(problem.layout.factors[factor]),
        total_weight_(problem.observed.factors[factor].total_weight),
        weights_(problem.observed.weights_of_rows(rows_, rows_.traits().separable)),
        likelihood_(problem, 1, factor),
        equations_(problem.structure),
        all_(problem.hyper.all().size()),
        // Any constant level will do as a start.
        start_(problem.observed.level_rows()),
        eta_(start_),
        first_(Vector::Zero(eta_.size())),
        second_(Vector::Zero(moves_all() ? problem.layout.packed : eta_.size())) {
    problem.hyper.constrain(problem.hyper.initial(), all_);
    value_ = expand(eta_);
  }

  // Newton's method. Where no maximum exists, it returns the direction of its steps.
  std::optional<Vector> run() {
    const double least_gain = kVanishingGain + kVanishingGainOfRow * total_weight_;
    double last_longest = std::numeric_limits<double>::infinity();
    for (int count = 0; count < kMostPlainSteps; ++count) {
      if (!factorize()) break;
      Vector step = equations_.solve(first_);
      const Vector move = equations_.rows_of(step);
      const double longest = (weights_.array() > 0).select(move.array().abs(), 0).maxCoeff();
      if (longest < kSettledMove) break;
      if (move.dot(first_) < least_gain && longest > kShrinkingStep * last_longest &&
          fall(kFarSteps * move) < kVisibleFall) {
        return step;
      }
      if (!take(move, longest)) break;
      last_longest = longest;
    }
    return std::nullopt;
  }

  [[nodiscard]] double distance(const std::optional<Vector>& left_out) const {
    Vector travelled = eta_ - start_;
    if (left_out) {
      const Vector along = equations_.rows_of(*left_out);
      travelled -= (mean_product(travelled, along) / mean_product(along, along)) * along;
    }
    return std::sqrt(mean_product(travelled, travelled));
  }

  // The working coefficients after one more step.
  [[nodiscard]] Vector estimates() const {
    if (!factorised_ || !moves_all()) return {};
    const Vector fitted = eta_ - as_const_vector(problem_.structure.offset);
    return equations_.solve(first_ - problem_.layout.times(second_, fitted));
  }

  // Along the direction that the curvature fixes least, which inverse iteration finds.
  double reach() {
    if (!factorised_) return 0;
    Vector move = equations_.rows_of(Vector::Ones(problem_.structure.fixed.size()));
    for (int count = 0; count < kPowerIterations; ++count) {
      move = equations_.rows_of(equations_.solve(weights_.cwiseProduct(move)));
      move /= std::sqrt(mean_product(move, move));
    }
    double length = std::sqrt(2 * kFallAtReach / -move.dot(problem_.layout.times(second_, move)));
    if (!std::isfinite(length)) return 0;
    for (int count = 0; count < kMostDoublings && length > kShortReach; ++count, length *= 2) {
      if (std::min(fall(2 * length * move), fall(-2 * length * move)) > kFallAtReach) break;
    }
    return length;
  }

 private:
  [[nodiscard]] bool moves_all() const {
    return rows_.traits().separable == rows_.traits().predictors;
  }

  // A diagonal stand-in is slow for coupled predictors, so their true curvature is tried first.
  bool factorize() {
    const bool coupled = moves_all() && rows_.traits().predictors > 1;
    if (coupled && equations_.factorize(-second_)) return factorised_ = true;
    if (!rows_.traits().concave)
      likelihood_.negative_curvature(as_span(eta_), parameters(), as_span(second_));
    if (!moves_all()) {
      first_ = (weights_.array() > 0).select(first_, 0);
      second_ = (weights_.array() > 0).select(second_, 0);
    }
    return factorised_ = equations_.factorize(-second_);
  }

  [[nodiscard]] std::span<const double> parameters() const {
    return problem_.of_family(std::span(all_));
  }

  [[nodiscard]] double mean_product(const Vector& a, const Vector& b) const {
    return weights_.dot(a.cwiseProduct(b)) / total_weight_;
  }

  double expand(const Vector& eta) {
    return likelihood_.kernel(as_span(eta), parameters(), {as_span(first_), as_span(second_)});
  }

  double fall(const Vector& move) {
    const Vector eta = eta_ + move;
    const double value = likelihood_.kernel(as_span(eta), parameters());
    return std::isnan(value) ? std::numeric_limits<double>::infinity() : value_ - value;
  }

  bool take(const Vector& move, double longest) {
    for (double length = 1; length * longest >= kShortestMove; length /= 2) {
      Vector trial = eta_ + length * move;
      if (const double reached = expand(trial); reached >= value_ - 1e-13 * std::abs(value_)) {
        value_ = reached;
        eta_.swap(trial);
        return true;
      }
    }
    return false;
  }

  const Problem& problem_;
  const FactorRows& rows_;
  double total_weight_;
  Vector weights_;  // of the rows that move
  Likelihood likelihood_;
  NormalEquations equations_;
  std::vector<double> all_;
  Vector start_;
  Vector eta_;
  Vector first_;
  Vector second_;
  double value_ = 0;
  bool factorised_ = false;
};

}  // namespace

PlainRegression::PlainRegression(const Problem& problem) : extents(problem.layout.factors.size()) {
  for (int k = 0; k < std::ssize(extents) && problem.structure.fixed.size() > 0; ++k) {
    const FactorRows& factor = problem.layout.factors[k];
    Extent& extent = extents[k];
    if (factor.traits().separable > 0) {
      PlainAscent ascent(problem, k);
      const std::optional<Vector> direction = ascent.run();
      extent = {ascent.distance(direction), direction ? 0 : ascent.reach()};
      if (direction && !separating) separating = direction;
      if (!direction && !factor.traits().robust && extents.size() == 1 &&
          problem.hyper.size() + problem.structure.latent_size() == 0)
        estimates = ascent.estimates();
    } else if (factor.traits().robust && factor.traits().has_units) {
      const Vector weights = problem.observed.weights_of_rows(factor, 1);
      for (const Vector& move : trimmed_regressions(problem, k, problem.observed.level_rows(), 1)) {
        extent.distance =
            std::sqrt(move.cwiseAbs2().dot(weights) / problem.observed.factors[k].total_weight);
      }
    }
  }
}

}  // namespace filbert
