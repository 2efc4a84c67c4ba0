#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "filbert/errors.h"
#include "inference/results/recorder.h"
#include "inference/surrogate/frame.h"
#include "support/parallel.h"

// Draws for a fit without chains: x is Gaussian at each of the fit's design points.

namespace filbert {
namespace {

// Apart from the streams that chains and predictions use.
constexpr std::uint64_t kFirstStream = 1ULL << 40U;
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

// Moves draws onto the fit's own means, which have no sampling error.
void centre_on(const std::vector<double>& means, std::vector<double>& draws) {
  if (draws.size() <= means.size() || means.empty()) return;
  Eigen::Map<Matrix> by_draw(draws.data(), std::ssize(means),
                             std::ssize(draws) / std::ssize(means));
  Vector error = Vector::Zero(by_draw.rows());
  for (Eigen::Index draw = 0; draw < by_draw.cols(); ++draw)
    error += by_draw.col(draw) - as_const_vector(means);
  by_draw.colwise() -= error / static_cast<double>(by_draw.cols());
}

// The Gaussian's coefficients take theta as known. This map of their normals gives them the
// covariance that maximum likelihood reports instead.
Matrix noise_for_covariance(const Laplace& laplace, const Fit& fit) {
  const Design::Structure& structure = laplace.problem.structure;
  const auto size = structure.fixed_values.size();
  const Matrix working = structure.to_working(
      Matrix(structure.to_working(Eigen::Map<const Matrix>(fit.covariance.data(), size, size))
                 .transpose()));
  DenseCholesky wanted;
  DenseCholesky given;
  if (!wanted.factorize(working) ||
      !given.factorize(laplace.finder.hessian.coefficient_covariance()) ||
      !given.factorize(given.inverse())) {
    return Matrix::Identity(working.rows(), working.rows());
  }
  return times(Matrix(given.lower().transpose()), wanted.lower());
}

}  // namespace

Draws make_draws(const Model& model, const Fit& fit, const FitOptions& options) {
  const Problem& problem = model.problem();
  const Design::Structure& structure = problem.structure;
  const Approximation& approximation = fit.approximation;
  if (approximation.weights.empty() || options.draws < 1) {
    throw InputError(
        "Draws are made on demand only for a fit without chains, and at least one must be asked "
        "for.");
  }
  Draws draws;
  allocate_draws(structure, options, 1, draws);

  const int hypers = problem.hyper.size();
  const Matrix points = Eigen::Map<const Matrix>(approximation.points.data(), hypers,
                                                 std::ssize(approximation.weights));
  Matrix thetas = points.col(0).replicate(1, draws.count);
  if (!approximation.samples.empty()) {
    const Eigen::Map<const Matrix> samples(approximation.samples.data(), hypers,
                                           std::ssize(approximation.samples) / hypers);
    Random random(options.run.seed, kFirstStream);
    for (Eigen::Index draw = 0; draw < draws.count; ++draw) {
      // Evenly spread samples, shuffled as they are placed.
      const auto place =
          static_cast<Eigen::Index>(random.uniform() * static_cast<double>(draw + 1));
      thetas.col(draw) = thetas.col(place);
      thetas.col(place) = samples.col(draw * samples.cols() / draws.count);
    }
  }
  const auto shares =
      share_out(thetas, points, approximation.weights,
                Eigen::Map<const Matrix>(fit.pilot.covariance.data(), hypers, hypers));

  const int threads = resolve_threads(options.run.threads);
  Progress progress(options.run.progress);
  progress.begin("Drawing", draws.count);
  progress.run(points.cols(), threads, [&](std::int64_t point, int) {
    if (shares[point].empty()) return;
    Laplace laplace(problem, options.newton, threads, &progress);
    const bool held = fit.method == Method::kMl && !fit.reml;
    if (fit.method == Method::kMl)
      laplace.treat_coefficients(held ? Treatment::kAdjusted : Treatment::kRestricted);
    Vector x(structure.size());
    const Vector working = structure.to_working(as_const_vector(approximation.coefficients));
    laplace.finder.hold_coefficients(working);
    if (std::ssize(approximation.latent) == structure.latent_size()) {
      x << as_const_vector(approximation.latent), working;
      laplace.finder.start_from(x);
    }
    if (!std::isfinite(laplace.log_marginal(as_span(points.col(point)))))
      throw FitError(
          "No draws can be made: the model cannot be evaluated at the fitted hyperparameters.");

    ConditionalGaussian& gaussian = laplace.finder.hessian.gaussian();
    const Matrix widening = held ? noise_for_covariance(laplace, fit) : Matrix();
    const Vector mean = laplace.mode().x + (held ? 0 : 1) * laplace.shift();
    Random random(options.run.seed, kFirstStream + 1 + point);
    Matrix noise;
    Matrix drawn;
    std::vector<double> parameters(structure.parameters.size());
    for (std::span<const int> rest = shares[point]; !rest.empty();
         rest = rest.subspan(noise.cols())) {
      noise.resize(gaussian.noise_size(), std::min(std::ssize(rest), kDrawsAtOnce));
      random.fill_normal(as_span(noise));
      auto of_coefficients = noise.middleRows(structure.latent_size(), widening.rows());
      of_coefficients = times(widening, Matrix(of_coefficients));
      gaussian.draw_columns(noise, drawn);
      for (Eigen::Index k = 0; k < drawn.cols(); ++k) {
        x = mean + drawn.col(k);
        problem.hyper.constrain(as_span(thetas.col(rest[k])), parameters);
        store_draw(structure, 0, rest[k], parameters, x, draws);
      }
      progress.advance(drawn.cols());
    }
  });
  centre_on(approximation.coefficients, draws.coefficients);
  centre_on(approximation.latent, draws.latent);
  return draws;
}

}  // namespace filbert
