#include "latent/origins.h"

#include <algorithm>
#include <cmath>

#include "latent/orthonormal.h"
#include "support/text.h"

namespace filbert {
namespace {

// From here, a covariate and a constant have a cosine above 0.99 over the data, so that a slope's
// variance is spent on imitating an intercept.
constexpr double kFarthestOriginInSds = 8;

// Calls visit(weight, covariates) for each row that counts: what multiplies each component there.
template <typename Visit>
void for_covariates(const ModelTerm& term, std::span<const double> weights, const Visit& visit) {
  const SparseMatrix& design = term.design;
  Vector values(term.term->layout().components);
  for (int row = 0; row < design.rows; ++row) {
    if (weights[row] == 0 || design.starts[row] == design.starts[row + 1]) continue;
    values.setZero();
    for (int at = design.starts[row]; at < design.starts[row + 1]; ++at) {
      values[design.indices[at] % values.size()] += design.values[at];
    }
    visit(weights[row], values);
  }
}

struct CovariateRange {
  void add(double weight, double value) {
    total += weight;
    const double departure = value - mean;
    mean += departure * weight / total;
    squares += weight * departure * (value - mean);
    low = std::min(low, value);
    high = std::max(high, value);
  }

  [[nodiscard]] bool far_from_zero() const {
    constexpr double kRoundingOfConstant = 1e-13;
    const bool varies = high - low > kRoundingOfConstant * std::abs(mean);
    return varies && (low > 0 || high < 0) &&
           std::abs(mean) > kFarthestOriginInSds * std::sqrt(squares / total);
  }

  double total = 0;
  double mean = 0;
  double squares = 0;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
};

// Whether the components other than the distant ones make up an intercept, as the levels of a
// factor do.
bool has_intercept(const ModelTerm& term, std::span<const double> weights,
                   const std::vector<int>& distant) {
  constexpr double kRoundingOfGram = 1e-10;
  const int size = term.term->layout().components + 1;
  Matrix gram = Matrix::Zero(size, size);
  Vector row = Vector::Ones(size);
  for_covariates(term, weights, [&](double weight, const Vector& values) {
    row.head(values.size()) = values;
    for (const int component : distant) row[component] = 0;
    for (int j = 0; j < size; ++j) gram.col(j) += weight * row[j] * row;
  });
  return Orthonormal::from_gram(gram, kRoundingOfGram).dependent.back();
}

// Whether the term has a full covariance that nothing ties to the basis in which it was written.
bool is_freely_correlated(const Design::Structure& structure, int term, bool bayesian) {
  if (bayesian) return structure.bar_bases[term].size() > 0;
  const auto parameters =
      std::span(structure.parameters)
          .subspan(structure.offsets[term].parameters, structure.layout(term).parameters.size());
  if (std::ranges::none_of(parameters, [](const auto& own) { return own.correlation_size > 0; })) {
    return false;
  }
  const std::vector<std::string> keys = Hyperparameters::prior_keys(parameters);
  const auto is_own = [&](const std::string& key) {
    return std::ranges::find(keys, key) != keys.end();
  };
  return std::ranges::none_of(structure.parameter_priors, [&](const auto& given) {
    const auto& [key, prior] = given;
    if (prior.kind == Prior::Kind::kTied) return is_own(key) || is_own(prior.other);
    return is_own(key) && prior.kind == Prior::Kind::kFixed;
  });
}

std::string message_on_origin(const ModelTerm& term, const std::string& covariate,
                              const CovariateRange& range) {
  const bool named = !covariate.empty();
  return text("The term '", term.name, "' depends on where ",
              named ? text("'", covariate, "'") : "its covariate",
              " is 0, which is far outside the data: ", range.mean, " on average, with an sd of ",
              std::sqrt(range.squares / range.total),
              ". Its slopes then act mostly as intercepts. ",
              named ? text("Use center(", covariate, ") there") : "Subtract the covariate's mean",
              ", unless that origin is meant.");
}

}  // namespace

std::vector<std::string> far_origins(const Model::Problem& problem, bool bayesian) {
  const Design::Structure& structure = problem.structure;
  const std::span<const double> weights = problem.observed.weights;
  std::vector<std::string> messages;
  for (int k = 0; k < structure.term_count(); ++k) {
    const ModelTerm& term = structure.spec.terms[k];
    if (std::ssize(term.covariates) != structure.layout(k).components) continue;
    std::vector<CovariateRange> ranges(term.covariates.size());
    for_covariates(term, weights, [&](double weight, const Vector& values) {
      for (int j = 0; j < values.size(); ++j) ranges[j].add(weight, values[j]);
    });
    std::vector<int> distant;
    for (int j = 0; j < std::ssize(ranges); ++j) {
      if (ranges[j].far_from_zero()) distant.push_back(j);
    }
    if (distant.empty()) continue;
    if (is_freely_correlated(structure, k, bayesian) && has_intercept(term, weights, distant))
      continue;
    for (const int j : distant)
      messages.push_back(message_on_origin(term, term.covariates[j], ranges[j]));
  }
  return messages;
}

}  // namespace filbert
