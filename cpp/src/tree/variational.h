#pragma once

#include "filbert/tree_fit.h"
#include "filbert/tree_model.h"
#include "tree/problem.h"
#include "tree/row_pass.h"

// The evidence lower bound (ELBO) of a variational state, straight from its definition.

namespace filbert::tree {

// The expected log of a level's inclusion rate and of its complement, under Beta(a, b).
struct InclusionRate {
  InclusionRate(double a, double b);

  double log_odds() const { return log_in - log_out; }

  double log_in;
  double log_out;
};

// The terms of the ELBO that hold only the inclusions and their rates.
double inclusion_terms(const Hierarchy& tree, const std::vector<double>& inclusion,
                       const std::vector<double>& a, const std::vector<double>& b);

// A state's ELBO, and the pass over the rows that gave it.
struct Evaluation {
  Coefficients at;
  RowSums sums;
  double elbo;
};

// Throws InputError unless the state has the model's sizes and is a proper distribution.
void check_state(const Problem& problem, const TreeState& state);
Coefficients coefficients_of(const Problem& problem, const TreeState& state, bool uncertain);
Evaluation evaluate(const Problem& problem, const TreeState& state, const Job& job);
TreeUpdate update_state(const Problem& problem, TreeState state, bool update_hyper, const Job& job);

}  // namespace filbert::tree
