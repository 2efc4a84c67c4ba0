#include "inference/exact/shoulders.h"

#include <algorithm>
#include <cmath>

namespace filbert {
namespace {

// At this many sds a normal has fallen by 8, and a shoulder by less than the second.
constexpr double kShoulderSds = 4;
constexpr double kShoulderFall = 5;
constexpr int kMostWidenings = 10;
// For each predictor, among the directions that the data inform least.
constexpr Eigen::Index kMostLinesTried = 6;

class LineProfile {
 public:
  LineProfile(const Problem& problem, GuideGaussian& guide, const Vector& direction)
      : guide_(guide),
        direction_(direction),
        eta_(guide.mean_rows + as_const_vector(problem.structure.offset)),
        move_(Vector::Zero(eta_.size())) {
    guide.prior.row_map().add_product(as_span(direction), as_span(move_), 1);
    top_ = at(0);
  }

  // How many directions away the density has fallen by as much as a shoulder's, on one side.
  double reach(double side) {
    double length = kShoulderSds;
    for (int count = 0; count < kMostWidenings && top_ - at(side * length) < kShoulderFall; ++count)
      length *= 2;
    return length;
  }

 private:
  double at(double t) {
    const Vector eta = eta_ + t * move_;
    return guide_.likelihood.kernel(as_span(eta), guide_.prior.family_parameters()) -
           guide_.prior.energy(guide_.mean + t * direction_, pull_);
  }

  GuideGaussian& guide_;
  const Vector& direction_;
  Vector eta_;
  Vector move_;
  Vector pull_;
  double top_;
};

}  // namespace

std::vector<Vector> find_shoulders(const Problem& problem, GuideGaussian& guide) {
  std::vector<Vector> found;
  for (int segment = 0; segment < std::ssize(problem.layout.segments); ++segment) {
    if (problem.layout.parameter_of(segment) == nullptr) continue;
    std::vector<int> own;
    for (int j = 0; j < problem.structure.fixed.size(); ++j) {
      if (problem.segment_of_coefficient(j) == segment) own.push_back(j);
    }
    if (own.empty()) continue;
    const Spectrum spectrum(Matrix(guide.hessian.coefficient_block()(own, own)));
    for (Eigen::Index k = 0; k < std::min(kMostLinesTried, spectrum.values.size()); ++k) {
      Vector direction = Vector::Zero(problem.structure.size());
      direction.tail(problem.structure.fixed.size())(own) =
          spectrum.vectors.col(k) / std::sqrt(spectrum.values[k]);
      LineProfile profile(problem, guide, direction);
      const double span = profile.reach(-1) + profile.reach(1);
      if (span > 2 * kShoulderSds) found.emplace_back(span * direction);
    }
  }
  return found;
}

}  // namespace filbert
