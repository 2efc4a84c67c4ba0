#include "inference/exact/station.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "filbert/errors.h"

namespace filbert {
namespace {

constexpr double kDifferenceInSds = 0.003;
constexpr double kLongestMove = 0.4;  // in theta

auto of_term(const Design::Structure& structure, int term) {
  return Eigen::seqN(structure.offsets[term].latent, structure.layout(term).size());
}

void require(bool possible) {
  if (!possible) throw FitError("The guide cannot be evaluated.");
}

}  // namespace

// Draws from the station's Gaussian, and the guide that they are held against.
struct Station::Trials {
  void move_to(const Vector& theta) { require(guide.move(as_span(theta), at, scratch)); }
  // Half the quadratic form of the guide's precision, with its product left in `pull`.
  double energy(const Vector& x) {
    at.multiply(x, pull);
    return x.dot(pull) / 2;
  }

  const Guide& guide;
  GuideGaussian& at;
  Matrix draws;
  Vector energies;  // at the station
  Vector pull;
  Vector scratch;
};

double Station::curb(double tolerance) { return tolerance / (kLongestMove * kLongestMove); }

Station::Station(const Problem& problem, const Guide& guide, const Frame& frame, Vector theta,
                 int trials, double tolerance, GuideGaussian& workspace, Random& random)
    : structure_(problem.structure), theta_(std::move(theta)) {
  Trials tried{guide, workspace, {}, {}, {}, {}};
  tried.move_to(theta_);
  require(workspace.solve());
  gaussian_ = workspace.hessian.take_gaussian();
  log_determinant_ = gaussian_->log_determinant();
  mean_ = workspace.mean;

  Matrix noise(gaussian_->noise_size(), trials + structure_.term_count());
  random.fill_normal(as_span(noise));
  gaussian_->draw_columns(noise, tried.draws);
  learn(kDifferenceInSds * frame.covariance.diagonal().cwiseSqrt(), tried);
  mismatch_.diagonal().array() += curb(tolerance);
  require(mismatch_.allFinite());

  // What is not linear shows most along the longest axis of its reach.
  const Spectrum spectrum(mismatch_);
  const Vector along = spectrum.vectors.col(0);
  const Vector reach = std::sqrt(tolerance / spectrum.values[0]) * along;
  const double found =
      std::max(variance_at(theta_ + reach, tried), variance_at(theta_ - reach, tried));
  require(std::isfinite(found));
  add_combinations(spectrum.values[0] * std::max(found / tolerance - 1, 0.0), along,
                   Matrix(along.transpose()), mismatch_);
}

// With v a draw and H its precision, a move changes the log weight by -v' dH v / 2, and stretching
// one term's part v_t of it by -v_t' H v. The stretches cancel what they can, by least squares.
void Station::learn(const Vector& steps, Trials& trials) {
  const int terms = structure_.term_count();
  const Matrix& draws = trials.draws;
  Matrix of_stretches(draws.cols(), terms);
  trials.energies.resize(draws.cols());
  for (Eigen::Index k = 0; k < draws.cols(); ++k) {
    trials.energies[k] = trials.energy(draws.col(k));
    for (int term = 0; term < terms; ++term) {
      const auto own = of_term(structure_, term);
      of_stretches(k, term) = draws(own, k).dot(trials.pull(own));
    }
  }

  Matrix of_moves(draws.cols(), theta_.size());
  mean_slopes_.resize(mean_.size(), theta_.size());
  for (Eigen::Index axis = 0; axis < theta_.size(); ++axis) {
    const double step = steps[axis];
    trials.move_to(theta_ + step * Vector::Unit(theta_.size(), axis));
    for (Eigen::Index k = 0; k < draws.cols(); ++k)
      of_moves(k, axis) = (trials.energy(draws.col(k)) - trials.energies[k]) / step;
    trials.at.multiply(mean_, trials.pull);
    mean_slopes_.col(axis) = (trials.at.right_side() - trials.pull) / step;
    gaussian_->solve(as_span(mean_slopes_.col(axis)));
  }

  of_moves.rowwise() -= of_moves.colwise().mean().eval();
  of_stretches.rowwise() -= of_stretches.colwise().mean().eval();
  Matrix gram = Matrix::Zero(terms, terms);
  add_inner_products(1, of_stretches, of_stretches, gram);
  stretches_.setZero(terms, theta_.size());
  add_inner_products(-1, of_stretches, of_moves, stretches_);
  DenseCholesky factor;
  require(factor.factorize(gram));
  stretches_ = times(factor.inverse(), stretches_);
  add_combinations(1, of_stretches, stretches_, of_moves);
  mismatch_.setZero(theta_.size(), theta_.size());
  add_inner_products(1.0 / static_cast<double>(draws.cols() - terms - 1), of_moves, of_moves,
                     mismatch_);
}

// Of the log ratio of the guide at theta to this station's Gaussian there.
double Station::variance_at(const Vector& theta, Trials& trials) const {
  Vector mean;
  Vector scales;
  move(theta, mean, scales);
  trials.move_to(theta);
  trials.at.multiply(mean, trials.pull);
  const Vector slope = trials.at.right_side() - trials.pull;
  Vector ratios = trials.energies;
  for (Eigen::Index k = 0; k < ratios.size(); ++k) {
    const Vector draw = scales.cwiseProduct(trials.draws.col(k));
    ratios[k] += draw.dot(slope) - trials.energy(draw);
  }
  return (ratios.array() - ratios.mean()).square().sum() / static_cast<double>(ratios.size() - 1);
}

double Station::move(const Vector& theta, Vector& mean, Vector& scales) const {
  const Vector along = theta - theta_;
  mean = mean_;
  add_combinations(1, mean_slopes_, along, mean);
  scales.setOnes(mean.size());
  double log_determinant = log_determinant_;
  for (int term = 0; term < structure_.term_count(); ++term) {
    const double log_scale = stretches_.row(term).dot(along);
    const TermLayout& layout = structure_.layout(term);
    scales(of_term(structure_, term)).setConstant(std::exp(log_scale));
    log_determinant -= 2 * (layout.size() - layout.constraints.rows) * log_scale;
  }
  return log_determinant;
}

}  // namespace filbert
