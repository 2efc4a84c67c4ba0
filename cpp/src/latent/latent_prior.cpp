#include "latent/latent_prior.h"

#include "sparse/operations.h"

namespace filbert {

LatentPrior::LatentPrior(const Problem& problem)
    : problem_(problem),
      parameters_(problem.hyper.all().size()),
      values_(problem.structure.prior_pattern.entries()),
      mean_(problem.structure.size()) {
  for (const ModelTerm& term : problem.structure.spec.terms)
    terms_.push_back(term.term->precision());
  mean_.tail(problem.coefficients.mean.size()) = problem.coefficients.mean;
}

void LatentPrior::use_coefficient_prior(bool use, const Vector* anchored) {
  const CoefficientPrior& own = problem_.coefficients;
  flat_ = !use;
  anchored_.resize(0, 0);
  mean_.tail(own.mean.size()) = own.mean;
  if (anchored == nullptr || own.anchor.size() == 0) return;
  anchored_ = use ? Matrix(own.anchor + own.precision) : own.anchor;
  mean_.tail(own.mean.size()) = (own.anchor.diagonal().array() > 0).select(*anchored, own.mean);
}

const Matrix* LatentPrior::coefficient_precision() const {
  if (anchored_.size() > 0) return &anchored_;
  return flat_ ? nullptr : &problem_.coefficients.precision;
}

template <typename T>
std::span<T> LatentPrior::part(std::span<T> all, int term, int TermOffsets::* field) const {
  if (all.empty()) return all;
  const auto& offsets = problem_.structure.offsets;
  return all.subspan(offsets[term].*field, offsets[term + 1].*field - offsets[term].*field);
}

bool LatentPrior::move_to(std::span<const double> theta) {
  if (!problem_.hyper.constrain_for_terms(theta, parameters_)) return false;
  mean_.head(problem_.structure.latent_size()).setZero();
  for (int term = 0; term < std::ssize(terms_); ++term) {
    if (!terms_[term]->fill(part(parameters(), term, &TermOffsets::parameters),
                            part(std::span(values_), term, &TermOffsets::values),
                            part(as_span(mean_), term, &TermOffsets::latent))) {
      return false;
    }
  }
  return true;
}

void LatentPrior::multiply(const Vector& x, Vector& result) const {
  result.setZero(x.size());
  add_symmetric_product(problem_.structure.prior_pattern, values_, as_span(x), as_span(result));
  if (const Matrix* precision = coefficient_precision())
    add_combinations(1, *precision, x.tail(precision->rows()), result.tail(precision->rows()));
}

void LatentPrior::add_pull_of_mean(Vector& result) const {
  if (!mean_.head(problem_.structure.latent_size()).isZero(0))
    add_symmetric_product(problem_.structure.prior_pattern, values_, as_span(mean_),
                          as_span(result));
  if (const Matrix* precision = coefficient_precision())
    add_combinations(1, *precision, mean_.tail(precision->rows()), result.tail(precision->rows()));
}

double LatentPrior::energy(const Vector& x, Vector& gradient) {
  centred_ = x - mean_;
  multiply(centred_, gradient);
  return 0.5 * centred_.dot(gradient);
}

double LatentPrior::energy(const Vector& x) {
  centred_ = x - mean_;
  double form = symmetric_form(problem_.structure.prior_pattern, values_, as_span(centred_));
  if (const Matrix* precision = coefficient_precision()) {
    const auto own = centred_.tail(precision->rows());
    form += own.dot(precision->lazyProduct(own));
  }
  return 0.5 * form;
}

double LatentPrior::log_determinant(std::span<double> gradient) {
  double sum = flat_ ? 0 : problem_.coefficients.log_determinant;
  for (int term = 0; term < std::ssize(terms_); ++term) {
    sum += terms_[term]->log_determinant(part(gradient, term, &TermOffsets::parameters));
  }
  return sum;
}

double LatentPrior::log_prior_of_terms(std::span<double> gradient) {
  double sum = 0;
  for (int term = 0; term < std::ssize(terms_); ++term) {
    sum += terms_[term]->log_prior(part(gradient, term, &TermOffsets::parameters));
  }
  return sum;
}

void LatentPrior::pullback(std::span<const double> values_adjoint,
                           std::span<const double> mean_adjoint, std::span<double> gradient) {
  for (int term = 0; term < std::ssize(terms_); ++term) {
    terms_[term]->pullback(part(values_adjoint, term, &TermOffsets::values),
                           part(mean_adjoint, term, &TermOffsets::latent),
                           part(gradient, term, &TermOffsets::parameters));
  }
}

}  // namespace filbert
