#include "inference/nested/design_points.h"

#include <algorithm>
#include <cmath>

namespace filbert {
namespace {

constexpr int kLanes = 4;

// Such a model has only the job's own evaluator, with the threads inside it, which saves memory.
// That changes where each solve starts, and no tolerance.
bool fills_the_threads(const Design::Structure& structure) {
  constexpr double kManyFlops = 1e8;
  constexpr int kManyRows = 200'000;
  return structure.gaussian->symbolic.flops() > kManyFlops || structure.rows() > kManyRows;
}

}  // namespace

DesignPoints::DesignPoints(Job& job, const Mode& own, const Territories& territories, int index)
    : job_(job), mode_(own), territories_(territories), index_(index) {
  const Maximum& mode = own.peak;
  DesignPoint& first = points_.emplace_back(DesignPoint{mode.point, mode.value, mode.gradient, {}});
  if (own.check && !own.check->poor() && std::ssize(own.check->slopes()) == mode.point.size())
    error_slopes_ = as_const_vector(own.check->slopes());
  job.laplace.finder.start_from(own.x);
  if (error_slopes_.size() > 0) {
    first.theta += times(mode.covariance(), error_slopes_);
    evaluate(job.laplace, first);
    if (!first.marginals) {
      error_slopes_.resize(0);
      first.theta = mode.point;
      evaluate(job.laplace, first);
    }
  } else if (territories.size() > 1) {
    evaluate(job.laplace, first);
  } else {
    complete(job.laplace, first);
  }

  if (mode.point.size() == 0 || fills_the_threads(job.problem.structure)) return;
  for (int lane = 1; lane < kLanes; ++lane) {
    lanes_.push_back(std::make_unique<Laplace>(job.problem, job.options.newton, 1, &job.progress));
    lanes_.back()->finder.start_from(job.laplace.mode().x);
  }
}

void DesignPoints::evaluate(Laplace& laplace, DesignPoint& point) {
  point.gradient.resize(point.theta.size());
  // From the last point, x could have slid to another mode for good.
  if (!job_.problem.concave()) laplace.finder.start_from(mode_.x);
  point.value = laplace.log_density(as_span(point.theta), as_span(point.gradient));
  if (std::isfinite(point.value)) {
    complete(laplace, point);
    if (territories_.size() > 1) take_share(laplace, point);
  }
  job_.progress.advance();
}

void DesignPoints::take_share(const Laplace& laplace, DesignPoint& point) const {
  constexpr double kStep = 1e-6;
  const auto log_share = [&](const Vector& theta) {
    return territories_.log_share(index_, theta, laplace.mode().eta);
  };
  const double here = log_share(point.theta);
  point.value += here;
  for (int k = 0; k < point.theta.size(); ++k)
    point.gradient[k] +=
        (log_share(point.theta + kStep * Vector::Unit(point.theta.size(), k)) - here) / kStep;
}

void DesignPoints::complete(Laplace& laplace, DesignPoint& point) {
  const bool corrected = error_slopes_.size() > 0;
  std::optional<EffectCumulants> cumulants;
  if (corrected || job_.options.summarise_effects) cumulants.emplace(laplace);
  point.marginals.emplace(laplace, job_.options.summarise_effects ? &*cumulants : nullptr);
  if (!corrected) return;

  const double error = laplace_error(laplace, *cumulants);
  const DesignPoint& mode = points_.front();
  if (&point == &mode) error_at_mode_ = error;
  point.bend = error - error_at_mode_ - error_slopes_.dot(point.theta - mode.theta);
  // Far out, where effects are very uncertain, the expansion diverges; so it may not outrun its
  // slope.
  const double most = 0.5 + std::abs(error_slopes_.dot(point.theta - mode.theta));
  point.value += error_at_mode_ + std::clamp(error - error_at_mode_, -most, most);
  point.gradient += error_slopes_;
}

std::vector<const DesignPoint*> DesignPoints::add(const Matrix& thetas) {
  const std::size_t first = points_.size();
  points_.resize(first + thetas.cols());
  const auto lanes = std::ssize(lanes_) + 1;
  job_.progress.run(lanes, job_.threads, [&](std::int64_t lane, int) {
    for (Eigen::Index k = lane * thetas.cols() / lanes; k < (lane + 1) * thetas.cols() / lanes;
         ++k) {
      points_[first + k].theta = thetas.col(k);
      evaluate(lane == 0 ? job_.laplace : *lanes_[lane - 1], points_[first + k]);
    }
  });
  std::vector<const DesignPoint*> added;
  for (std::size_t k = first; k < points_.size(); ++k) added.push_back(&points_[k]);
  return added;
}

}  // namespace filbert
