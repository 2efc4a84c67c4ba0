#include "latent/laplace.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "filbert/errors.h"
#include "support/parallel.h"
#include "support/text.h"

namespace filbert {

Laplace::Laplace(const Problem& problem, NewtonOptions options, int threads, Progress* progress)
    : problem(problem),
      finder(problem, options, threads, progress),
      threads_(threads),
      shift_(Vector::Zero(problem.structure.size())),
      values_adjoint_(problem.structure.prior_pattern.entries()) {
  if (!(options.tolerance > 0 && options.tolerance < 1) || options.max_iterations < 1) {
    throw InputError("newton_tol must be between 0 and 1, and newton_max_iter at least 1.");
  }
  if (!finder.summed) keep_rows();
}

void Laplace::keep_rows() {
  if (finder.summed) finder.keep_rows();
  row_shifts_.setZero(problem.structure.rows());
  tilts_.setZero(problem.structure.rows());
  row_variances_.setZero(problem.layout.packed);
}

void Laplace::treat_coefficients(Treatment treatment) {
  treatment_ = treatment;
  const Vector* anchor = anchor_ ? &*anchor_ : nullptr;
  // Held coefficients need not be at a mode, so a determinant over them always has the anchor.
  if (treatment.in_mode == Border::kHeld)
    anchor = treatment.in_determinant == Border::kFree ? &problem.coefficients.level : nullptr;
  finder.prior.use_coefficient_prior(treatment.has_prior, anchor);
  finder.forget_factor();
}

void Laplace::anchor_noise(const Vector& working) {
  anchor_ = working;
  treat_coefficients(treatment_);
}

void Laplace::find_shift() {
  finder.hessian.invert(treatment_.in_determinant);
  if (finder.summed) return;
  // Where nothing is integrated out, the rows have no variances to pass over.
  if (problem.structure.latent_size() == 0 && treatment_.in_determinant == Border::kHeld) {
    for (Vector* zero : {&row_variances_, &tilts_, &shift_, &row_shifts_}) zero->setZero();
    if (problem.quadratic() || treatment_.in_mode == Border::kHeld) return;
  } else {
    if (!problem.exact_rows) finder.hessian.row_variances(as_span(row_variances_));
    if (problem.quadratic()) return;
    finder.contract_third(row_variances_, tilts_);
    by_row_ = 0.5 * tilts_;
    finder.prior.row_map().transposed_product(as_span(by_row_), as_span(shift_));
  }
  // With the last, untaken Newton step in it, the shift also takes the mode's error out of
  // gradients.
  shift_ += mode().gradient;
  finder.hessian.gaussian().solve(as_span(shift_), treatment_.in_mode);
  row_shifts_.setZero();
  finder.prior.row_map().add_product(as_span(shift_), as_span(row_shifts_), threads_);
  if (problem.structure.latent_size() > 0) refine_shift();
}

// The mode moves by the true curvature, even where H holds only a close stand-in for it.
void Laplace::refine_shift() {
  if (!finder.likelihood.missed_curvature(as_span(mode().eta), row_shifts_, missed_)) return;
  Vector more(shift_.size());
  finder.prior.row_map().transposed_product(as_span(missed_), as_span(more));
  finder.hessian.gaussian().solve(as_span(more), treatment_.in_mode);
  shift_ += more;
  finder.prior.row_map().add_product(as_span(more), as_span(row_shifts_), threads_);
}

// For a parameter of Q the slope is -tr((S + r r' + 2 s r') dQ) / 2; for one of mu, (r + s)' Q dmu.
void Laplace::add_gradient_of_prior_terms(std::span<double> gradient) {
  const SparseMatrix& pattern = problem.structure.prior_pattern;
  const auto& slots = problem.structure.prior_slots;
  const auto covariance = finder.hessian.covariance();
  Vector& r = centred_ = mode().x - finder.prior.mean();
  for (int i = 0; i < pattern.rows; ++i) {
    for (int at = pattern.starts[i]; at < pattern.starts[i + 1]; ++at) {
      const int j = pattern.indices[at];
      values_adjoint_[at] = -(covariance[slots[at]] + (r[i] + shift_[i]) * r[j] + r[i] * shift_[j]);
    }
    values_adjoint_[pattern.starts[i + 1] - 1] /= 2;  // the others stand for two entries each
  }
  r += shift_;
  finder.prior.multiply(r, mean_adjoint_);
  finder.prior.pullback(values_adjoint_, as_span(mean_adjoint_), gradient);
}

void Laplace::add_gradient_of_family(std::span<double> gradient) {
  const auto parameters = finder.prior.family_parameters();
  if (const Hessian& hessian = finder.hessian; finder.summed) {
    return finder.summed->add_slopes(mode().x, parameters, hessian.covariance(),
                                     hessian.cross_covariance(), hessian.coefficient_covariance(),
                                     gradient);
  }
  finder.likelihood.add_slopes(as_span(mode().eta), parameters, as_span(row_shifts_),
                               as_span(row_variances_), gradient);
}

double Laplace::evaluate(std::span<const double> theta, std::span<double> gradient,
                         bool with_prior) {
  constexpr double kImpossible = -std::numeric_limits<double>::infinity();
  ++evaluations;
  std::ranges::fill(gradient, 0.0);
  LatentPrior& prior = finder.prior;
  const bool all_held =
      treatment_.in_mode == Border::kHeld && treatment_.in_determinant == Border::kHeld;
  if (!prior.move_to(theta) ||
      !finder.find(treatment_.in_mode, all_held ? Border::kHeld : Border::kFree))
    return kImpossible;
  find_shift();

  natural_gradient_.setZero(gradient.empty() ? 0 : std::ssize(prior.parameters()));
  const auto natural = as_span(natural_gradient_);
  double value = 0.5 * prior.log_determinant(natural);
  natural_gradient_ *= 0.5;
  const auto of_family = natural.empty() ? natural : problem.of_family(natural);
  value += mode().value + finder.likelihood.constant(prior.family_parameters(), of_family) -
           0.5 * finder.hessian.gaussian().log_determinant(treatment_.in_determinant);
  // What the last, untaken Newton step would change: the start no longer shows in the value.
  value += shift_.dot(mode().gradient);
  if (!treatment_.has_prior && treatment_.in_determinant == Border::kFree) {
    const FixedRows& fixed = problem.structure.fixed;
    value +=
        0.5 * fixed.size() * std::log(2 * std::numbers::pi) + fixed.log_transform_determinant();
  }
  if (with_prior)
    value += prior.log_prior_of_terms(natural) + problem.hyper.log_prior(theta, gradient);

  if (!gradient.empty()) {
    add_gradient_of_prior_terms(natural);
    add_gradient_of_family(of_family);
    add_gradient_of_loadings(natural);
    problem.hyper.pullback(theta, natural, gradient);
  }
  return std::isfinite(value) && as_vector(gradient).allFinite() ? value : kImpossible;
}

double Laplace::log_marginal(std::span<const double> theta, std::span<double> gradient) {
  return evaluate(theta, gradient, false);
}

double Laplace::log_density(std::span<const double> theta, std::span<double> gradient) {
  return evaluate(theta, gradient, true);
}

// The slope in the offset is l' + t / 2 + l'' A s.
void Laplace::find_offset_slopes() {
  by_row_ =
      mode().first + 0.5 * tilts_ + mode().second.head(tilts_.size()).cwiseProduct(row_shifts_);
  problem.layout.add_coupled(1, mode().second, row_shifts_, by_row_);
  if (missed_.size() > 0) by_row_ += missed_;
}

void Laplace::coefficient_gradient(std::span<double> result) {
  if (finder.summed) {
    as_vector(result) = mode().rows_gradient.tail(std::ssize(result));
    return;
  }
  find_offset_slopes();
  finder.prior.row_map().coefficients_product(as_span(by_row_), result);
}

// With B the shared term's rows, a loading acts as the offset B x does, turns the shift by B s, and
// changes H.
void Laplace::add_gradient_of_loadings(std::span<double> gradient) {
  if (problem.structure.loaded.empty()) return;
  find_offset_slopes();
  const RowMap map = finder.prior.row_map();
  for (const LoadedRows& shared : problem.structure.loaded) {
    const auto own = Eigen::seqN(shared.target.first, shared.target.count);
    gradient[shared.loading] += by_row_(own).dot(map.shared_product(shared, as_span(mode().x))) +
                                mode().first(own).dot(map.shared_product(shared, as_span(shift_)));
  }
  finder.hessian.add_loading_slopes(as_span(mode().second), gradient);
}

struct LaplaceMarginal::State {
  State(Model given, NewtonOptions options, int threads)
      : model(std::move(given)), laplace(model.problem(), options, resolve_threads(threads)) {}

  void check(std::size_t size) const {
    if (std::cmp_not_equal(size, laplace.problem.hyper.size())) {
      throw InputError(
          text("theta must have ", laplace.problem.hyper.size(), " values, not ", size, "."));
    }
  }

  Model model;
  Laplace laplace;
};

LaplaceMarginal::LaplaceMarginal(Model model, NewtonOptions options, int threads)
    : state_(std::make_unique<State>(std::move(model), options, threads)) {}
LaplaceMarginal::LaplaceMarginal(LaplaceMarginal&&) noexcept = default;
LaplaceMarginal& LaplaceMarginal::operator=(LaplaceMarginal&&) noexcept = default;
LaplaceMarginal::~LaplaceMarginal() = default;

double LaplaceMarginal::log_marginal(std::span<const double> theta) {
  state_->check(theta.size());
  return state_->laplace.log_marginal(theta);
}

double LaplaceMarginal::log_density(std::span<const double> theta, std::span<double> gradient) {
  state_->check(theta.size());
  state_->check(gradient.size());
  return state_->laplace.log_density(theta, gradient);
}

}  // namespace filbert
