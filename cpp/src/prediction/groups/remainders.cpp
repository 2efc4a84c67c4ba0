#include "prediction/groups/remainders.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "latent/slices.h"
#include "support/progress.h"

namespace filbert {
namespace {

constexpr int kPairsAtOnce = 8;

// Adds one factor's remainders (group, draw) for some moves of the predictors (row, draw).
void add_remainders(const Laplace& laplace, int index, std::span<const int> groups,
                    const Matrix& moves, const Matrix& quadratics, Matrix& sums) {
  const FactorRows& factor = laplace.problem.layout.factors[index];
  const int predictors = factor.traits().predictors;
  if (predictors == 0 || factor.traits().quadratic) return;
  const std::vector<double>& weights = laplace.problem.observed.factors[index].weights;
  const auto parameters = laplace.finder.prior.family_parameters();
  const Matrix etas = moves.colwise() + laplace.mode().eta;
  for (int first = 0; first < factor.count; first += kFamilyBlock) {
    const int count = std::min(kFamilyBlock, factor.count - first);
    std::vector<int> observations(count);
    std::iota(observations.begin(), observations.end(), first);
    const Slices slices(laplace.problem, index, observations);
    const auto kernels_at = [&](std::span<const double> eta) {
      std::array<double, kFamilyBlock> values;
      slices.kernel_at(factor.columns(eta, first, count), parameters,
                       std::span(values).first(count));
      return values;
    };
    const auto at_mode = kernels_at(as_span(laplace.mode().eta));
    for (Eigen::Index draw = 0; draw < moves.cols(); ++draw) {
      const auto moved = kernels_at(as_span(etas.col(draw)));
      for (int i = 0; i < count; ++i) {
        const int row = first + i;
        const int group = groups[factor.first_response + row];
        if (group < 0 || weights[row] == 0) continue;
        sums(group, draw) += weights[row] * (moved[i] - at_mode[i]);
        for (int k = 0; k < predictors; ++k)
          sums(group, draw) -= quadratics(factor.first_row + k * factor.count + row, draw);
      }
    }
  }
}

}  // namespace

Remainders sample_remainders(Laplace& laplace, std::span<const int> groups, int group_count,
                             int pairs, Random& random) {
  const Problem& problem = laplace.problem;
  // A stratum's conditional likelihood is no sum over its rows.
  if (problem.quadratic() || problem.observed.totals)
    return {Vector::Ones(group_count), Vector::Ones(group_count)};
  ConditionalGaussian& gaussian = laplace.finder.hessian.gaussian();
  Remainders result{Vector::Zero(group_count), Vector::Zero(group_count)};
  Vector noise(gaussian.noise_size());
  Vector x(problem.structure.size());
  for (int done = 0; done < pairs; done += kPairsAtOnce) {
    if (Progress* progress = Progress::of_this_thread()) progress->advance(0);
    Matrix moves = Matrix::Zero(problem.layout.rows, 2L * std::min(kPairsAtOnce, pairs - done));
    Matrix quadratics(moves.rows(), moves.cols());
    for (Eigen::Index draw = 0; draw < moves.cols(); ++draw) {
      if (draw % 2 == 0) {
        random.fill_normal(as_span(noise));
        gaussian.draw(as_span(noise), as_span(x));
        laplace.finder.prior.row_map().add_product(as_span(x), as_span(moves.col(draw)), 1);
      } else {
        moves.col(draw) = -moves.col(draw - 1);
      }
      quadratics.col(draw) = moves.col(draw).cwiseProduct(
          laplace.mode().first + problem.layout.times(laplace.mode().second, moves.col(draw)) / 2);
    }
    Matrix sums = Matrix::Zero(group_count, moves.cols());
    for (int factor = 0; factor < std::ssize(problem.layout.factors); ++factor)
      add_remainders(laplace, factor, groups, moves, quadratics, sums);
    // A draw outside the family's domain, as with cuts out of order, has no likelihood.
    sums = sums.unaryExpr([](double sum) { return std::isnan(sum) ? 0 : std::exp(sum); });
    result.mean += sums.rowwise().sum() / (2.0 * pairs);
    result.mean_square += sums.rowwise().squaredNorm() / (2.0 * pairs);
  }
  return result;
}

}  // namespace filbert
