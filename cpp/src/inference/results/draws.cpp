#include "inference/results/draws.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "filbert/errors.h"
#include "inference/results/recorder.h"
#include "inference/surrogate/frame.h"
#include "support/parallel.h"

namespace filbert {
namespace {

// A sweep over the factor takes four vectors in little more time than one.
constexpr std::ptrdiff_t kDrawsAtOnce = 16;

// For each design point, the draws that it makes. Each gets its share, of those whose theta is
// nearest.
std::vector<std::vector<int>> share_out(const Matrix& thetas, const Matrix& points,
                                        const std::vector<double>& weights,
                                        const Matrix& covariance) {
  std::vector<std::size_t> quotas(weights.size());
  for (const int point : systematic_indices(weights, static_cast<int>(thetas.cols())))
    ++quotas[point];
  const Matrix whitening =
      weights.size() > 1 ? Frame(points.col(0), covariance).whitening : Matrix(0, thetas.rows());
  const Matrix whitened_points = times(whitening, points);
  const Matrix whitened = times(whitening, thetas);
  std::vector<std::vector<int>> shares(weights.size());
  for (int draw = 0; draw < thetas.cols(); ++draw) {
    std::pair nearest{std::numeric_limits<double>::infinity(), 0};
    for (int point = 0; point < points.cols(); ++point) {
      if (shares[point].size() < quotas[point])
        nearest = std::min(
            nearest, {(whitened_points.col(point) - whitened.col(draw)).squaredNorm(), point});
    }
    shares[nearest.second].push_back(draw);
  }
  return shares;
}

void centre_on(std::span<const double> means, std::vector<double>& draws) {
  if (draws.size() <= means.size() || means.empty()) return;
  Eigen::Map<Matrix> by_draw(draws.data(), std::ssize(means),
                             std::ssize(draws) / std::ssize(means));
  Vector error = Vector::Zero(by_draw.rows());
  for (Eigen::Index draw = 0; draw < by_draw.cols(); ++draw)
    error += by_draw.col(draw) - as_const_vector(means);
  by_draw.colwise() -= error / static_cast<double>(by_draw.cols());
}

// The map of the Gaussian's normals for the coefficients that makes those `root` times them.
Matrix noise_for_root(const Laplace& laplace, const Matrix& root) {
  if (root.size() == 0) return {};
  DenseCholesky given;
  if (!given.factorize(laplace.finder.hessian.coefficient_covariance()) ||
      !given.factorize(given.inverse())) {
    return Matrix::Identity(root.rows(), root.rows());
  }
  return times(Matrix(given.lower().transpose()), root);
}

void visit_point(const DrawPlan& plan, Eigen::Index point, Laplace& laplace) {
  const Design::Structure& structure = laplace.problem.structure;
  laplace.treat_coefficients(plan.treatment);
  laplace.finder.hold_coefficients(plan.coefficients.col(point));
  if (!plan.starts.empty()) {
    laplace.finder.start_from(as_const_vector(plan.starts[point]));
  } else if (plan.latent.size() == structure.latent_size()) {
    Vector x(structure.size());
    x << plan.latent, plan.coefficients.col(point);
    laplace.finder.start_from(x);
  }
  if (std::isfinite(laplace.log_marginal(as_span(plan.points.col(point))))) return;
  if (plan.fallback.size() == 0 || !std::isfinite(laplace.log_marginal(as_span(plan.fallback)))) {
    throw FitError(
        "No draws can be made: the model cannot be evaluated at the fitted hyperparameters.");
  }
}

}  // namespace

Matrix working_covariance(const Design::Structure& structure, std::span<const double> reported) {
  const auto size = structure.fixed_values.size();
  const Matrix half = structure.to_working(Eigen::Map<const Matrix>(reported.data(), size, size));
  return structure.to_working(Matrix(half.transpose()));
}

DrawPlan plan_from_design(const Problem& problem, const Fit& fit, const FitOptions& options) {
  const Approximation& approximation = fit.approximation;
  const int hypers = problem.hyper.size();
  DrawPlan plan;
  plan.points = Eigen::Map<const Matrix>(approximation.points.data(), hypers,
                                         std::ssize(approximation.weights));
  plan.coefficients = problem.structure.to_working(as_const_vector(approximation.coefficients))
                          .replicate(1, plan.points.cols());
  plan.latent = as_const_vector(approximation.latent);
  const std::size_t size = problem.structure.size();
  for (const std::size_t mode : approximation.point_modes) {
    if (mode >= approximation.modes.size() / std::max<std::size_t>(size, 1))
      throw InputError("This fit is not of this model.");
    plan.starts.push_back(std::span(approximation.modes).subspan(mode * size, size));
  }
  Matrix& thetas = plan.thetas = plan.points.col(0).replicate(1, options.draws);
  if (!approximation.samples.empty()) {
    const Eigen::Map<const Matrix> samples(approximation.samples.data(), hypers,
                                           std::ssize(approximation.samples) / hypers);
    Random random(options.run.seed, kFirstDrawStream);
    for (Eigen::Index draw = 0; draw < options.draws; ++draw) {
      // Evenly spread samples, shuffled as they are placed.
      const auto place =
          static_cast<Eigen::Index>(random.uniform() * static_cast<double>(draw + 1));
      thetas.col(draw) = thetas.col(place);
      thetas.col(place) = samples.col(draw * samples.cols() / options.draws);
    }
  }
  plan.shares = share_out(thetas, plan.points, approximation.weights,
                          Eigen::Map<const Matrix>(fit.pilot.covariance.data(), hypers, hypers));
  return plan;
}

Draws draw_by_plan(const Problem& problem, const Fit& fit, const DrawPlan& plan,
                   const FitOptions& options, Progress& progress) {
  const Design::Structure& structure = problem.structure;
  Draws draws;
  allocate_draws(structure, options, 1, draws);
  const bool keeps_means = plan.centre == DrawPlan::Centre::kMeans && !draws.latent.empty();
  Matrix means(keeps_means ? structure.latent_size() : 0, plan.points.cols());
  Vector kept = Vector::Zero(plan.points.cols());

  const int threads = resolve_threads(options.run.threads);
  progress.begin("Drawing", draws.count);
  progress.run(plan.points.cols(), threads, [&](std::int64_t point, int) {
    means.col(point).setZero();
    if (plan.shares[point].empty()) return;
    Laplace laplace(problem, options.newton, threads, &progress);
    visit_point(plan, point, laplace);
    ConditionalGaussian& gaussian = laplace.finder.hessian.gaussian();
    const Matrix widening = noise_for_root(laplace, plan.root);
    const Vector mean = laplace.mode().x + (plan.at_modes ? 0 : 1) * laplace.shift();
    means.col(point) = mean.head(means.rows());

    Random random(options.run.seed, kFirstDrawStream + 1 + point);
    Matrix noise;
    Matrix drawn;
    Vector x;
    std::vector<double> parameters(structure.parameters.size());
    for (std::span<const int> rest = plan.shares[point]; !rest.empty();
         rest = rest.subspan(noise.cols())) {
      noise.resize(gaussian.noise_size(), std::min(std::ssize(rest), kDrawsAtOnce));
      random.fill_normal(as_span(noise));
      auto of_coefficients = noise.middleRows(structure.latent_size(), widening.rows());
      for (Eigen::Index k = 0; plan.multipliers.size() > 0 && k < noise.cols(); ++k)
        of_coefficients.col(k).array() *= plan.multipliers.col(rest[k]).array();
      of_coefficients = times(widening, Matrix(of_coefficients));
      gaussian.draw_columns(noise, drawn);
      for (Eigen::Index k = 0; k < drawn.cols(); ++k) {
        x = mean + drawn.col(k);
        problem.hyper.constrain(as_span(plan.thetas.col(rest[k])), parameters);
        problem.hyper.turn_towards(fit.approximation.parameters, parameters);
        store_draw(structure, 0, rest[k], parameters, x, draws);
        if (rest[k] % draws.thinning == 0) ++kept[point];
      }
      progress.advance(drawn.cols());
    }
  });
  if (plan.centre == DrawPlan::Centre::kNone) return draws;
  centre_on(fit.approximation.coefficients, draws.coefficients);
  const Vector latent = keeps_means ? Vector(times(means, kept) / kept.sum()) : plan.latent;
  centre_on(as_span(latent), draws.latent);
  return draws;
}

}  // namespace filbert
