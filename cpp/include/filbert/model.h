#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "filbert/family.h"
#include "filbert/prior.h"
#include "filbert/sparse_matrix.h"
#include "filbert/term.h"

// A latent Gaussian model: eta = offset + log(exposure) + X beta + sum(design * effects), and each
// response follows the family given its eta. A model with more than one linear predictor has their
// rows one under another, as the functions of filbert/predictors.h stack them.

namespace filbert {

struct ModelTerm {
  std::string name;
  TermPointer term;
  SparseMatrix design;  // rows of data by effects
  // If the design multiplies the effects by covariates: a name, which may be empty, for that of
  // each component. A fit then reports any whose origin matters and lies far outside the data.
  std::vector<std::string> covariates = {};  // NOLINT(readability-redundant-member-init): optional
  // The names of the lines that become coefficients. By default, those that X and earlier lines do
  // not span.
  std::optional<std::vector<std::string>> lines = std::nullopt;
};

// One linear predictor of a part, with a row for each of the part's responses.
struct ModelPredictor {
  std::string name;           // the family's parameter that it gives; empty for eta
  int first_coefficient = 0;  // its columns of X
  int coefficients = 0;
  std::vector<int> terms = {};  // NOLINT(readability-redundant-member-init): optional
};

// Some responses, with their family.
struct ModelPart {
  std::string name;  // empty unless the model is joint
  FamilyPointer family;
  int rows = 0;
  std::vector<ModelPredictor> predictors;  // eta, and then in the order of the family's parameters
};

// A term's effects in a further predictor, times the hyperparameter "<name>.loading".
struct SharedTerm {
  std::string name;
  int term = 0;
  int predictor = 0;    // counted over all parts
  SparseMatrix design;  // that predictor's rows by the term's effects
};

struct ModelSpec {
  FamilyPointer family;
  SparseMatrix fixed;  // X, used as given: no intercept is added. It sets the number of rows.
  std::vector<std::string> coefficient_names;
  std::vector<ModelTerm> terms;
  std::vector<double> offset;    // each of these three may be empty
  std::vector<double> exposure;  //
  std::vector<double> weights;   // each multiplies its row's log likelihood
  // By parameter name; "coefficients" covers those without a key of their own.
  std::map<std::string, Prior> priors;
  // May be empty. It is tried when it may pay, and only while the design is built.
  Ordering ordering = nested_dissection();

  // Each row's stratum, counted from 0, or empty. The likelihood of a Poisson or binomial response
  // is then given each stratum's total, and X must have no intercept.
  std::vector<int> strata = {};  // NOLINT(readability-redundant-member-init): optional

  // How the rows are stacked. Leave these to filbert/predictors.h.
  std::vector<ModelPart> parts = {};    // NOLINT(readability-redundant-member-init): optional
  std::vector<SharedTerm> shared = {};  // NOLINT(readability-redundant-member-init): optional
};

// Everything in a model but the response: checked, ordered and analysed once. It is immutable, and
// copies share their data.
class Design {
 public:
  explicit Design(ModelSpec spec);

  // With its `parts` filled in, and the cuts or levels of its family written out.
  [[nodiscard]] const ModelSpec& spec() const;
  // X's columns, and then the terms' lines ("<term>.slope").
  [[nodiscard]] const std::vector<std::string>& coefficient_names() const;
  // For each of a term's lines, its coefficient; or -1 if others already span that line.
  [[nodiscard]] const std::vector<int>& line_coefficients(int term) const;
  // All hyperparameters, fixed and tied ones too: each term's in turn, then the families', and
  // then the loadings.
  [[nodiscard]] const std::vector<std::string>& parameter_names() const;

  struct Structure;
  [[nodiscard]] const Structure& structure() const { return *structure_; }

 private:
  std::shared_ptr<const Structure> structure_;
};

// For a joint model, those of each part in turn.
struct Response {
  std::vector<double> values;  // NaN is missing: the row adds nothing to the likelihood
  std::vector<double> trials;  // may be empty; for with_precisions, each row's precision
  // These two are for the families of filbert/censoring.h, and may be empty.
  // NOLINTBEGIN(readability-redundant-member-init): optional
  std::vector<double> upper = {};  // the response lies in [value, upper]; infinite ends are open
  std::vector<double> entry = {};  // it was seen only because it lies above this
  // NOLINTEND(readability-redundant-member-init)
};

struct PriorInForce {
  std::string name;
  Prior prior;
  // A default that is part of a joint one. For a coefficient, `prior` is the normal marginal. For a
  // correlated term's parameter, it is the prior with the term's covariates made orthogonal.
  bool joint = false;
  // The parameter's bounds, to which the prior is truncated.
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};

// A design with its response, and the default priors that follow from it. It is immutable, and
// copies share their data. `theta` is the free hyperparameters on their unconstrained scales.
class Model {
 public:
  Model(Design design, Response response);

  [[nodiscard]] const Design& design() const;
  [[nodiscard]] const Response& response() const;
  [[nodiscard]] std::vector<PriorInForce> priors() const;

  // The names of the free hyperparameters, in the order of theta.
  [[nodiscard]] std::vector<std::string> hyper_names() const;
  [[nodiscard]] std::vector<double> constrain(std::span<const double> theta) const;
  [[nodiscard]] std::vector<double> unconstrain(std::span<const double> values) const;

  struct Problem;
  [[nodiscard]] const Problem& problem() const { return *problem_; }

 private:
  std::shared_ptr<const Problem> problem_;
};

struct NewtonOptions {
  double tolerance = 1e-6;  // on the Newton decrement, the distance to the mode in posterior sds
  int max_iterations = 200;
};

// The Laplace approximation as a function of theta. It starts each solve from the last one, so it
// belongs to one thread at a time. An impossible theta has the value minus infinity.
class LaplaceMarginal {
 public:
  explicit LaplaceMarginal(Model model, NewtonOptions options = {}, int threads = 1);
  LaplaceMarginal(LaplaceMarginal&&) noexcept;
  LaplaceMarginal& operator=(LaplaceMarginal&&) noexcept;
  ~LaplaceMarginal();

  // log p(y | theta), with all constants.
  double log_marginal(std::span<const double> theta);
  // That, plus the log prior and the log Jacobian. Writes the gradient.
  double log_density(std::span<const double> theta, std::span<double> gradient);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace filbert
