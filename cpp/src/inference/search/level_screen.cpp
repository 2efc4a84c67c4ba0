#include "inference/search/level_screen.h"

#include <algorithm>
#include <cmath>

namespace filbert {
namespace {

// In a family that is not Gaussian, a few far levels resist shrinking less than their Gaussians
// say. So on the way down no level may pull back by more than this many squared sds.
constexpr double kMostPull = 4;
// Rounding can leave nothing of a variance that is nearly all the coefficients'.
constexpr double kLeastOwnVariance = 1e-12;

}  // namespace

LevelScreen::LevelScreen(Laplace& laplace, int parameter) {
  const Design::Structure& structure = laplace.problem.structure;
  const int term = structure.term_of(parameter);
  const int components = structure.layout(term).components;
  const int first = structure.offsets[term].latent + structure.parameters[parameter].component;
  const int levels = structure.layout(term).size() / components;
  const auto elements = Eigen::seqN(first, levels, components);

  Matrix cross(structure.latent_size(), structure.fixed.size());
  Matrix corner(cross.cols(), cross.cols());
  laplace.finder.hessian.gaussian().border_covariance(as_span(cross), as_span(corner));
  shift_slopes_ = cross(elements, Eigen::indexing::all);
  if (DenseCholesky root; root.factorize(corner)) {
    root.whiten_columns(shift_slopes_);
  } else {
    shift_slopes_.setZero();
  }

  const LatentPrior& prior = laplace.finder.prior;
  const bool held = laplace.treatment().in_determinant == Border::kHeld;
  precisions_.resize(levels);
  shifts_.resize(levels);
  for (int level = 0; level < levels; ++level) {
    const int element = first + level * components;
    const int diagonal = structure.prior_pattern.starts[element + 1] - 1;
    const double sd =
        components == 1 ? 1 / std::sqrt(prior.values()[diagonal]) : prior.parameters()[parameter];
    const double whole = laplace.finder.hessian.covariance()[structure.prior_slots[diagonal]];
    const double shared = held ? 0 : shift_slopes_.row(level).squaredNorm();
    const double variance = std::max(whole - shared, kLeastOwnVariance * whole);
    precisions_[level] = std::max(sd * sd / variance - 1, 0.0);
    shifts_[level] = (laplace.mode().x[element] - prior.mean()[element]) * sd / variance;
    shift_slopes_.row(level) *= sd / variance;
  }
}

double LevelScreen::slope(double change) const {
  const double variance = std::exp(2 * change);
  const Eigen::ArrayXd share = 1 / (1 + variance * precisions_);
  // The new prior multiplies the posterior by exp(gain * shift^2 / 2) for each level.
  const Vector gains = variance * share - 1 / (1 + precisions_);
  const Matrix gained = gains.asDiagonal() * shift_slopes_;
  Matrix precision = Matrix::Identity(gained.cols(), gained.cols());
  add_inner_products(-1, gained, shift_slopes_, precision);
  Vector shifts = shifts_;
  if (DenseCholesky factor; factor.factorize(precision)) {
    Vector move = Vector::Zero(gained.cols());
    add_inner_products(1, gained, shifts_, move);
    factor.solve(move);
    add_combinations(1, shift_slopes_, move, shifts);
  }
  const Eigen::ArrayXd pulls = variance * (shifts.array() * share).square();
  return (change < 0 ? pulls.min(kMostPull).sum() : pulls.sum()) - (1 - share).sum();
}

}  // namespace filbert
