#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "filbert/parameter.h"
#include "filbert/random.h"
#include "filbert/sparse_matrix.h"

// A term is a Gaussian vector u ~ Normal(mu, Q^-1) on the subspace C u = 0, where mu and Q depend
// on the term's parameters. Its effects, which rows of data refer to and fits report, are linear in
// u.

namespace filbert {

// Everything about a term that does not depend on its parameters.
struct TermLayout {
  std::vector<Parameter> parameters;
  SparseMatrix pattern;      // the lower triangle of Q, with the whole diagonal
  SparseMatrix constraints;  // C, with independent rows; each one costs a solve
  std::vector<int> pins;     // adding to Q's diagonal here makes it positive definite everywhere
  SparseMatrix effects;      // from u to the effects

  // Directions of the effects that the term leaves to the model's coefficients, such as the
  // straight line of rw2: effects by lines, and a name for each, such as "slope".
  SparseMatrix lines;
  std::vector<std::string> line_names;

  int components = 1;         // effect e is component e % components, such as intercept or slope
  bool exchangeable = false;  // the levels are independent and alike, as in iid
  // u is a basis of fewer elements than the data could use, as in a smooth. A fit then reports any
  // pattern that the residuals have along the effects.
  bool refinable = false;
  std::vector<std::string> notes;  // for every fit to repeat, such as rows that were left out

  [[nodiscard]] int size() const { return pattern.rows; }
};

// Evaluates one term. It holds scratch space, so each worker has its own.
class Precision {
 public:
  virtual ~Precision() = default;

  // Moves to new parameters. Writes Q on the pattern and, if the term has a mean, mu (which starts
  // as zeros). Returns false if Q is not positive definite on the subspace.
  virtual bool fill(std::span<const double> parameters, std::span<double> values,
                    std::span<double> mean) = 0;

  // The rest refer to the parameters of the last fill. Each adds to `gradient`, unless it is empty.

  // log|V'QV| for an orthonormal basis V of the subspace. If mu breaks the constraints, add the
  // least value of (u - mu)'Q(u - mu) on the subspace, which keeps the density normalised.
  virtual double log_determinant(std::span<double> gradient) = 0;

  // The chain rule: the gradient of dot(values_adjoint, values) + dot(mean_adjoint, mean).
  virtual void pullback(std::span<const double> values_adjoint,
                        std::span<const double> mean_adjoint, std::span<double> gradient) = 0;

  // The joint log density of the parameters whose prior is Prior::Kind::kOfTerm.
  virtual double log_prior(std::span<double> /*gradient*/) { return 0; }
};

// Levels that a prediction needs and the fit did not have.
struct NewLevels {
  int count = 0;
  std::vector<double> positions;   // the times of those levels, for a term over time
  std::vector<NewLevels> factors;  // instead, for a product of terms: those of each factor
};

// Draws the effects of new levels from their prior, given the fitted ones.
class Extension {
 public:
  virtual ~Extension() = default;

  // The number of effects of the extended term. Along each factor, new levels follow fitted ones.
  [[nodiscard]] virtual int size() const = 0;
  // `lines` holds the values of the coefficients of TermLayout::lines, which `fitted` includes.
  virtual void draw(std::span<const double> parameters, std::span<const double> lines,
                    std::span<const double> fitted, Random& random, std::span<double> extended) = 0;
};

// Immutable, and shared by all threads. Derive from it for a term of your own.
class Term {
 public:
  virtual ~Term() = default;

  [[nodiscard]] virtual const TermLayout& layout() const = 0;
  // The result may refer to this term.
  [[nodiscard]] virtual std::unique_ptr<Precision> precision() const = 0;
  // Null if the term has no way to reach new levels. The result may refer to this term.
  [[nodiscard]] virtual std::unique_ptr<Extension> extend(const NewLevels& /*levels*/) const {
    return nullptr;
  }
  // A reason to distrust a fit that ends at these parameters, such as too coarse a mesh.
  [[nodiscard]] virtual std::optional<std::string> objection(
      std::span<const double> /*parameters*/) const {
    return std::nullopt;
  }
};

using TermPointer = std::shared_ptr<const Term>;

}  // namespace filbert
