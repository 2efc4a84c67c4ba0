#include "inference/exact/shoulders.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace filbert {
namespace {

// At this many of the guide's sds a normal has fallen by 12.5, and a shoulder by less than the
// second.
constexpr double kShoulderSds = 5;
constexpr double kShoulderFall = 5;
// For each predictor, among the directions that the data inform least.
constexpr Eigen::Index kMostRidges = 6;

// Knots start this many sds apart, and spread out while each falls by less than 1 from the last.
constexpr double kFirstStride = 0.6;
constexpr double kStrideGrowth = 1.25;
constexpr double kLastFall = 12;
constexpr int kMostKnots = 40;
constexpr int kClimbsAtKnot = 3;
// The heights are those of one theta, so jumps are drawn from a flatter copy of them.
constexpr double kFlattening = 0.85;

class RidgeWalk {
 public:
  RidgeWalk(const Problem& problem, GuideGaussian& guide, const Vector& loading)
      : problem_(problem), guide_(guide), loading_(loading), along_(loading) {
    guide.hessian.gaussian().solve(as_span(along_));
    sd_ = std::sqrt(along_.dot(loading));
    along_ /= sd_ * sd_;
  }

  // Empty if there is no shoulder.
  std::vector<Shoulder::Knot> run() {
    const Shoulder::Knot middle = climbed(guide_.mean);
    std::vector<Shoulder::Knot> knots{middle};
    for (const double side : {-1, 1}) {
      std::ranges::reverse(knots);
      Vector heading = along_;
      double stride = kFirstStride * sd_;
      for (int count = 0; count < kMostKnots && knots.back().height > middle.height - kLastFall;
           ++count) {
        const Shoulder::Knot& last = knots.back();
        Shoulder::Knot next = climbed(last.x + side * stride * heading);
        if (!std::isfinite(next.height)) break;
        heading = (next.x - last.x) / (next.t - last.t);
        if (std::abs(next.height - last.height) < 1 && count > 1) stride *= kStrideGrowth;
        knots.push_back(std::move(next));
      }
    }
    const auto is_on_shoulder = [&](const Shoulder::Knot& knot) {
      return std::abs(knot.t - middle.t) > kShoulderSds * sd_ &&
             knot.height > middle.height - kShoulderFall;
    };
    if (std::ranges::none_of(knots, is_on_shoulder)) knots.clear();
    return knots;
  }

 private:
  double height(const Vector& x, Vector& gradient) {
    Vector eta = as_const_vector(problem_.structure.offset);
    Vector slopes(eta.size());
    const RowMap map = guide_.prior.row_map();
    map.add_product(as_span(x), as_span(eta), 1);
    const double value = guide_.likelihood.kernel(as_span(eta), guide_.prior.family_parameters(),
                                                  {as_span(slopes)}) -
                         guide_.prior.energy(x, pull_);
    gradient.resize(x.size());
    map.transposed_product(as_span(slopes), as_span(gradient));
    gradient -= pull_;
    return value;
  }

  // A few of Newton's steps with the guide's curvature, which leave t as it is.
  Shoulder::Knot climbed(Vector x) {
    Vector gradient;
    Vector next_gradient;
    double value = height(x, gradient);
    double length = 1;
    for (int count = 0; count < kClimbsAtKnot; ++count) {
      Vector step = gradient;
      guide_.hessian.gaussian().solve(as_span(step));
      Vector trial = x + length * (step - step.dot(loading_) * along_);
      if (const double reached = height(trial, next_gradient); reached > value) {
        value = reached;
        x.swap(trial);
        gradient.swap(next_gradient);
      } else {
        length /= 3;
      }
    }
    const double t = loading_.dot(x);
    return {t, value, std::move(x)};
  }

  const Problem& problem_;
  GuideGaussian& guide_;
  const Vector& loading_;
  Vector along_;  // the guide's regression of x on t
  double sd_;
  Vector pull_;
};

}  // namespace

Shoulder::Shoulder(Vector loading, std::vector<Knot> knots)
    : loading_(std::move(loading)), knots_(std::move(knots)) {
  const double top = std::ranges::max_element(knots_, {}, &Knot::height)->height;
  for (Knot& knot : knots_) knot.height -= top;
  double total = 0;
  for (std::size_t cell = 0; cell + 1 < knots_.size(); ++cell)
    below_.push_back(total += std::exp(log_density(cell)) * (knots_[cell + 1].t - knots_[cell].t));
  for (double& chance : below_) chance /= total;
}

double Shoulder::log_density(std::size_t cell) const {
  return kFlattening * (knots_[cell].height + knots_[cell + 1].height) / 2;
}

Vector Shoulder::on_ridge(std::size_t cell, double t) const {
  const double share = (t - knots_[cell].t) / (knots_[cell + 1].t - knots_[cell].t);
  return (1 - share) * knots_[cell].x + share * knots_[cell + 1].x;
}

std::optional<Shoulder::Jump> Shoulder::propose(const Vector& x, Random& random) const {
  const double t = loading_.dot(x);
  if (!(t >= knots_.front().t && t < knots_.back().t)) return std::nullopt;
  const std::size_t from = std::ranges::upper_bound(knots_, t, {}, &Knot::t) - knots_.begin() - 1;
  const std::size_t to = std::ranges::lower_bound(below_, random.uniform()) - below_.begin();
  const double next = std::lerp(knots_[to].t, knots_[to + 1].t, random.uniform());
  return Jump{on_ridge(to, next) - on_ridge(from, t), log_density(from) - log_density(to)};
}

std::vector<Shoulder> find_shoulders(const Problem& problem, GuideGaussian& guide) {
  std::vector<Shoulder> found;
  for (int segment = 0; segment < std::ssize(problem.layout.segments); ++segment) {
    if (problem.layout.parameter_of(segment) == nullptr) continue;
    std::vector<int> own;
    for (int j = 0; j < problem.structure.fixed.size(); ++j) {
      if (problem.segment_of_coefficient(j) == segment) own.push_back(j);
    }
    if (own.empty()) continue;
    const Spectrum spectrum(Matrix(guide.hessian.coefficient_block()(own, own)));
    for (Eigen::Index k = 0; k < std::min(kMostRidges, spectrum.values.size()); ++k) {
      Vector loading = Vector::Zero(problem.structure.size());
      loading.tail(problem.structure.fixed.size())(own) = spectrum.vectors.col(k);
      std::vector<Shoulder::Knot> knots = RidgeWalk(problem, guide, loading).run();
      if (!knots.empty()) found.emplace_back(std::move(loading), std::move(knots));
    }
  }
  return found;
}

}  // namespace filbert
