#include "inference/prior/coefficient_draws.h"

#include <cmath>

#include "filbert/errors.h"
#include "latent/stacking.h"
#include "support/special.h"

namespace filbert {
namespace {

// Between fixed cuts, a gap follows from the others: less than this share of it is its own.
constexpr double kDependentGap = 1e-7;

// The normal density over its distribution function.
Vector inverse_mills(const Vector& t) {
  return t.unaryExpr(
      [](double x) { return std::exp(-(x * x + kLogTwoPi) / 2 - normal_log_cdf(x)); });
}

// A standard normal given that it is above `floor`. The far tail is by Marsaglia's method.
double normal_above(double floor, Random& random) {
  if (floor < 1) return -normal_quantile(random.uniform() * normal_cdf(-floor));
  while (true) {
    const double x = std::sqrt(floor * floor - 2 * std::log(random.uniform()));
    if (random.uniform() * x <= floor) return x;
  }
}

[[noreturn]] void refuse_cuts() {
  throw InputError(
      "The priors of the cuts give next to no probability to their being in order, so they cannot "
      "be drawn from.");
}

}  // namespace

CoefficientDrawer::CoefficientDrawer(const Problem& problem) : mean_(problem.coefficients.mean) {
  const Design::Structure& structure = problem.structure;
  if (!root_.factorize(problem.coefficients.precision))
    throw InputError("The prior of the coefficients is too wide to draw from. Use firmer priors.");
  Vector means(structure.fixed_values.size());
  structure.report_coefficients(as_span(mean_), as_span(means));
  std::vector<int> later;
  for (const auto& [first, count] : cut_columns(structure.spec)) {
    for (int k = 1; k < count; ++k) later.push_back(first + k);
  }
  gap_means_.resize(std::ssize(later));
  gaps_.resize(mean_.size(), std::ssize(later));
  for (Eigen::Index k = 0; const int cut : later) {
    gap_means_[k] = means[cut] - means[cut - 1];
    gaps_.col(k) = structure.to_coefficients.row(cut) - structure.to_coefficients.row(cut - 1);
    root_.forward(gaps_.col(k++));
  }
  choose_axes();
  find_shifts();
}

// Gram and Schmidt's, over the gaps that are independent.
void CoefficientDrawer::choose_axes() {
  axes_.setZero(gaps_.rows(), gaps_.cols());
  coupling_.setZero(gaps_.cols(), gaps_.cols());
  floors_.resize(gaps_.cols());
  Eigen::Index count = 0;
  for (Eigen::Index k = 0; k < gaps_.cols(); ++k) {
    Vector own = gaps_.col(k);
    Vector along = Vector::Zero(gaps_.cols());
    for (Eigen::Index j = 0; j < count; ++j) {
      along[j] = axes_.col(j).dot(own);
      own -= along[j] * axes_.col(j);
    }
    const double length = own.norm();
    if (length <= kDependentGap * gaps_.col(k).norm()) continue;
    axes_.col(count) = own / length;
    coupling_.row(count) = along / length;
    floors_[count++] = -gap_means_[k] / length;
  }
  axes_.conservativeResize(Eigen::NoChange, count);
  coupling_.conservativeResize(count, count);
  floors_.conservativeResize(count);
}

// With C the coupling, the log weight is the sum of s^2 / 2 - s z + log Phi(t), for shifts s and
// t = s + C z - floors. At its saddle point, with r the inverse Mills ratio of t, s = C' r and
// z = s + r. Newton's method finds that t.
void CoefficientDrawer::find_shifts() {
  const Eigen::Index size = floors_.size();
  if (size == 0) return;
  constexpr int kMostShiftSteps = 200;
  constexpr double kShiftTolerance = 1e-9;  // the bound on the weights holds only at the saddle
  const Matrix transposed = coupling_.transpose();
  const Matrix links = coupling_ + transposed + times(coupling_, transposed);
  const auto misfit = [&](const Vector& t) -> Vector {
    return t + floors_ - times(links, inverse_mills(t));
  };
  Vector t = Vector::Zero(size);
  for (int iteration = 0; misfit(t).norm() > kShiftTolerance * (1 + floors_.norm()); ++iteration) {
    const Vector r = inverse_mills(t);
    const Vector error = misfit(t);
    const Vector scales = r.cwiseProduct(t + r).cwiseMax(0).cwiseSqrt();
    DenseCholesky system;
    if (iteration == kMostShiftSteps ||
        !system.factorize(Matrix::Identity(size, size) +
                          scales.asDiagonal() * links * scales.asDiagonal())) {
      refuse_cuts();
    }
    Vector scaled = scales.cwiseProduct(error);
    system.solve(scaled);
    Vector step = times(links, scales.cwiseProduct(scaled)) - error;
    while (misfit(t + step).norm() > error.norm()) step /= 2;
    t += step;
  }
  const Vector r = inverse_mills(t);
  shifts_ = times(transposed, r);
  log_bound_ = -shifts_.dot(shifts_ / 2 + r);
  for (const double own : t) log_bound_ += normal_log_cdf(own);
}

bool CoefficientDrawer::propose(Random& random, Vector& z) const {
  double log_weight = 0;
  for (Eigen::Index k = 0; k < z.size(); ++k) {
    const double floor = floors_[k] - coupling_.row(k).head(k).dot(z.head(k)) - shifts_[k];
    z[k] = shifts_[k] + normal_above(floor, random);
    log_weight += shifts_[k] * (shifts_[k] / 2 - z[k]) + normal_log_cdf(-floor);
  }
  return std::log(random.uniform()) < log_weight - log_bound_;
}

Vector CoefficientDrawer::draw(Random& random, Progress& progress) const {
  constexpr int kMostProposals = 1000000;  // only fixed cuts can make most of them fail
  Vector z(floors_.size());
  Vector noise(mean_.size());
  for (int proposal = 0; proposal < kMostProposals; ++proposal) {
    progress.advance(0);
    if (!propose(random, z)) continue;
    random.fill_normal(as_span(noise));
    for (Eigen::Index k = 0; k < z.size(); ++k)
      noise += (z[k] - axes_.col(k).dot(noise)) * axes_.col(k);
    bool increasing = true;
    for (Eigen::Index k = 0; k < gaps_.cols(); ++k)
      increasing = increasing && gap_means_[k] + gaps_.col(k).dot(noise) > 0;
    if (!increasing) continue;
    root_.backward(noise);
    return mean_ + noise;
  }
  refuse_cuts();
}

}  // namespace filbert
