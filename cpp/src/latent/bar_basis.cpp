#include "latent/bar_basis.h"

#include <algorithm>
#include <cmath>

#include "latent/orthonormal.h"
#include "latent/terms/matrices.h"
#include "sparse/operations.h"

namespace filbert {
namespace {

// A standard deviation for each component, and then all of their correlations.
bool has_free_covariance(const TermLayout& layout) {
  const int size = layout.components;
  return layout.exchangeable && size > 1 && layout.constraints.rows == 0 &&
         std::ssize(layout.parameters) == size * (size + 1) / 2 &&
         layout.parameters.back().correlation_size == size;
}

bool is_named(const ModelTerm& term, const std::map<std::string, Prior>& priors) {
  const auto names = [&](const std::string& key) {
    return key == term.name + ".cor" ||
           std::ranges::any_of(term.term->layout().parameters, [&](const Parameter& parameter) {
             return key == term.name + "." + parameter.name;
           });
  };
  return std::ranges::any_of(
      priors, [&](const auto& entry) { return names(entry.first) || names(entry.second.other); });
}

// One row's covariates. With one component it is the size of the row, as interpolation spreads it.
void read_covariates(const ModelTerm& term, int row, Eigen::RowVectorXd& values) {
  const SparseMatrix& design = term.design;
  const auto size = static_cast<int>(values.size());
  values.setZero();
  for (int at = design.starts[row]; at < design.starts[row + 1]; ++at)
    values[design.indices[at] % size] +=
        size == 1 ? std::abs(design.values[at]) : design.values[at];
}

}  // namespace

Matrix orthogonal_basis(const ModelTerm& term, std::span<const double> weights,
                        const std::map<std::string, Prior>& priors) {
  const TermLayout& layout = term.term->layout();
  if (!has_free_covariance(layout) || is_named(term, priors)) return {};
  Matrix columns(term.design.rows, layout.components);
  Eigen::RowVectorXd values(layout.components);
  for (int row = 0; row < term.design.rows; ++row) {
    read_covariates(term, row, values);
    columns.row(row) = (weights.empty() ? 1 : std::sqrt(weights[row])) * values;
  }
  const Orthonormal found = Orthonormal::in_place(columns);
  if (std::ranges::find(found.dependent, true) != found.dependent.end()) return {};
  return found.transform * found.transform.diagonal().cwiseInverse().asDiagonal();
}

Vector covariate_sizes(const ModelTerm& term, const Matrix& basis,
                       std::span<const double> weights) {
  const int size = term.term->layout().components;
  Eigen::RowVectorXd values(size);
  Vector squares = Vector::Zero(size);
  Vector totals = Vector::Zero(size);
  for (int row = 0; row < term.design.rows; ++row) {
    if (term.design.starts[row] == term.design.starts[row + 1]) continue;  // another predictor's
    read_covariates(term, row, values);
    for (int j = 0; j < size; ++j) {
      const double value = basis.size() == 0 ? values[j] : values.dot(basis.col(j));
      squares[j] += weights[row] * value * value;
      // Centring reaches every row, but leaves some at zero by chance or at rounding error.
      const bool mixed = basis.size() > 0 && !basis.col(j).head(j).isZero(0);
      totals[j] += mixed || value != 0 ? weights[row] : 0;
    }
  }
  return (squares.array() > 0).select(squares.cwiseQuotient(totals).cwiseSqrt(), 1);
}

SparseMatrix effects_in_basis(const TermLayout& layout, const Matrix& basis) {
  std::vector<Triplet> entries;
  for (int i = 0; i < basis.rows(); ++i) {
    for (int j = i; j < basis.cols(); ++j) entries.push_back({i, j, basis(i, j)});
  }
  const int size = layout.components;
  return product(layout.effects,
                 terms::kronecker(SparseMatrix::identity(layout.size() / size),
                                  SparseMatrix::from_triplets(size, size, entries)));
}

}  // namespace filbert
