#include <algorithm>
#include <cmath>

#include "filbert/errors.h"
#include "inference/exact/samplers.h"
#include "inference/search/masses.h"
#include "inference/surrogate/frame.h"
#include "sampling/chain.h"
#include "support/special.h"
#include "support/text.h"

namespace filbert {
namespace {

// Remembers its last evaluation: a draw is also where the next transition starts.
class MarginalDensity final : public Density {
 public:
  MarginalDensity(Job& job, int threads)
      : laplace(job.problem, job.options.newton, threads, &job.progress) {
    laplace.finder.start_from(job.laplace.mode().x);
  }

  double move_to(std::span<const double> theta) {
    if (laplace.evaluations > 0 && std::ranges::equal(theta, theta_)) return value_;
    theta_.assign(theta.begin(), theta.end());
    gradient_.resize(theta.size());
    return value_ = laplace.log_density(theta_, gradient_);
  }

  double log_density(std::span<const double> theta, std::span<double> gradient) override {
    move_to(theta);
    std::ranges::copy(gradient_, gradient.begin());
    return value_;
  }

  Laplace laplace;

 private:
  std::vector<double> theta_;
  std::vector<double> gradient_;
  double value_ = 0;
};

// Gelfand and Dey's estimate, against the draws' own normal approximation cut to its central 80%.
double reciprocal_evidence(const Matrix& thetas, const std::vector<NutsStats>& stats,
                           const Maximum& mode) {
  const auto size = static_cast<double>(thetas.rows());
  if (size == 0) return mode.value;
  const Cloud cloud(thetas, Vector::Zero(thetas.cols()));
  const Frame frame(cloud.mean(), cloud.covariance() + 1e-3 * mode.covariance());
  const double radius_squared = size + 0.8 * std::sqrt(2 * size);
  std::vector<double> ratios;
  Vector w(frame.size());
  for (Eigen::Index draw = 0; draw < thetas.cols(); ++draw) {
    frame.whiten(as_span(thetas.col(draw)), as_span(w));
    if (w.squaredNorm() < radius_squared)
      ratios.push_back(-0.5 * (w.squaredNorm() + size * kLogTwoPi) - frame.log_volume -
                       stats[draw].lp);
  }
  return std::log(static_cast<double>(thetas.cols()) * gamma_cdf(radius_squared / 2, size / 2)) -
         log_sum_exp(ratios);
}

}  // namespace

void sample_marginal(Job& job, std::span<const Mode> modes, Recorder& recorder) {
  const Maximum& mode = modes[0].peak;
  const FitOptions& options = job.options;
  const Frame frame(mode.point, mode.covariance());
  NutsOptions nuts;
  nuts.draws = options.draws;
  nuts.warmup = options.warmup.value_or(150 + 15 * std::min(frame.size(), 16));
  nuts.target_accept = options.target_accept;
  nuts.max_depth = options.max_depth;
  nuts.step_size = options.step_size;

  Matrix thetas(frame.size(), static_cast<Eigen::Index>(options.chains) * options.draws);
  job.progress.begin("Sampling",
                     static_cast<std::int64_t>(options.chains) * (nuts.warmup + nuts.draws));
  job.progress.run(options.chains, job.threads, [&](std::int64_t chain, int) {
    Random random(options.run.seed, chain);
    MarginalDensity density(job, job.threads);
    ConditionalGaussian& gaussian = density.laplace.finder.hessian.gaussian();
    Vector noise(gaussian.noise_size());
    Vector x(job.problem.structure.size());
    const auto observe = [&](int draw, std::span<const double> theta, NutsStats stats) {
      stats.lp = density.move_to(theta);
      if (!std::isfinite(stats.lp))
        throw FitError("The Laplace approximation failed at a draw. Use the default, exact=True.");
      random.fill_normal(as_span(noise));
      gaussian.draw(as_span(noise), as_span(x));
      x += density.laplace.mode().x + density.laplace.shift();
      recorder.record(static_cast<int>(chain), draw, as_const_vector(theta), x, stats);
      thetas.col(chain * options.draws + draw) = as_const_vector(theta);
    };
    if (frame.size() == 0) {
      for (int draw = 0; draw < options.draws; ++draw, job.progress.advance())
        observe(draw, {}, {.acceptance_rate = 1});
      return;
    }
    Vector theta(frame.size());
    random.fill_normal(as_span(theta));
    theta = frame.theta(theta);
    if (!std::isfinite(density.move_to(as_span(theta)))) theta = mode.point;
    const Metric metric =
        run_chain(density, as_span(theta), Metric(frame.size(), as_span(frame.covariance)), nuts,
                  random, job.progress, observe);
    if (chain == 0) job.fit.pilot.inverse_metric = metric.inverse();
  });
  recorder.summarise();
  job.fit.log_evidence = reciprocal_evidence(thetas, job.fit.stats, mode);
  record_masses(job, modes);

  if (const auto count = std::ranges::count_if(job.fit.stats, &NutsStats::diverging); count > 0) {
    job.note(text(count,
                  " transitions diverged, so the draws may be biased. Raise target_accept, or use "
                  "the default, exact=True."));
  }
  if (const auto count = std::ranges::count_if(job.fit.stats, &NutsStats::reached_max_treedepth);
      count > 0) {
    job.note(text(count, " transitions stopped at max_depth, which slows mixing."), false);
  }
}

}  // namespace filbert
